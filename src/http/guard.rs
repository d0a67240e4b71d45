//! What every request to the APIs and the dashboard goes through.

use axum::{
    extract::{FromRequestParts, MatchedPath, Request, State},
    http::{HeaderValue, header, request::Parts},
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::{App, Client};
use crate::{
    accounts::Actor,
    error::{Error, Kind, Result},
};

/// Limits the client, gives up when the database falls silent, and keeps answers out of caches.
pub async fn guard(State(app): State<App>, client: Client, request: Request, next: Next) -> Response {
    let (method, route) = (request.method().clone(), request.extensions().get::<MatchedPath>().cloned());
    let answer = match app.limits.count_request(client) {
        Ok(()) => app.db.unless_down(next.run(request)).await,
        Err(throttled) => Err(throttled),
    };
    let mut response = answer.into_response();
    // The route, never the path or query, which may hold a key or a token.
    tracing::debug!(%method, route = route.as_ref().map(MatchedPath::as_str), status = response.status().as_u16(), "request");
    let headers = response.headers_mut();
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("private, no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

pub async fn authenticate(app: &App, key: &str) -> Result<Actor> {
    let grant = app.keyring.authenticate(key.trim()).await?;
    app.limits.count_request_with_key(grant.key)?;
    Ok(grant.actor)
}

impl FromRequestParts<App> for Actor {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        match super::header(&parts.headers, header::AUTHORIZATION).split_once(' ') {
            Some((scheme, key)) if scheme.eq_ignore_ascii_case("bearer") => authenticate(app, key).await,
            _ => {
                Err(Error::new(Kind::Unauthenticated, "missing_key", "Send an API key as “Authorization: Bearer KEY”."))
            }
        }
    }
}
