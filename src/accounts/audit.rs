//! The log of what admins did, and of who joined or left a workspace.

use chrono::{DateTime, Utc};
use sqlx::PgConnection;

use super::{Actor, store};
use crate::{
    db::{Db, UserId, WorkspaceId},
    error::Result,
};

/// The length of a page in every list of administration.
pub const PAGE: i64 = 50;

#[derive(Clone)]
pub struct Entry {
    pub id: i64,
    pub at: DateTime<Utc>,
    /// None for the command line.
    pub actor: Option<String>,
    pub workspace: Option<String>,
    pub action: String,
}

/// Call it in the transaction of the action, so that neither happens without the other.
pub async fn record(
    connection: &mut PgConnection,
    by: impl Into<Option<UserId>>,
    workspace: impl Into<Option<WorkspaceId>>,
    action: &str,
) -> Result<()> {
    store::insert_audit_entry(connection, by.into(), workspace.into(), action).await
}

/// Newest first.
pub async fn of_server(db: &Db, admin: &Actor, before: Option<i64>) -> Result<Vec<Entry>> {
    admin.must_administer()?;
    store::audit_entries(db.pool(), None, before).await
}

pub async fn of_workspace(db: &Db, actor: &Actor) -> Result<Vec<Entry>> {
    actor.must_own()?;
    store::audit_entries(db.pool(), Some(actor.workspace), None).await
}
