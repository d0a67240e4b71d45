//! Creating, reading, changing and deleting links.

use axum::{Json, extract::State, http::StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{
    extract::{AnyLink, AtCode, Caller, OnDomain, OwnLink, RepeatKey, parse_link},
    views::LinkView,
};
use crate::{
    accounts::Actor,
    error::Result,
    http::{App, Body, Problem, Query, parse_json},
    links::{self, Fields, Listing},
};

/// Create a link
///
/// A 201 means that the link is on disk, and redirects on every node.
#[utoipa::path(post, path = "/api/links", tag = "links", operation_id = "create_link", request_body = Fields,
    params(OnDomain, ("Idempotency-Key" = Option<String>, Header, description = "For 24 hours, a repeat gets the first answer")),
    responses((status = 201, description = "Created", body = LinkView), (status = 200, description = "Found by `reuse`", body = LinkView)))]
pub async fn create(
    State(app): State<App>,
    Caller(actor, domain): Caller,
    key: RepeatKey,
    Body(body): Body,
) -> Result<(StatusCode, Json<LinkView>)> {
    let created = links::create(&app.catalog, &actor, domain, parse_json(&body)?, key.for_links(&[&body])?).await?;
    let status = if created.is_new { StatusCode::CREATED } else { StatusCode::OK };
    Ok((status, Json(LinkView::new(&app.catalog, created.link))))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkRequest<'a> {
    #[schema(value_type = Vec<Fields>, max_items = 1000)]
    #[serde(borrow)]
    links: Vec<&'a RawValue>,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum BulkResult {
    Link(Box<LinkView>),
    Refused { error: Problem },
}

#[derive(Serialize, ToSchema)]
pub struct BulkAnswer {
    /// One for each link, in order.
    results: Vec<BulkResult>,
}

/// Create up to 1,000 links
///
/// A link that is refused does not stop the others.
#[utoipa::path(post, path = "/api/links/bulk", tag = "links", operation_id = "create_links", request_body = BulkRequest,
    params(OnDomain, ("Idempotency-Key" = Option<String>, Header, description = "For 24 hours, a repeat gets the first answer")),
    responses((status = 200, description = "Each link, or why it was refused", body = BulkAnswer)))]
pub async fn create_many(
    State(app): State<App>,
    Caller(actor, domain): Caller,
    key: RepeatKey,
    Body(body): Body,
) -> Result<Json<BulkAnswer>> {
    let sent = parse_json::<BulkRequest<'_>>(&body)?.links;
    let sent: Vec<&[u8]> = sent.into_iter().take(links::MOST_AT_ONCE + 1).map(|link| link.get().as_bytes()).collect();
    let items = sent.iter().map(|link| parse_link(link)).collect();
    let results = links::create_many(&app.catalog, &actor, domain, items, key.for_links(&sent)?).await?;
    let results = results.into_iter().map(|result| match result {
        Ok(created) => BulkResult::Link(Box::new(LinkView::new(&app.catalog, created.link))),
        Err(error) => BulkResult::Refused { error: error.into() },
    });
    Ok(Json(BulkAnswer { results: results.collect() }))
}

#[derive(Serialize, ToSchema)]
pub struct LinkPage {
    links: Vec<LinkView>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

/// List and search links
#[utoipa::path(get, path = "/api/links", tag = "links", operation_id = "list_links", params(Listing),
    responses((status = 200, description = "A page of links", body = LinkPage)))]
pub async fn list(State(app): State<App>, actor: Actor, Query(listing): Query<Listing>) -> Result<Json<LinkPage>> {
    let page = links::list(&app.catalog, &actor, &listing).await?;
    let links = page.links.into_iter().map(|link| LinkView::new(&app.catalog, link)).collect();
    Ok(Json(LinkPage { links, next_cursor: page.next_cursor }))
}

/// Read a link
#[utoipa::path(get, path = "/api/links/{code}", tag = "links", operation_id = "read_link", params(AtCode, OnDomain),
    responses((status = 200, description = "The link", body = LinkView)))]
pub async fn read(State(app): State<App>, OwnLink(_actor, link): OwnLink) -> Json<LinkView> {
    Json(LinkView::new(&app.catalog, link))
}

/// Change a link
#[utoipa::path(patch, path = "/api/links/{code}", tag = "links", operation_id = "edit_link", params(AtCode, OnDomain), request_body = Fields,
    responses((status = 200, description = "The changed link", body = LinkView)))]
pub async fn edit(State(app): State<App>, OwnLink(actor, link): OwnLink, Body(body): Body) -> Result<Json<LinkView>> {
    let link = links::edit(&app.catalog, &actor, link.id, parse_json(&body)?).await?;
    Ok(Json(LinkView::new(&app.catalog, link)))
}

/// Delete a link
///
/// Visits get 410 from then on. The code stays reserved for this workspace.
#[utoipa::path(delete, path = "/api/links/{code}", tag = "links", operation_id = "delete_link", params(AtCode, OnDomain),
    responses((status = 204, description = "Deleted")))]
pub async fn delete(State(app): State<App>, OwnLink(actor, link): OwnLink) -> Result<StatusCode> {
    links::delete(&app.catalog, &actor, link.id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Restore a deleted link
#[utoipa::path(post, path = "/api/links/{code}/restore", tag = "links", operation_id = "restore_link", params(AtCode, OnDomain),
    responses((status = 200, description = "The restored link", body = LinkView)))]
pub async fn restore(State(app): State<App>, AnyLink(actor, link): AnyLink) -> Result<Json<LinkView>> {
    Ok(Json(LinkView::new(&app.catalog, links::restore(&app.catalog, &actor, link.id).await?)))
}
