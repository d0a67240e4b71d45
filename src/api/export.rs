//! All of a workspace's links as one file.

use axum::{extract::State, response::Response};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    accounts::Actor,
    error::Result,
    http::{App, Download, Query},
    transfer::export::Format,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Wanted {
    /// `csv` unless given.
    #[param(inline)]
    format: Option<Format>,
}

/// Export all links
///
/// CSV is for spreadsheets. JSON holds everything about each link, and password hashes unless the key is read-only.
#[utoipa::path(get, path = "/api/export", tag = "links", operation_id = "export_links", params(Wanted),
    responses((status = 200, description = "The links that are not deleted", content((String = "text/csv"), (Object = "application/json")))))]
pub async fn links(State(app): State<App>, actor: Actor, Query(wanted): Query<Wanted>) -> Result<Response> {
    Download::links(&app, actor, wanted.format.unwrap_or_default()).await
}
