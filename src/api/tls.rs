//! Tells a proxy which hosts to get certificates for.

use axum::{extract::State, http::StatusCode};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    error::{Error, Result},
    http::{App, Query},
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Asked {
    /// A host name, in Punycode.
    domain: String,
}

/// Whether a host is served here
///
/// This is the `ask` address for Caddy's on-demand TLS.
#[utoipa::path(get, path = "/api/tls/ask", tag = "domains", security(()), params(Asked),
    responses((status = 200, description = "It is the public host or an approved domain")))]
pub async fn ask(State(app): State<App>, Query(Asked { domain }): Query<Asked>) -> Result<StatusCode> {
    if app.domains.is_ours(&domain) { Ok(StatusCode::OK) } else { Err(Error::not_found("domain")) }
}
