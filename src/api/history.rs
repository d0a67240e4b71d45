//! A link's changes.

use axum::{Json, extract::State};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    extract::{AnyLink, AtCode, OnDomain},
    views::LinkView,
};
use crate::{
    error::Result,
    http::{App, InPath},
    links::history::{self, Entry},
};

#[derive(Serialize, ToSchema)]
pub struct History {
    /// The latest 200, newest first.
    changes: Vec<Entry>,
    /// Every code that reaches the link, those from before a rename included.
    codes: Vec<String>,
}

/// List a link's changes
#[utoipa::path(get, path = "/api/links/{code}/history", tag = "links", operation_id = "link_history", params(AtCode, OnDomain),
    responses((status = 200, description = "Who changed what, and when", body = History)))]
pub async fn list(State(app): State<App>, AnyLink(_actor, link): AnyLink) -> Result<Json<History>> {
    Ok(Json(History {
        changes: history::list(&app.catalog, &link).await?,
        codes: history::codes(&app.catalog, &link).await?,
    }))
}

/// Revert a change
///
/// Puts back the fields that this change touched, and leaves the others as they are now.
#[utoipa::path(post, path = "/api/links/{code}/history/{version}/revert", tag = "links", operation_id = "revert_change",
    params(AtCode, ("version" = i32, Path), OnDomain),
    responses((status = 200, description = "The changed link", body = LinkView)))]
pub async fn revert(
    State(app): State<App>,
    AnyLink(actor, link): AnyLink,
    InPath(path): InPath<(String, i32)>,
) -> Result<Json<LinkView>> {
    Ok(Json(LinkView::new(&app.catalog, history::revert(&app.catalog, &actor, link.id, path.1).await?)))
}
