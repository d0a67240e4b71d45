//! Listing, renaming and deleting tags.

use axum::{Json, http::StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Arrays, Caller,
    paging::{Paging, visits_summary},
    problem::Problem,
};
use crate::{
    error::{Error, Kind, Result},
    http::{Body, Query, parse_json},
    links::{
        browse::{self, Totals},
        code, tags,
    },
};

const MOST_REMOVED_AT_ONCE: usize = 100;

/// What tags are sorted by before their names.
type Rank<T> = fn(&T) -> i64;

pub async fn list(caller: Caller, Query(paging): Query<Paging>) -> Result<Json<Value>> {
    let tags = tags::list(&caller.app.catalog, &caller.actor).await?.into_iter().map(|tag| (tag.name, ())).collect();
    page(&paging, tags, &[("tag", |()| 0)], |name, ()| name.into())
}

pub async fn stats(caller: Caller, Query(paging): Query<Paging>) -> Result<Json<Value>> {
    let orders: &[(&str, Rank<Totals>)] = &[
        ("tag", |_| 0),
        ("shortUrlsCount", |totals| totals.links),
        ("visits", |totals| totals.clicks + totals.bots),
        ("nonBotVisits", |totals| totals.clicks),
    ];
    page(
        &paging,
        browse::totals_by_tag(&caller.app.catalog, &caller.actor).await?,
        orders,
        |name, totals| json!({"tag": name, "shortUrlsCount": totals.links, "visitsSummary": visits_summary(totals.clicks, totals.bots)}),
    )
}

fn page<T>(
    paging: &Paging,
    mut tags: Vec<(String, T)>,
    orders: &[(&str, Rank<T>)],
    view: fn(String, T) -> Value,
) -> Result<Json<Value>> {
    let (term, (rank, descending)) = (code::fold(&paging.search_term), paging.order(orders)?.unwrap_or((|_| 0, false)));
    tags.retain(|(name, _)| code::fold(name).contains(&term));
    tags.sort_by_cached_key(|(name, figures)| (rank(figures), code::fold(name), name.clone()));
    if descending {
        tags.reverse();
    }
    let page = paging.page(tags.len() as u64, None);
    let shown = tags.into_iter().skip(page.offset() as usize).take(page.size as usize);
    Ok(Json(json!({"tags": page.holding(shown.map(|(name, figures)| view(name, figures)).collect())})))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Renaming {
    old_name: String,
    new_name: String,
}

pub async fn rename(caller: Caller, Body(body): Body) -> Result<StatusCode, Problem> {
    let (Renaming { old_name, new_name }, catalog) = (parse_json(&body)?, &caller.app.catalog);
    must_edit(&caller)?;
    // Waypost would merge the two, which a Shlink client does not expect.
    if old_name != new_name && tags::list(catalog, &caller.actor).await?.iter().any(|tag| tag.name == new_name.trim()) {
        let error = Error::new(Kind::Conflict, "tag_exists", "A tag with the new name exists already.");
        let problem = Problem::new(StatusCode::CONFLICT, "tag-conflict", error);
        return Err(problem.about("oldName", old_name).about("newName", new_name));
    }
    let renamed = tags::rename(catalog, &caller.actor, &old_name, &new_name).await;
    renamed.map_err(|error| Problem::if_missing(error, "tag-not-found", "tag", &old_name))?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn remove(caller: Caller, Query(arrays): Query<Arrays>) -> Result<StatusCode, Problem> {
    let names = arrays.named("tags");
    must_edit(&caller)?;
    if names.len() > MOST_REMOVED_AT_ONCE {
        return Err(Error::invalid("tags", format!("Delete at most {MOST_REMOVED_AT_ONCE} tags at once.")).into());
    }
    for tag in &names {
        match tags::remove(&caller.app.catalog, &caller.actor, tag).await {
            Err(error) if error.kind != Kind::NotFound => return Err(error.into()),
            _ => {}
        }
    }
    Ok(StatusCode::NO_CONTENT)
}

fn must_edit(caller: &Caller) -> Result<(), Problem> {
    caller.actor.must_edit().map_err(|error| Problem::new(StatusCode::FORBIDDEN, "forbidden-tag-operation", error))
}
