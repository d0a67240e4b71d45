//! Erasing links for good.

use chrono::{DateTime, Utc};

use super::{Link, store};
use crate::{
    db::{Db, LinkId, Transaction, WorkspaceId},
    error::Result,
};

const AT_ONCE: i64 = 5000;

/// Erases some of the links that expired or were deleted before `cutoff`, and frees their codes.
/// A held link's stay reserved, or its owner could wait and then create it again.
pub async fn ended_before(transaction: &mut Transaction, cutoff: DateTime<Utc>) -> Result<Vec<(WorkspaceId, LinkId)>> {
    let ids = store::purge::lock_ended(transaction, cutoff, AT_ONCE).await?;
    let erased = erase(transaction, &ids).await?;
    let freed: Vec<LinkId> = erased.iter().filter(|link| link.hold.is_none()).map(|link| link.id).collect();
    store::purge::free_addresses(transaction, &freed).await?;
    Ok(erased.iter().map(|link| (link.workspace, link.id)).collect())
}

/// Erases a workspace's links. Their codes stay reserved, and answer 410.
pub async fn workspace(transaction: &mut Transaction, workspace: WorkspaceId) -> Result<()> {
    loop {
        let ids = store::purge::lock_in_workspace(transaction, workspace, AT_ONCE).await?;
        if ids.is_empty() {
            return store::idempotency::forget_workspace(transaction, workspace).await;
        }
        erase(transaction, &ids).await?;
    }
}

pub async fn old_idempotency_keys(db: &Db) -> Result<()> {
    store::idempotency::prune(db.pool()).await
}

async fn erase(transaction: &mut Transaction, ids: &[LinkId]) -> Result<Vec<Link>> {
    let links = store::read::by_ids(&mut **transaction, ids).await?;
    store::addresses::announce(transaction, ids).await?;
    store::purge::erase(transaction, ids).await?;
    store::tags::count(transaction, links.iter().map(|link| (link, -1))).await?;
    Ok(links)
}
