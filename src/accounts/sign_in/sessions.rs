//! Each browser that a user is signed in on.

use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use serde::Deserialize;

use super::store;
use crate::{
    accounts::Actor,
    db::{Db, SignInId, UserId, WorkspaceId},
    error::{Error, Result},
    visitors::Agent,
};

/// A sign-in ends this many days after it began.
pub const LIFETIME_DAYS: i32 = 30;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "theme", rename_all = "lowercase")]
pub enum Theme {
    #[default]
    System,
    Light,
    Dark,
}

/// Who is using the dashboard.
#[derive(Clone, Debug)]
pub struct SignedIn {
    pub id: SignInId,
    pub actor: Actor,
    pub email: String,
    pub zone: Tz,
    pub theme: Theme,
    pub email_verified: bool,
    pub has_password: bool,
    pub began_at: DateTime<Utc>,
    pub workspace_name: String,
    /// The name, made distinct from that of their own personal workspace.
    pub workspace_label: String,
    /// The first few, for the switcher.
    pub other_workspaces: Vec<(WorkspaceId, String)>,
    /// These wait for an admin. They are false for anyone else.
    pub has_reports: bool,
    pub has_domain_requests: bool,
}

#[derive(Clone)]
pub struct Session {
    pub id: SignInId,
    pub device: String,
    pub created_at: DateTime<Utc>,
    /// Right to within a minute.
    pub seen_at: DateTime<Utc>,
}

/// The browser's zone becomes the user's, unless they have one.
/// If they have a second factor, the sign-in cannot be resumed until `second_factor::pass`.
pub async fn begin(db: &Db, user: UserId, user_agent: &str, zone: Option<Tz>) -> Result<SignInId> {
    let agent = Agent::of(user_agent);
    let device = format!("{} on {}", agent.browser(), agent.system.name())
        .replace("Other on", "A browser on")
        .replace("on Other", "on an unknown system");
    store::insert_sign_in(db.pool(), user, &device, zone.map(Tz::name))
        .await?
        .ok_or_else(|| Error::forbidden("This account is suspended. Ask this server's admin."))
}

/// Moves this browser to another of the user's workspaces.
pub async fn switch(db: &Db, id: SignInId, workspace: WorkspaceId) -> Result<()> {
    if store::switch(db.pool(), id, workspace).await? { Ok(()) } else { Err(Error::not_found("workspace")) }
}

pub async fn resume(db: &Db, id: SignInId) -> Result<Option<SignedIn>> {
    store::resume(db.pool(), id, LIFETIME_DAYS).await
}

/// Most recently seen first.
pub async fn list(db: &Db, user: UserId) -> Result<Vec<Session>> {
    store::sessions(db.pool(), user).await
}

pub async fn end(db: &Db, user: UserId, id: SignInId) -> Result<()> {
    store::delete_sign_in(db.pool(), user, id).await
}

/// The session store never sweeps its own table.
pub async fn prune(db: &Db) -> Result<()> {
    store::prune(db.pool(), LIFETIME_DAYS).await
}
