//! Erasing an account, and purging links that have ended.

use chrono::{DateTime, Utc};

use crate::{
    accounts::users,
    clicks,
    db::{Db, UserId},
    error::Result,
    links,
};

/// Erases the user, with the links and clicks of their workspace. The codes stay reserved, and answer 410.
pub async fn remove_account(db: &Db, user: UserId) -> Result<()> {
    let mut transaction = db.begin().await?;
    for workspace in users::remove(&mut transaction, user).await? {
        clicks::erase::workspace(&mut transaction, workspace).await?;
        links::purge::workspace(&mut transaction, workspace).await?;
    }
    transaction.commit().await
}

/// Erases the links that expired or were deleted before `cutoff`, and frees their codes.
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
