//! The rows of `addresses`, each a seat on a key: who sits there, and who may be made to leave.

use foldhash::{HashMap, HashSet};
use sqlx::PgConnection;

use super::column;
use crate::{
    db::{LinkId, WorkspaceId},
    error::Result,
    links::code::{Address, Key},
};

#[derive(Clone)]
pub struct Seat {
    pub key: Key,
    /// Empty for the first seat on a key, and otherwise the code.
    pub name: String,
    pub link: LinkId,
    pub workspace: WorkspaceId,
    pub code: String,
    pub generated: bool,
}

impl Seat {
    pub fn first(address: &Address, link: LinkId, workspace: WorkspaceId) -> Self {
        let (code, generated) = (address.code.clone(), address.generated);
        Self { key: address.key(), name: String::new(), link, workspace, code, generated }
    }
}

pub struct Sitter {
    pub seat: Seat,
    /// None if the link was erased, or is yet to be stored.
    pub url: Option<String>,
    /// Its link was deleted, and its workspace may use the code again. That holds until the transaction ends.
    pub yields: bool,
    /// Its link is under a hold or a block, or was erased.
    pub is_barred: bool,
}

impl Sitter {
    /// Whether `workspace` may not take visits from it. An owner who could would undo a takedown.
    pub fn shuts_out(&self, workspace: WorkspaceId) -> bool {
        self.is_barred || self.seat.workspace != workspace
    }
}

pub async fn sitters(connection: &mut PgConnection, keys: &[Key]) -> Result<HashMap<Key, Vec<Sitter>>> {
    let query = sqlx::query!(
        r#"SELECT key AS "key!", domain_id AS "domain!", link_id AS "link!: LinkId", workspace_id AS "workspace!",
                  seat AS "name!", code AS "code!", generated AS "generated!", url AS "url?",
                  deleted_at IS NOT NULL AS "deleted!", coalesce(barred, true) AS "barred!"
           FROM (SELECT DISTINCT * FROM unnest($1::int[], $2::text[])) wanted (on_domain, on_key)
           CROSS JOIN LATERAL (SELECT * FROM addresses WHERE key = on_key AND domain_id = on_domain OFFSET 0) a
           LEFT JOIN LATERAL (
               SELECT url, deleted_at, hold IS NOT NULL OR blocked_host IS NOT NULL AS barred
               FROM links WHERE id = link_id OFFSET 0
           ) link ON true"#,
        &column(keys, |(domain, _)| domain.0),
        column(keys, |(_, key)| key.as_str()) as _,
    );
    let rows = query.fetch_all(&mut *connection).await?;
    let deleted: Vec<LinkId> = rows.iter().filter(|row| row.deleted).map(|row| row.link).collect();
    let yielding = lock_yielding(connection, &deleted).await?;
    let mut sitters = HashMap::<Key, Vec<Sitter>>::default();
    for row in rows {
        let (key, workspace) = ((row.domain.into(), row.key.into()), row.workspace.into());
        let seat = Seat { key, name: row.name, link: row.link, workspace, code: row.code, generated: row.generated };
        let on_key = sitters.entry(seat.key.clone()).or_default();
        on_key.push(Sitter { seat, url: row.url, yields: yielding.contains(&row.link), is_barred: row.barred });
    }
    Ok(sitters)
}

/// A link under a hold or a block keeps its codes, or deleting it and creating it again would undo that.
/// The lock keeps the others from being restored while their addresses are taken away.
async fn lock_yielding(connection: &mut PgConnection, deleted: &[LinkId]) -> Result<HashSet<LinkId>> {
    if deleted.is_empty() {
        return Ok(HashSet::default());
    }
    let query = sqlx::query_scalar!(
        r#"SELECT id AS "id: LinkId" FROM links
           WHERE id = ANY ($1) AND deleted_at IS NOT NULL AND hold IS NULL AND blocked_host IS NULL
           ORDER BY id FOR SHARE"#,
        deleted as _,
    );
    Ok(query.fetch_all(connection).await?.into_iter().collect())
}

/// Returns the link of each seat that was free.
pub async fn take(connection: &mut PgConnection, seats: &[Seat]) -> Result<Vec<LinkId>> {
    // Sorted, so that two transactions wait for each other's keys in the same order.
    let query = sqlx::query_scalar!(
        r#"INSERT INTO addresses (link_id, workspace_id, domain_id, generated, key, seat, code)
           SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::int[], $4::bool[], $5::text[], $6::text[], $7::text[])
               new (link, workspace, domain, generated, key, seat, code)
           ORDER BY key COLLATE "C", domain, seat COLLATE "C", link
           ON CONFLICT DO NOTHING RETURNING link_id AS "link: LinkId""#,
        &column(seats, |seat| seat.link.0),
        &column(seats, |seat| seat.workspace.0),
        &column(seats, |seat| seat.key.0.0),
        &column(seats, |seat| seat.generated),
        column(seats, |seat| seat.key.1.as_str()) as _,
        column(seats, |seat| seat.name.as_str()) as _,
        column(seats, |seat| seat.code.as_str()) as _,
    );
    Ok(query.fetch_all(connection).await?)
}

pub async fn vacate(connection: &mut PgConnection, seats: &[Seat]) -> Result<()> {
    if seats.is_empty() {
        return Ok(());
    }
    let query = sqlx::query!(
        "DELETE FROM addresses a USING unnest($1::bigint[], $2::int[], $3::text[], $4::text[]) old (link, domain, key, seat)
         WHERE (a.key, a.domain_id, a.seat, a.link_id) = (old.key, old.domain, old.seat, old.link)",
        &column(seats, |seat| seat.link.0),
        &column(seats, |seat| seat.key.0.0),
        column(seats, |seat| seat.key.1.as_str()) as _,
        column(seats, |seat| seat.name.as_str()) as _,
    );
    query.execute(connection).await?;
    Ok(())
}
