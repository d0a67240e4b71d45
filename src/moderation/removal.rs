//! Erasing an account, and purging links that have ended.

use chrono::{DateTime, Utc};

use crate::{
    accounts::{Actor, teams::workspaces, users},
    clicks,
    db::{Db, Lock, Transaction, UserId, WorkspaceId},
    error::{Error, Result},
    links,
};

/// Erases the user, with the links and clicks of each workspace that nobody else is in. The codes stay reserved,
/// and answer 410. A team keeps its links, and its last owner is refused.
pub async fn remove_account(db: &Db, user: UserId) -> Result<()> {
    let mut transaction = db.begin().await?;
    Lock::Standing.take(&mut transaction).await?;
    if super::store::leaves_users_without_admin(&mut transaction, user).await? {
        return Err(Error::forbidden("This is the server’s last admin. Make another user an admin first."));
    }
    erase_account(&mut transaction, user).await?;
    transaction.commit().await
}

pub(super) async fn erase_account(transaction: &mut Transaction, user: UserId) -> Result<()> {
    links::hold::outlast_creator(transaction, user).await?;
    for workspace in users::remove(transaction, user).await? {
        erase_contents(transaction, workspace).await?;
    }
    links::hold::match_standing(transaction, user).await
}

/// Erases the actor's workspace, whose name they have typed, in the same way.
pub async fn remove_workspace(db: &Db, actor: &Actor, typed_name: &str) -> Result<()> {
    let mut transaction = db.begin().await?;
    workspaces::close(&mut transaction, actor, typed_name).await?;
    erase_contents(&mut transaction, actor.workspace).await?;
    transaction.commit().await
}

async fn erase_contents(transaction: &mut Transaction, workspace: WorkspaceId) -> Result<()> {
    clicks::erase::workspace(transaction, workspace).await?;
    links::purge::workspace(transaction, workspace).await
}

/// Erases the links that expired or were deleted before `cutoff`.
pub async fn purge_links(db: &Db, cutoff: DateTime<Utc>) -> Result<()> {
    loop {
        let mut transaction = db.begin().await?;
        let purged = links::purge::ended_before(&mut transaction, cutoff).await?;
        if purged.is_empty() {
            return Ok(());
        }
        clicks::erase::purged_links(&mut transaction, &purged).await?;
        transaction.commit().await?;
    }
}
