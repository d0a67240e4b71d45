//! The session cookie, and the user that it stands for.

use axum::{
    extract::FromRequestParts,
    http::{header, request::Parts},
};
use chrono_tz::Tz;
use tower_sessions::{
    Expiry, Session, SessionManagerLayer,
    cookie::{SameSite, time::Duration},
};
use tower_sessions_sqlx_store::PostgresStore;

use super::{page::Page, session_store::HashingStore};
use crate::{
    accounts::sign_in::sessions::{self, LIFETIME_DAYS, SignedIn},
    db::{SignInId, UserId, WorkspaceId},
    error::{Error, Kind, Result},
    http::{self, App, InPath, Query},
};

const SIGN_IN: &str = "sign_in";
const LASTING: Expiry = Expiry::OnInactivity(Duration::days(LIFETIME_DAYS as i64));
const BRIEF: Expiry = Expiry::OnInactivity(Duration::minutes(20));

pub fn layer(app: &App) -> SessionManagerLayer<HashingStore> {
    SessionManagerLayer::new(HashingStore(PostgresStore::new(app.db.pool().clone())))
        .with_name("waypost")
        .with_path("/app")
        .with_same_site(SameSite::Lax)
        .with_secure(app.domains.public_url().scheme() == "https")
        .with_expiry(LASTING)
}

impl From<tower_sessions::session::Error> for Error {
    fn from(cause: tower_sessions::session::Error) -> Self {
        tracing::warn!(%cause, "a session could not be read or saved");
        Self::unavailable()
    }
}

/// Gives the session a new id, so that one planted beforehand is worth nothing.
pub async fn sign_in(app: &App, session: &Session, page: &Page, user: UserId, zone: Option<Tz>) -> Result<SignInId> {
    let id = sessions::begin(&app.db, user, http::header(page.headers(), header::USER_AGENT), zone).await?;
    session.clear().await;
    session.cycle_id().await?;
    session.insert(SIGN_IN, id).await?;
    session.set_expiry(Some(LASTING));
    Ok(id)
}

/// So that strangers cannot fill the table of sessions for a month. It holds only for this request's saving.
pub async fn keep_briefly_unless_signed_in(session: &Session) -> Result<()> {
    if held(session).await?.is_none() {
        session.set_expiry(Some(BRIEF));
    }
    Ok(())
}

/// It may have ended, or be waiting for its second step.
pub async fn held(session: &Session) -> Result<Option<SignInId>> {
    Ok(session.get(SIGN_IN).await?)
}

/// A page's handler takes this to require a user. Without one, the browser is sent to sign in.
impl FromRequestParts<App> for SignedIn {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let session = Session::from_request_parts(parts, app).await.map_err(|(_, cause)| Error::internal(cause))?;
        let user = match held(&session).await? {
            Some(id) => sessions::resume(&app.db, id).await?,
            None => None,
        };
        let mut user = user.ok_or_else(|| Error::new(Kind::Unauthenticated, "signed_out", "Sign in to go on."))?;
        user.has_password &= app.entrance.takes_passwords;
        if let Some(viewer) = parts.extensions.get::<super::page::Viewer>() {
            _ = viewer.set(user.clone());
        }
        Ok(user)
    }
}

/// A user who is still in the workspace that a form was opened in, since another tab may have switched it.
/// The form's action names that workspace, in its path or [in its query](super::ui::in_workspace).
pub struct Here(pub SignedIn);

impl FromRequestParts<App> for Here {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct Named {
            workspace: Option<WorkspaceId>,
        }
        let user = SignedIn::from_request_parts(parts, app).await?;
        let InPath(path) = InPath::<Named>::from_request_parts(parts, app).await?;
        let Query(query) = Query::<Named>::from_request_parts(parts, app).await?;
        if path.workspace.or(query.workspace).is_some_and(|named| named != user.actor.workspace) {
            return Err(Error::forbidden(
                "You have switched workspace since this form was opened, so nothing was changed.",
            ));
        }
        Ok(Self(user))
    }
}
