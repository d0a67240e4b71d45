//! `GET /short-urls`.

use axum::Json;
use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Arrays, Caller, paging::Paging, short_urls::view};
use crate::{
    error::{Error, Result},
    http::Query,
    links::browse::{self, Filter, Order, Tagged, Window},
};

const ORDERS: &[(&str, Order)] = &[
    ("dateCreated", Order::Created),
    ("longUrl", Order::Url),
    ("shortCode", Order::Code),
    ("title", Order::Title),
    ("visits", Order::Visits),
    ("nonBotVisits", Order::Clicks),
];

#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[default]
    Any,
    All,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Conditions {
    tags_mode: Mode,
    exclude_tags_mode: Mode,
    start_date: Option<DateTime<Utc>>,
    end_date: Option<DateTime<Utc>>,
    exclude_max_visits_reached: bool,
    exclude_past_valid_until: bool,
    domain: Option<String>,
    api_key_name: Option<String>,
}

pub async fn list(
    caller: Caller,
    Query(paging): Query<Paging>,
    Query(wanted): Query<Conditions>,
    Query(arrays): Query<Arrays>,
) -> Result<Json<Value>> {
    if wanted.api_key_name.is_some() {
        return Err(Error::invalid("apiKeyName", "Waypost does not record which key created a link."));
    }
    let filter = Filter {
        search: paging.search_term.clone(),
        with: Tagged { tags: arrays.named("tags"), needs_all: wanted.tags_mode == Mode::All },
        without: Tagged { tags: arrays.named("excludeTags"), needs_all: wanted.exclude_tags_mode == Mode::All },
        domain: wanted.domain.map(|name| caller.domain(Some(&name))).transpose()?,
        created_from: wanted.start_date,
        created_until: wanted.end_date,
        skip_expired: wanted.exclude_past_valid_until,
        skip_used_up: wanted.exclude_max_visits_reached,
    };
    let (catalog, (order, descending)) = (&caller.app.catalog, paging.order(ORDERS)?.unwrap_or((Order::Created, true)));
    let page = paging.page(browse::count(catalog, &caller.actor, &filter).await? as u64, Some(10));
    let window = Window { order, descending, offset: page.offset(), limit: page.size };
    let links = browse::page(catalog, &caller.actor, &filter, &window).await?;
    Ok(Json(json!({"shortUrls": page.holding(links.iter().map(|link| view(&caller, link)).collect())})))
}
