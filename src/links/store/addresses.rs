//! Who holds which code.

use foldhash::HashSet;
use sqlx::{PgConnection, PgExecutor};

use super::{
    column,
    seats::{self, Seat, Sitter},
};
use crate::{
    db::{Change, DomainId, LinkId, Transaction, WorkspaceId},
    error::Result,
    links::code::{Address, Key},
};

pub struct Claim {
    pub address: Address,
    pub link: LinkId,
    pub workspace: WorkspaceId,
}

/// Gives each link its address unless that would capture another link's visits. Returns which were given.
pub async fn claim(connection: &mut PgConnection, claims: &[Claim]) -> Result<Vec<bool>> {
    let lost = below_closed_links(connection, claims).await?;
    let allowed = claims.iter().filter(|claim| !lost.contains(&claim.link));
    let mut wanted: Vec<Seat> = allowed.map(|claim| Seat::first(&claim.address, claim.link, claim.workspace)).collect();
    let mut placed = HashSet::from_iter(seats::take(connection, &wanted).await?);
    wanted.retain(|seat| !seat.generated && !placed.contains(&seat.link));
    if !wanted.is_empty() {
        make_room(connection, &wanted).await?;
        placed.extend(seats::take(connection, &wanted).await?);
    }
    Ok(column(claims, |claim| placed.contains(&claim.link)))
}

/// Clears the keys on which every address is the claimant's own, or that of its workspace's deleted link.
async fn make_room(connection: &mut PgConnection, wanted: &[Seat]) -> Result<()> {
    let sitters = seats::sitters(connection, &column(wanted, |seat| seat.key.clone())).await?;
    let cleared = wanted.iter().filter_map(|new| {
        let leaves = |old: &Sitter| old.seat.link == new.link || (old.yields && old.seat.workspace == new.workspace);
        sitters.get(&new.key).filter(|on_key| on_key.iter().all(leaves))
    });
    seats::vacate(connection, &cleared.flatten().map(|old| old.seat.clone()).collect::<Vec<_>>()).await
}

/// `docs/intro` would take visits from `docs`, which may forward paths.
pub async fn below_closed_links(connection: &mut PgConnection, claims: &[Claim]) -> Result<HashSet<LinkId>> {
    let parents: Vec<(Key, &Claim)> =
        claims.iter().flat_map(|claim| claim.address.parent_keys().map(move |key| (key, claim))).collect();
    if parents.is_empty() {
        return Ok(HashSet::default());
    }
    let sitters = seats::sitters(connection, &column(&parents, |(key, _)| key.clone())).await?;
    let is_shut_out = |(key, claim): &&(Key, &Claim)| {
        sitters.get(key).into_iter().flatten().any(|parent| parent.shuts_out(claim.workspace))
    };
    Ok(parents.iter().filter(is_shut_out).map(|(_, claim)| claim.link).collect())
}

pub async fn on_key(executor: impl PgExecutor<'_>, (domain, key): &Key) -> Result<Vec<Claim>> {
    let query = sqlx::query!(
        "SELECT link_id, workspace_id, code, generated FROM addresses WHERE key = $1 AND domain_id = $2 ORDER BY seat",
        key.as_str(),
        domain.0,
    );
    let claims = query.fetch_all(executor).await?.into_iter().map(|row| Claim {
        address: Address { domain: *domain, code: row.code, generated: row.generated },
        link: row.link_id.into(),
        workspace: row.workspace_id.into(),
    });
    Ok(claims.collect())
}

pub async fn codes(executor: impl PgExecutor<'_>, link: LinkId) -> Result<Vec<String>> {
    let query = sqlx::query_scalar!("SELECT code FROM addresses WHERE link_id = $1 ORDER BY key", link.0);
    Ok(query.fetch_all(executor).await?)
}

/// Tells every node to forget these links.
pub async fn announce(transaction: &mut Transaction, links: &[LinkId]) -> Result<()> {
    let query = sqlx::query!("SELECT domain_id, key FROM addresses WHERE link_id = ANY ($1)", links as _);
    let rows = query.fetch_all(&mut **transaction).await?;
    if rows.is_empty() {
        return Ok(());
    }
    transaction
        .announce(Change::Addresses(rows.into_iter().map(|row| (DomainId(row.domain_id), row.key.into())).collect()))
        .await
}
