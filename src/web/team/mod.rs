//! Workspaces: switching between them, their members and their domains.

mod domains;
mod invitations;
mod members;
mod workspaces;

use axum::{
    Router,
    extract::FromRequestParts,
    http::request::Parts,
    routing::{get, post},
};
use serde::Deserialize;

pub use self::invitations::{InvitationRows, NewInvitation, invite};
use crate::{
    accounts::sign_in::sessions::SignedIn,
    db::WorkspaceId,
    error::{Error, Result},
    http::{App, InPath},
};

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

/// A user who is in the workspace that the path names, so that a form in an old tab cannot act on another.
pub struct Here(SignedIn);

impl FromRequestParts<App> for Here {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        #[derive(Deserialize)]
        struct Named {
            workspace: WorkspaceId,
        }
        let user = SignedIn::from_request_parts(parts, app).await?;
        let InPath(Named { workspace }) = InPath::from_request_parts(parts, app).await?;
        if workspace != user.actor.workspace {
            return Err(Error::forbidden("This form is for another workspace than the one you are in."));
        }
        Ok(Self(user))
    }
}
