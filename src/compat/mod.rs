//! The APIs of YOURLS and Shlink, as adapters over Waypost's own use cases, keys and limits.

mod shlink;
mod yourls;

use std::time::Duration;

use axum::{
    Router,
    extract::DefaultBodyLimit,
    http::{HeaderMap, header},
};
use tower_http::cors::CorsLayer;

use crate::{
    accounts::Actor,
    db::DomainId,
    error::{Error, Result},
    http::{self, App},
    links::{self, Link},
};

const MOST_BODY_BYTES: usize = 1 << 20;

pub fn router(app: &App) -> Router<App> {
    yourls::router(app).merge(shlink::router(app)).layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
}

/// These answer on every domain, since old clients call the old short domain.
pub fn owns(path: &str) -> bool {
    path == yourls::PATH || path.starts_with("/rest/")
}

/// Shlink's web client calls from another origin. No cookie counts here, so a page can do nothing without a key.
fn from_any_origin() -> CorsLayer {
    CorsLayer::very_permissive().allow_credentials(false).max_age(Duration::from_secs(3600))
}

/// The domain that a client means when it names none: the one that it called, if that is its workspace's.
fn home(app: &App, actor: &Actor, headers: &HeaderMap) -> DomainId {
    let called = app.domains.serving(http::header(headers, header::HOST));
    if called.workspace == Some(actor.workspace) && !called.removed { called.id } else { DomainId::DEFAULT }
}

/// Neither API knows of links that are deleted but can be restored.
async fn find(app: &App, actor: &Actor, domain: DomainId, code: &str) -> Result<Link> {
    let link = links::find(&app.catalog, actor, domain, code).await?;
    if link.deleted_at.is_some() { Err(Error::not_found("link")) } else { Ok(link) }
}

/// Forms send an empty value for one that was left out.
fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}
