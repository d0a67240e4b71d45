//! Creating, naming and closing workspaces.

use sqlx::PgConnection;

use super::store;
use crate::{
    accounts::{Actor, Role, audit},
    db::{Change, Db, Transaction, UserId, WorkspaceId},
    error::{Error, Kind, Result},
    text,
};

const MOST_CREATED: i64 = 20;
const MOST_QUOTA: i32 = 100_000;

/// A workspace as one of its members sees it.
#[derive(Clone, Debug)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub name: String,
    pub role: Role,
    pub is_personal: bool,
    pub link_quota: Option<i32>,
    /// The quota is that of its creator's personal workspace.
    pub shares_quota: bool,
}

/// The personal one comes first.
pub async fn of_user(db: &Db, user: UserId) -> Result<Vec<Workspace>> {
    store::workspaces::of_user(db.pool(), user).await
}

pub async fn create(db: &Db, actor: &Actor, name: &str) -> Result<WorkspaceId> {
    let name = checked_name(name)?;
    let mut transaction = db.begin().await?;
    if store::workspaces::count_created(&mut transaction, actor.user).await? >= MOST_CREATED && !actor.is_admin {
        return Err(Error::invalid("name", format!("You have created {MOST_CREATED} workspaces, which is the limit.")));
    }
    let workspace = store::workspaces::insert(&mut transaction, actor.user, name).await?;
    audit::record(&mut transaction, actor.user, workspace, "Created the workspace").await?;
    transaction.commit().await?;
    Ok(workspace)
}

/// Gives the user a new personal workspace.
pub(in crate::accounts) async fn add_personal(connection: &mut PgConnection, user: UserId) -> Result<()> {
    let workspace = store::workspaces::insert(connection, user, "Personal").await?;
    store::workspaces::set_home(connection, user, workspace).await
}

pub async fn rename(db: &Db, actor: &Actor, name: &str) -> Result<()> {
    actor.must_own()?;
    let name = checked_name(name)?;
    let mut transaction = db.begin().await?;
    store::workspaces::rename(&mut transaction, actor.workspace, name).await?;
    audit::record(&mut transaction, actor.user, actor.workspace, &format!("Renamed the workspace to {name}")).await?;
    transaction.commit().await
}

/// It then shares that of no other workspace.
pub async fn set_quota(db: &Db, admin: &Actor, workspace: WorkspaceId, quota: Option<i32>) -> Result<()> {
    admin.must_administer()?;
    check_quota(quota)?;
    let mut transaction = db.begin().await?;
    store::workspaces::lock(&mut transaction, workspace).await?;
    store::workspaces::set_quota(&mut transaction, workspace, quota).await?;
    let action = quota.map_or("Removed the link quota".into(), |quota| format!("Set the link quota to {quota}"));
    audit::record(&mut transaction, admin.user, workspace, &action).await?;
    transaction.commit().await
}

/// Links are counted on each create, which stays quick only up to a point.
pub(in crate::accounts) fn check_quota(quota: Option<i32>) -> Result<()> {
    if quota.is_some_and(|quota| !(0..=MOST_QUOTA).contains(&quota)) {
        return Err(Error::invalid("link_quota", format!("A quota is from 0 to {MOST_QUOTA}, or empty for none.")));
    }
    Ok(())
}

/// Closes the actor's workspace, whose name they have typed. `moderation::remove_workspace` erases its links.
pub async fn close(transaction: &mut Transaction, actor: &Actor, typed_name: &str) -> Result<()> {
    actor.must_own()?;
    if store::workspaces::lock(transaction, actor.workspace).await? != typed_name.trim() {
        return Err(Error::invalid("confirm_name", "Type the workspace's name exactly to delete it."));
    }
    match &store::members::list(&mut **transaction, actor.workspace).await?[..] {
        [only] if only.is_at_home => Err(Error::invalid("confirm_name", "Your personal workspace cannot be deleted.")),
        [only] if only.user == actor.user => {
            audit::record(transaction, actor.user, actor.workspace, "Deleted the workspace").await?;
            empty(transaction, actor.workspace).await
        }
        _ => Err(Error::new(Kind::Conflict, "has_members", "Remove the other members first.").at("confirm_name")),
    }
}

/// Takes away its members, keys, invitations and domains. The row stays, because its codes stay reserved.
pub(super) async fn empty(transaction: &mut Transaction, workspace: WorkspaceId) -> Result<()> {
    store::workspaces::empty(transaction, workspace).await?;
    transaction.announce(Change::Access).await?;
    transaction.announce(Change::Domains).await
}

fn checked_name(typed: &str) -> Result<&str> {
    let name = text::line("name", typed, 60)?;
    if name.is_empty() { Err(Error::invalid("name", "Give the workspace a name.")) } else { Ok(name) }
}
