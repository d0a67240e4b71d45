//! The list of links with the form that shortens, and each link's own page.

mod bulk;
mod detail;
mod history;
mod home;
mod list;
mod panels;
mod pasted;
mod qr;
mod shorten;
mod tester;

use axum::{
    Router,
    routing::{get, post},
};

pub use self::list::{FlagBadge, StatusBadge};
use super::{link_form, typed::Typed};
use crate::{db::LinkId, http::App};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/app/", get(home::show).post(shorten::submit))
        .route("/app/alias", get(shorten::check_alias))
        .route("/app/expiry", get(link_form::echo))
        .route("/app/links/bulk", post(bulk::submit))
        .route("/app/links/{id}", get(detail::show).post(detail::submit))
        .route("/app/links/{id}/qr.svg", get(qr::svg))
        .route("/app/links/{id}/qr.png", get(qr::png))
        .route("/app/links/{id}/history/{version}/revert", post(history::revert))
        .route("/app/links/{id}/share", post(panels::share))
        .route("/app/links/{id}/unshare", post(panels::unshare))
        .route("/app/links/{id}/reset", post(panels::reset))
}

pub fn path(link: LinkId) -> String {
    format!("/app/links/{link}")
}

/// The list of the links with this tag.
pub fn tagged(tag: &str) -> String {
    Typed::from([("tag", tag)]).href("/app/")
}
