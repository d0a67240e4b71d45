//! The link-management part of Shlink's API.

mod listing;
mod paging;
mod problem;
mod short_urls;
mod tags;

use axum::{
    Json, Router,
    extract::{FromRequestParts, State},
    http::{StatusCode, request::Parts},
    middleware::{from_fn_with_state, map_response},
    routing::{any, get},
};
use serde_json::{Value, json};

use crate::{
    accounts::Actor,
    db::DomainId,
    error::{Error, Kind, Result},
    http::{self, App},
};

/// The release of Shlink whose API this follows. Clients turn features on by it.
const VERSION: &str = "4.4.0";

pub fn router(app: &App) -> Router<App> {
    let one_link = get(short_urls::read).patch(short_urls::edit).delete(short_urls::delete);
    let operations = Router::new()
        .route("/health", get(health))
        .route("/short-urls", get(listing::list).post(short_urls::create))
        .route("/short-urls/shorten", get(short_urls::shorten))
        .route("/short-urls/{*code}", one_link.fallback(async || problem::unsupported()))
        .route("/tags", get(tags::list).put(tags::rename).delete(tags::remove))
        .route("/tags/stats", get(tags::stats));
    let versions = ["/rest/v1", "/rest/v2", "/rest/v3"].into_iter();
    versions
        .fold(Router::new(), |router, version| router.nest(version, operations.clone()))
        .route("/rest/health", get(health))
        .route("/rest/", any(async || problem::unsupported()))
        .route("/rest/{*other}", any(async || problem::unsupported()))
        .method_not_allowed_fallback(async || problem::unsupported())
        .layer(from_fn_with_state(app.clone(), http::guard))
        .layer(map_response(problem::restate))
        .layer(super::from_any_origin())
}

async fn health(State(app): State<App>) -> (StatusCode, Json<Value>) {
    let (status, word) = match app.db.catch_up().await {
        Ok(()) => (StatusCode::OK, "pass"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "fail"),
    };
    let links = json!({"about": "https://shlink.io", "project": "https://github.com/shlinkio/shlink"});
    (status, Json(json!({"status": word, "version": VERSION, "links": links})))
}

/// A query, for its arrays.
#[derive(serde::Deserialize)]
struct Arrays(Vec<(String, String)>);

impl Arrays {
    /// PHP reads `tags[]=a` and `tags[0]=a` alike.
    fn named(&self, name: &str) -> Vec<String> {
        self.0.iter().filter(|(key, _)| key.split('[').next() == Some(name)).map(|(_, value)| value.clone()).collect()
    }
}

struct Caller {
    app: App,
    actor: Actor,
    /// What Shlink calls the default domain.
    home: DomainId,
}

impl Caller {
    async fn with_key(app: &App, key: &str, headers: &axum::http::HeaderMap) -> Result<Self> {
        if key.is_empty() {
            return Err(Error::new(Kind::Unauthenticated, "missing_key", "Send a Waypost API key as “X-Api-Key”."));
        }
        let actor = http::authenticate(app, key).await?;
        Ok(Self { app: app.clone(), actor, home: super::home(app, &actor, headers) })
    }

    fn domain(&self, name: Option<&str>) -> Result<DomainId> {
        match name {
            None | Some("" | "DEFAULT") => Ok(self.home),
            name => self.app.domains.chosen(&self.actor, name),
        }
    }
}

impl FromRequestParts<App> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        Self::with_key(app, http::header(&parts.headers, "x-api-key"), &parts.headers).await
    }
}
