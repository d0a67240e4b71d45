//! Single-use links that let someone in. One works only while its sender could still send it.

use std::time::Duration;

use chrono::{DateTime, Utc};
use sqlx::PgConnection;

use super::store;
use crate::{
    accounts::{
        Actor, Email, Entrance, Role,
        attempts::{self, Limit},
        audit, token,
    },
    db::{Db, UserId, WorkspaceId},
    error::{Error, Kind, Result},
};

pub const LIFETIME_DAYS: i32 = 7;
/// Each may send a mail to a stranger.
const PER_SENDER: Limit = Limit { most: 100, window: Duration::from_secs(86_400) };

/// What an invitation lets its holder into.
#[derive(Clone, Copy)]
pub enum Scope {
    /// The sender's workspace.
    Workspace,
    /// Only the server, with a personal workspace.
    Server,
}

impl Scope {
    fn allowed_to(self, actor: &Actor) -> Result<Option<WorkspaceId>> {
        match self {
            Self::Workspace => actor.must_own().map(|()| Some(actor.workspace)),
            Self::Server => actor.must_administer().map(|()| None),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Invitation {
    pub id: i64,
    pub workspace: Option<WorkspaceId>,
    pub workspace_name: Option<String>,
    pub role: Role,
    pub email: Option<String>,
    pub invited_by: String,
    pub expires_at: DateTime<Utc>,
    /// It can create an account, and not only add one to a workspace.
    pub admits_newcomer: bool,
}

pub struct Issued {
    /// It cannot be shown again.
    pub url: String,
    pub admits_newcomer: bool,
    /// None if there was no address, or the server sends no mail.
    pub mailed: Option<Result<()>>,
}

pub async fn create(
    entrance: &Entrance,
    actor: &Actor,
    scope: Scope,
    role: Role,
    to: Option<&Email>,
) -> Result<Issued> {
    let (db, workspace) = (&entrance.db, scope.allowed_to(actor)?);
    attempts::begin(db, &format!("invite {}", actor.user), PER_SENDER).await?;
    let (token, hash) = token::issue();
    let mut transaction = db.begin().await?;
    store::invitations::insert(&mut transaction, &hash, workspace, role, to, actor.user).await?;
    let invitation = store::invitations::find(&mut *transaction, &hash).await?.ok_or_else(spent)?;
    audit::record(&mut transaction, actor.user, workspace, &format!("Invited {}", invitation.summary())).await?;
    transaction.commit().await?;

    let (url, admits_newcomer) = (entrance.url("join", &token), invitation.admits_newcomer);
    let Some((mailer, to)) = entrance.mailer.as_ref().zip(to) else {
        return Ok(Issued { url, admits_newcomer, mailed: None });
    };
    let place = invitation.workspace_name.map_or("Waypost".into(), |name| format!("the workspace “{name}” on Waypost"));
    let body = format!(
        "{} invites you to {place}.\n\n{url}\n\nThe link works once, within {LIFETIME_DAYS} days.\n",
        invitation.invited_by
    );
    Ok(Issued { url, admits_newcomer, mailed: Some(mailer.send(to, "You are invited to Waypost", body).await) })
}

/// Those that can still be accepted, newest first.
pub async fn list(db: &Db, actor: &Actor, scope: Scope) -> Result<Vec<Invitation>> {
    store::invitations::list(db.pool(), scope.allowed_to(actor)?).await
}

pub async fn revoke(db: &Db, actor: &Actor, scope: Scope, id: i64) -> Result<()> {
    let found = list(db, actor, scope).await?.into_iter().find(|invitation| invitation.id == id);
    let invitation = found.ok_or_else(|| Error::not_found("invitation"))?;
    let mut transaction = db.begin().await?;
    if !store::invitations::delete(&mut transaction, id).await? {
        return Err(spent());
    }
    let action = format!("Withdrew the invitation of {}", invitation.summary());
    audit::record(&mut transaction, actor.user, invitation.workspace, &action).await?;
    transaction.commit().await
}

/// Looking does not use it up, since mail scanners open links.
pub async fn find(db: &Db, token: &str) -> Result<Invitation> {
    store::invitations::find(db.pool(), &token::hash(token)).await?.ok_or_else(spent)
}

/// For someone who has an account. Returns the workspace that they joined.
pub async fn accept(db: &Db, user: UserId, token: &str) -> Result<WorkspaceId> {
    let mut transaction = db.begin().await?;
    let needless =
        || Error::new(Kind::Conflict, "has_account", "This invitation is for a new account, and you have one.");
    let workspace = redeem(&mut transaction, user, token).await?.ok_or_else(needless)?;
    transaction.commit().await?;
    Ok(workspace)
}

pub(in crate::accounts) async fn redeem(
    connection: &mut PgConnection,
    user: UserId,
    token: &str,
) -> Result<Option<WorkspaceId>> {
    let invitation = store::invitations::find(&mut *connection, &token::hash(token)).await?.ok_or_else(spent)?;
    if let Some(workspace) = invitation.workspace {
        store::workspaces::lock(connection, workspace).await?;
    }
    if !store::invitations::delete(connection, invitation.id).await? {
        return Err(spent());
    }
    if let Some(workspace) = invitation.workspace {
        if store::members::list(&mut *connection, workspace).await?.iter().any(|member| member.user == user) {
            return Err(Error::new(Kind::Conflict, "is_member", "You are in this workspace already."));
        }
        store::members::set(connection, workspace, user, invitation.role).await?;
    }
    let action = format!("Accepted {}'s invitation of {}", invitation.invited_by, invitation.summary());
    audit::record(connection, user, invitation.workspace, &action).await?;
    Ok(invitation.workspace)
}

impl Invitation {
    fn summary(&self) -> String {
        let whom = self.email.as_deref().unwrap_or("someone");
        match self.workspace {
            Some(_) => format!("{whom} as {}", self.role.with_article()),
            None => format!("{whom} to the server"),
        }
    }
}

fn spent() -> Error {
    Error::new(
        Kind::NotFound,
        "invitation_spent",
        "This invitation was used or withdrawn, or has expired. Ask for a new one.",
    )
}
