//! Workspaces: switching between them, their members and their domains.

mod domains;
mod invitations;
mod members;
mod workspaces;

use axum::{
    Router,
    routing::{get, post},
};
use serde::Deserialize;

pub use self::invitations::{InvitationRows, NewInvitation, invite};
use super::session::Here;
use crate::{accounts::sign_in::sessions::SignedIn, http::App};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/app/workspaces", get(workspaces::show).post(workspaces::create))
        .route("/app/workspaces/{workspace}/switch", post(workspaces::switch))
        .route("/app/team", get(members::show))
        .route("/app/workspaces/{workspace}/rename", post(members::rename))
        .route("/app/workspaces/{workspace}/delete", post(members::delete))
        .route("/app/workspaces/{workspace}/members/{id}/role", post(members::set_role))
        .route("/app/workspaces/{workspace}/members/{id}/remove", post(members::remove))
        .route("/app/workspaces/{workspace}/invitations", post(invitations::create))
        .route("/app/workspaces/{workspace}/invitations/{id}/revoke", post(invitations::revoke))
        .route("/app/domains", get(domains::show))
        .route("/app/workspaces/{workspace}/domains", post(domains::request))
        .route("/app/workspaces/{workspace}/domains/{id}/redirects", post(domains::set_redirects))
        .route("/app/workspaces/{workspace}/domains/{id}/remove", post(domains::remove))
        .route("/app/workspaces/{workspace}/domain-requests/{id}/withdraw", post(domains::withdraw))
}

fn base(user: &SignedIn) -> String {
    format!("/app/workspaces/{}", user.actor.workspace)
}

/// The `{id}` in a path.
#[derive(Deserialize)]
pub struct Item<T> {
    id: T,
}
