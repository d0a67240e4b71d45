//! Creating, reading, changing and deleting one short URL.

use axum::{
    Json,
    extract::{FromRequestParts, State},
    http::{HeaderMap, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use chrono::{DateTime, SecondsFormat, Utc};
use serde::Deserialize;
use serde_json::{Value, json};
use serde_with::rust::double_option;

use super::{
    Caller,
    paging::visits_summary,
    problem::{self, Problem},
};
use crate::{
    compat::{self, given},
    http::{self, App, Body, InPath, Query, parse_json},
    links::{self, Fields, Link, code},
    text,
};

type Result<T> = std::result::Result<T, Problem>;

pub fn view(caller: &Caller, link: &Link) -> Value {
    let (settings, catalog) = (&link.settings, &caller.app.catalog);
    let time = |time: DateTime<Utc>| time.to_rfc3339_opts(SecondsFormat::Secs, false);
    json!({
        "shortCode": link.code,
        "shortUrl": catalog.short_url(link),
        "longUrl": settings.url,
        "dateCreated": time(link.created_at),
        "visitsSummary": visits_summary(link.clicks, link.bots),
        "tags": settings.tags,
        "meta": {
            "validSince": settings.starts_at.map(time),
            "validUntil": settings.expires_at.map(time),
            "maxVisits": settings.max_clicks,
        },
        "domain": (link.domain != caller.home).then(|| catalog.domains.name(link.domain)),
        "title": settings.title,
        "crawlable": false,
        "forwardQuery": settings.behaviour.forward_query.unwrap_or_else(|| links::forwards_query(&settings.url)),
        "hasRedirectRules": settings.behaviour.varies(),
    })
}

/// Shlink ignores what it does not know, and so does this.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Edition {
    long_url: Option<String>,
    #[serde(with = "double_option")]
    valid_since: Option<Option<DateTime<Utc>>>,
    #[serde(with = "double_option")]
    valid_until: Option<Option<DateTime<Utc>>>,
    #[serde(with = "double_option")]
    max_visits: Option<Option<i64>>,
    #[serde(with = "double_option")]
    title: Option<Option<String>>,
    tags: Option<Vec<String>>,
    forward_query: Option<bool>,
}

impl From<Edition> for Fields {
    fn from(edition: Edition) -> Self {
        Self {
            url: edition.long_url.map(Some),
            starts_at: edition.valid_since,
            expires_at: edition.valid_until,
            max_clicks: edition.max_visits,
            title: edition.title,
            tags: edition.tags.map(Some),
            forward_query: edition.forward_query.map(Some),
            ..Self::default()
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Creation {
    custom_slug: Option<String>,
    path_prefix: Option<String>,
    find_if_exists: Option<bool>,
    domain: Option<String>,
    short_code_length: Option<usize>,
}

pub async fn create(caller: Caller, Body(body): Body) -> Result<Json<Value>> {
    let (creation, mut fields) = (parse_json::<Creation>(&body)?, Fields::from(parse_json::<Edition>(&body)?));
    let (catalog, domain) = (&caller.app.catalog, caller.domain(creation.domain.as_deref())?);
    let wants_long_code = creation.short_code_length.is_some_and(|length| length > code::SHORT);
    let alias = match (given(creation.path_prefix), given(creation.custom_slug)) {
        (Some(prefix), slug) => Some(prefix + &slug.unwrap_or_else(|| text::random(code::LONG / 2))),
        (None, slug) => slug,
    };
    let url = fields.url.clone().flatten().unwrap_or_default();
    // Clients send this default with every link, and a link that only repeats a default can still be reused.
    fields.forward_query.take_if(|wanted| *wanted == Some(true) && links::forwards_query(&url));
    let long_code = Some(wants_long_code && alias.is_none());
    let fields = Fields { alias: alias.clone(), reuse: creation.find_if_exists, long_code, ..fields };

    let error = match links::create(catalog, &caller.actor, domain, fields, None).await {
        Ok(created) => return Ok(Json(view(&caller, &created.link))),
        Err(error) => error,
    };
    let Some(alias) = alias.filter(|_| error.code == "alias_taken") else { return Err(error.into()) };
    if creation.find_if_exists == Some(true)
        && let Ok(link) = compat::find(&caller.app, &caller.actor, domain, &alias).await
        && catalog.destinations.check("url", &url)? == link.settings.url
    {
        return Ok(Json(view(&caller, &link)));
    }
    Err(Problem::new(StatusCode::BAD_REQUEST, "non-unique-slug", error).about("customSlug", alias))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OneStep {
    api_key: String,
    long_url: String,
    format: Option<String>,
}

pub async fn shorten(State(app): State<App>, headers: HeaderMap, Query(step): Query<OneStep>) -> Result<Response> {
    let caller = Caller::with_key(&app, &step.api_key, &headers).await?;
    let fields = Fields { reuse: Some(true), ..Fields::to(step.long_url) };
    let link = links::create(&app.catalog, &caller.actor, caller.home, fields, None).await?.link;
    let accepts_text = || http::header(&headers, header::ACCEPT).starts_with("text/plain");
    Ok(if step.format.map_or_else(accepts_text, |format| format == "txt") {
        app.catalog.short_url(&link).into_response()
    } else {
        Json(view(&caller, &link)).into_response()
    })
}

/// The caller, and their link at the code in the path.
pub struct Named(Caller, Link);

impl FromRequestParts<App> for Named {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        #[derive(Deserialize)]
        struct OnDomain {
            domain: Option<String>,
        }
        if ["/visits", "/redirect-rules"].iter().any(|operation| {
            parts.uri.path().strip_suffix(operation).is_some_and(|link| !link.ends_with("/short-urls"))
        }) {
            return Err(problem::unsupported());
        }
        let caller = Caller::from_request_parts(parts, app).await?;
        let InPath::<String>(code) = InPath::from_request_parts(parts, app).await?;
        let Query(OnDomain { domain }) = Query::from_request_parts(parts, app).await?;
        let link = compat::find(app, &caller.actor, caller.domain(domain.as_deref())?, &code).await;
        Ok(Self(caller, link.map_err(|error| Problem::if_missing(error, "short-url-not-found", "shortCode", &code))?))
    }
}

pub async fn read(Named(caller, link): Named) -> Json<Value> {
    Json(view(&caller, &link))
}

pub async fn edit(Named(caller, link): Named, Body(body): Body) -> Result<Json<Value>> {
    let link = links::edit(&caller.app.catalog, &caller.actor, link.id, parse_json::<Edition>(&body)?.into()).await?;
    Ok(Json(view(&caller, &link)))
}

pub async fn delete(Named(caller, link): Named) -> Result<StatusCode> {
    links::delete(&caller.app.catalog, &caller.actor, link.id).await?;
    Ok(StatusCode::NO_CONTENT)
}
