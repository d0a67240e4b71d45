//! The ways in besides a password: invitations, sign-up, mailed links, single sign-on and the second step.

mod code;
mod join;
mod mailed;
mod security;
mod sso;

use axum::{
    Router,
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};
use tower_sessions::Session;

pub use self::sso::ProviderButton;
use super::{page::Page, security::local_path, session, typed::Typed};
use crate::{
    accounts::sign_in::{second_factor, sessions},
    db::{UserId, WorkspaceId},
    error::Result,
    http::App,
};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/app/join", get(join::show).post(join::sign_up))
        .route("/app/join/accept", post(join::accept))
        .route("/app/sign-up", get(mailed::ask_to_sign_up).post(mailed::request_sign_up))
        .route("/app/sign-up/finish", get(mailed::offer_sign_up).post(mailed::finish_sign_up))
        .route("/app/reset", get(mailed::ask_to_reset).post(mailed::request_reset))
        .route("/app/reset/finish", get(mailed::offer_reset).post(mailed::finish_reset))
        .route("/app/verify", get(mailed::offer_verification).post(mailed::verify))
        .route("/app/sign-in/code", get(code::show).post(code::submit))
        .route("/app/sso", get(sso::begin))
        .route("/app/sso/callback", get(sso::callback))
        .route("/app/security", get(security::show).post(security::submit))
}

/// Signs the browser in, and sends it on to the form's `next`, by way of the second step if the user has one.
pub async fn enter(
    app: &App,
    session: &Session,
    page: &Page,
    (user, workspace): (UserId, Option<WorkspaceId>),
    typed: &Typed,
) -> Result<Response> {
    let sign_in = session::sign_in(app, session, page, user, typed.get("zone").parse().ok()).await?;
    if let Some(workspace) = workspace {
        sessions::switch(&app.db, sign_in, workspace).await?;
    }
    if second_factor::is_awaited(&app.db, sign_in).await? {
        return Ok(Redirect::to(&typed.clone().only(&["next"]).href(code::PATH)).into_response());
    }
    Ok(Redirect::to(local_path(typed.get("next"))).into_response())
}
