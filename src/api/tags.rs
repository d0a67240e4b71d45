//! A workspace's tags.

use axum::{Json, extract::State, http::StatusCode};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    accounts::Actor,
    error::Result,
    http::{App, Body, InPath, parse_json},
    links::tags::{self, Tag},
};

#[derive(Serialize, ToSchema)]
pub struct TagList {
    tags: Vec<Tag>,
}

/// List tags
#[utoipa::path(get, path = "/api/tags", tag = "tags", operation_id = "list_tags",
    responses((status = 200, description = "Every tag, in alphabetical order", body = TagList)))]
pub async fn list(State(app): State<App>, actor: Actor) -> Result<Json<TagList>> {
    Ok(Json(TagList { tags: tags::list(&app.catalog, &actor).await? }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Renaming {
    /// If it is in use, the two tags merge.
    name: String,
}

/// Rename a tag on every link
#[utoipa::path(patch, path = "/api/tags/{tag}", tag = "tags", operation_id = "rename_tag", params(("tag" = String, Path)), request_body = Renaming,
    responses((status = 204, description = "Renamed")))]
pub async fn rename(
    State(app): State<App>,
    actor: Actor,
    InPath(tag): InPath<String>,
    Body(body): Body,
) -> Result<StatusCode> {
    tags::rename(&app.catalog, &actor, &tag, &parse_json::<Renaming>(&body)?.name).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Take a tag off every link
#[utoipa::path(delete, path = "/api/tags/{tag}", tag = "tags", operation_id = "remove_tag", params(("tag" = String, Path)),
    responses((status = 204, description = "Removed")))]
pub async fn remove(State(app): State<App>, actor: Actor, InPath(tag): InPath<String>) -> Result<StatusCode> {
    tags::remove(&app.catalog, &actor, &tag).await?;
    Ok(StatusCode::NO_CONTENT)
}
