//! Administration of the whole server.

mod blocklist;
mod domains;
mod frame;
mod links;
mod sign_up;
mod users;
mod workspaces;

use axum::{
    Router,
    extract::{DefaultBodyLimit, FromRequestParts, State},
    http::request::Parts,
    response::Response,
    routing::{get, post},
};
use leptos::prelude::*;

use self::frame::Listing;
use super::{page::Page, typed::Typed, ui::AuditRows};
use crate::{
    accounts::{audit, sign_in::sessions::SignedIn},
    error::{Error, Result},
    http::{App, Query},
    links::blocklist::MOST_FILE_BYTES,
};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/app/admin/reports", get(links::queue))
        .route("/app/admin/reports/{id}", post(links::decide_report))
        .route("/app/admin/cases/{id}/close", post(links::close_case))
        .route("/app/admin/links", get(links::search))
        .route("/app/admin/links/{id}", post(links::decide_found))
        .route("/app/admin/users", get(users::show))
        .route("/app/admin/users/{id}", post(users::change))
        .route("/app/admin/workspaces", get(workspaces::show))
        .route("/app/admin/workspaces/{id}", post(workspaces::change))
        .route("/app/admin/domains", get(domains::show))
        .route("/app/admin/domains/{id}/remove", post(domains::remove))
        .route("/app/admin/domain-requests/{id}/approve", post(domains::approve))
        .route("/app/admin/domain-requests/{id}/decline", post(domains::decline))
        .route("/app/admin/blocklist", get(blocklist::show).post(blocklist::submit))
        .route("/app/admin/blocklist/load", post(blocklist::load).layer(DefaultBodyLimit::max(MOST_FILE_BYTES)))
        .route("/app/admin/sign-up", get(sign_up::show).post(sign_up::save))
        .route("/app/admin/invitations", post(sign_up::invite))
        .route("/app/admin/invitations/{id}/revoke", post(sign_up::revoke))
        .route("/app/admin/audit", get(audit_log))
}

/// Turns others away before their request's body is read.
pub struct Admin(SignedIn);

impl FromRequestParts<App> for Admin {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let user = SignedIn::from_request_parts(parts, app).await?;
        user.actor.must_administer().map(|()| Self(user))
    }
}

async fn audit_log(
    State(app): State<App>,
    Admin(user): Admin,
    page: Page,
    Query(query): Query<Typed>,
) -> Result<Response> {
    let entries = audit::of_server(&app.db, &user.actor, query.number("before")?).await?;
    let listing = Listing::of(&query, entries.iter().map(|entry| entry.id));
    let rows = move || {
        listing.around(
            "What admins do, and who joins or leaves, is listed here.",
            view! { <AuditRows entries zone=user.zone /> },
        )
    };
    Ok(frame::render(page, "Audit log", rows).await)
}
