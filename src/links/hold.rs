//! What stops a link against its owner's will: an admin, the blocklist, or a suspension.

pub use super::status::{Hold, HoldKind};
use super::{Catalog, Link, store};
use crate::{
    accounts::Actor,
    db::{Change, LinkId, Lock, Transaction, UserId},
    error::Result,
};

/// Links of any workspace, in the order asked for.
pub async fn find_any(catalog: &Catalog, admin: &Actor, ids: &[LinkId]) -> Result<Vec<Link>> {
    admin.must_administer()?;
    store::read::by_ids(catalog.db.pool(), ids).await
}

/// Sets or lifts an admin's hold. A link that still leads to a blocked host stays down.
pub(crate) async fn set(
    catalog: &Catalog,
    transaction: &mut Transaction,
    link: &Link,
    hold: Option<&Hold>,
) -> Result<()> {
    let blocked_host = catalog.destinations.blocklist.blocking_any(&link.settings.clone().urls());
    store::holds::set(transaction, link.id, hold, blocked_host).await?;
    store::addresses::announce(transaction, &[link.id]).await
}

/// Stops or restarts the links that a user answers for, after their standing has changed in this transaction.
/// A link's creator answers for it, and once that account is erased, the owners of its workspace do.
pub async fn match_standing(transaction: &mut Transaction, user: UserId) -> Result<()> {
    let mut changed = store::holds::match_standing(transaction, user).await?;
    // Creates wait only for the second pass, which catches what they stored during the first.
    Lock::NewLinks.take(transaction).await?;
    changed |= store::holds::match_standing(transaction, user).await?;
    if changed {
        transaction.announce(Change::Routes).await?;
    }
    transaction.announce(Change::Domains).await
}

/// Keeps a suspended user's links down once their account is gone.
pub async fn outlast_creator(transaction: &mut Transaction, user: UserId) -> Result<()> {
    let ids = store::holds::take_down_if_suspended(transaction, user).await?;
    store::addresses::announce(transaction, &ids).await
}
