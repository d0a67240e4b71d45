//! Who holds which code.

use foldhash::HashSet;
use sqlx::{PgConnection, PgExecutor, PgPool};

use super::column;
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
    let mut lost = below_foreign_links(connection, claims).await?;
    let allowed: Vec<&Claim> = claims.iter().filter(|claim| !lost.contains(&claim.link)).collect();
    let placed = insert(connection, &allowed).await?;
    let contested: Vec<&Claim> = allowed.into_iter().filter(|claim| !placed.contains(&claim.link)).collect();
    if !contested.is_empty() {
        let retried: Vec<&Claim> = contested.iter().copied().filter(|claim| !claim.address.generated).collect();
        vacate(connection, &retried).await?;
        let placed = insert(connection, &retried).await?;
        lost.extend(contested.iter().map(|claim| claim.link).filter(|link| !placed.contains(link)));
    }
    Ok(column(claims, |claim| !lost.contains(&claim.link)))
}

/// `docs/intro` would take visits from another workspace's `docs`, which may forward paths.
pub async fn below_foreign_links(connection: &mut PgConnection, claims: &[Claim]) -> Result<HashSet<LinkId>> {
    let parents: Vec<(Key, &Claim)> =
        claims.iter().flat_map(|claim| claim.address.parent_keys().map(move |key| (key, claim))).collect();
    if parents.is_empty() {
        return Ok(HashSet::default());
    }
    let query = sqlx::query_scalar!(
        r#"SELECT parent.link AS "link!: LinkId"
           FROM unnest($1::int[], $2::text[], $3::bigint[], $4::bigint[]) parent (domain, key, link, workspace)
           JOIN addresses a ON a.key = parent.key AND a.domain_id = parent.domain AND a.workspace_id <> parent.workspace"#,
        &column(&parents, |((domain, _), _)| domain.0),
        column(&parents, |((_, key), _)| key.as_str()) as _,
        &column(&parents, |(_, claim)| claim.link.0),
        &column(&parents, |(_, claim)| claim.workspace.0),
    );
    Ok(query.fetch_all(connection).await?.into_iter().collect())
}

async fn insert(connection: &mut PgConnection, claims: &[&Claim]) -> Result<HashSet<LinkId>> {
    // Sorted, so that two transactions wait for each other's keys in the same order.
    let query = sqlx::query_scalar!(
        r#"INSERT INTO addresses (link_id, workspace_id, domain_id, generated, key, seat, code)
           SELECT link, workspace, domain, generated, key, '', code
           FROM unnest($1::bigint[], $2::bigint[], $3::int[], $4::bool[], $5::text[], $6::text[])
               claim (link, workspace, domain, generated, key, code)
           ORDER BY key COLLATE "C", domain, link
           ON CONFLICT DO NOTHING RETURNING link_id AS "link: LinkId""#,
        &column(claims, |claim| claim.link.0),
        &column(claims, |claim| claim.workspace.0),
        &column(claims, |claim| claim.address.domain.0),
        &column(claims, |claim| claim.address.generated),
        column(claims, |claim| claim.address.key().1) as _,
        column(claims, |claim| claim.address.code.as_str()) as _,
    );
    Ok(query.fetch_all(connection).await?.into_iter().collect())
}

/// Clears the keys on which every address is the claimant's own, or that of its workspace's deleted link.
/// A link under an admin's hold keeps its codes, or deleting it and creating it again would undo that.
async fn vacate(connection: &mut PgConnection, claims: &[&Claim]) -> Result<()> {
    // The lock keeps a link from being restored while its address is taken away.
    let query = sqlx::query!(
        r#"WITH sitter AS (
               SELECT a.key, a.domain_id, a.link_id, claim.link AS claimant,
                      a.link_id = claim.link OR (a.workspace_id = claim.workspace AND EXISTS (
                          SELECT FROM links WHERE id = a.link_id AND deleted_at IS NOT NULL AND hold IS NULL
                            AND blocked_host IS NULL FOR SHARE
                      )) AS yields
               FROM unnest($1::bigint[], $2::bigint[], $3::int[], $4::text[]) claim (link, workspace, domain, key)
               JOIN addresses a ON a.key = claim.key AND a.domain_id = claim.domain
           ), leaving AS (
               SELECT *, bool_and(yields) OVER (PARTITION BY claimant) AS all_yield FROM sitter
           )
           DELETE FROM addresses a USING leaving
           WHERE all_yield AND (a.key, a.domain_id, a.link_id) = (leaving.key, leaving.domain_id, leaving.link_id)"#,
        &column(claims, |claim| claim.link.0),
        &column(claims, |claim| claim.workspace.0),
        &column(claims, |claim| claim.address.domain.0),
        column(claims, |claim| claim.address.key().1) as _,
    );
    query.execute(connection).await?;
    Ok(())
}

pub async fn on_key(pool: &PgPool, (domain, key): &Key) -> Result<Vec<Claim>> {
    let query = sqlx::query!(
        "SELECT link_id, workspace_id, code, generated FROM addresses WHERE key = $1 AND domain_id = $2 ORDER BY seat",
        key.as_str(),
        domain.0,
    );
    let claims = query.fetch_all(pool).await?.into_iter().map(|row| Claim {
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
