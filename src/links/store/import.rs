//! What an import reads and writes, beyond what a new link needs.

use foldhash::HashMap;
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::column;
use crate::{
    db::{LinkId, WorkspaceId},
    error::Result,
    links::code::Key,
};

/// An address that exists.
pub struct Sitter {
    pub link: LinkId,
    pub workspace: WorkspaceId,
    pub seat: String,
    pub code: String,
    pub generated: bool,
    /// None if the link was erased.
    pub url: Option<String>,
    /// False under a hold or a block, with which a link keeps its codes.
    pub deleted: bool,
}

pub struct Seat {
    pub key: Key,
    pub link: LinkId,
    pub workspace: WorkspaceId,
    pub seat: String,
    pub code: String,
    pub generated: bool,
}

/// Imports into one workspace take turns, so that each finds what the other has stored.
pub async fn begin(connection: &mut PgConnection, workspace: WorkspaceId) -> Result<()> {
    // The tables grow faster than their statistics, and a plan for small ones would scan them in every batch.
    let query = sqlx::query!(
        "SELECT FROM pg_advisory_xact_lock(hashtextextended('import', $1)),
             set_config('enable_seqscan', 'off', true) s, set_config('jit', 'off', true) j",
        workspace.0,
    );
    query.execute(connection).await?;
    Ok(())
}

pub async fn sitters(connection: &mut PgConnection, keys: &[Key]) -> Result<HashMap<Key, Vec<Sitter>>> {
    let query = sqlx::query!(
        r#"SELECT key AS "key!", domain_id AS "domain!", link_id AS "link!", workspace_id AS "workspace!",
                  seat AS "seat!", code AS "code!", generated AS "generated!", url AS "url?",
                  (deleted_at IS NOT NULL AND hold IS NULL AND blocked_host IS NULL) OR url IS NULL AS "deleted!"
           FROM (SELECT DISTINCT * FROM unnest($1::int[], $2::text[])) wanted (on_domain, on_key)
           CROSS JOIN LATERAL (SELECT * FROM addresses WHERE key = on_key AND domain_id = on_domain OFFSET 0) a
           LEFT JOIN LATERAL (SELECT url, deleted_at, hold, blocked_host FROM links WHERE id = link_id OFFSET 0) link ON true"#,
        &column(keys, |(domain, _)| domain.0),
        column(keys, |(_, key)| key.as_str()) as _,
    );
    let mut sitters = HashMap::<Key, Vec<Sitter>>::default();
    for row in query.fetch_all(connection).await? {
        sitters.entry((row.domain.into(), row.key.into())).or_default().push(Sitter {
            link: row.link.into(),
            workspace: row.workspace.into(),
            seat: row.seat,
            code: row.code,
            generated: row.generated,
            url: row.url,
            deleted: row.deleted,
        });
    }
    Ok(sitters)
}

/// Those of the rows that have become links, each with whether its link was deleted since.
pub async fn source_rows(connection: &mut PgConnection, rows: &[Uuid]) -> Result<HashMap<Uuid, bool>> {
    let query = sqlx::query!(
        r#"SELECT source_row AS "row!", deleted_at IS NOT NULL AS "deleted!" FROM unnest($1::uuid[]) wanted,
           LATERAL (SELECT source_row, deleted_at FROM links WHERE source_row = wanted OFFSET 0) found"#,
        rows,
    );
    Ok(query.fetch_all(connection).await?.into_iter().map(|found| (found.row, found.deleted)).collect())
}

/// False if any of the seats was not free after all.
pub async fn seat(connection: &mut PgConnection, vacated: &[Seat], seats: &[Seat]) -> Result<bool> {
    if !vacated.is_empty() {
        // The lock keeps a link from being restored while its address is taken away.
        let query = sqlx::query!(
            "DELETE FROM addresses a USING unnest($1::bigint[], $2::int[], $3::text[], $4::text[]) old (link, domain, key, seat)
             WHERE (a.key, a.domain_id, a.seat, a.link_id) = (old.key, old.domain, old.seat, old.link)
               AND NOT EXISTS (SELECT FROM (SELECT deleted_at, hold, blocked_host FROM links WHERE id = old.link FOR SHARE OFFSET 0) link
                               WHERE deleted_at IS NULL OR hold IS NOT NULL OR blocked_host IS NOT NULL)",
            &column(vacated, |seat| seat.link.0),
            &column(vacated, |seat| seat.key.0.0),
            column(vacated, |seat| seat.key.1.as_str()) as _,
            column(vacated, |seat| seat.seat.as_str()) as _,
        );
        query.execute(&mut *connection).await?;
    }
    let shared: Vec<&Key> = seats.iter().filter(|seat| !seat.seat.is_empty()).map(|seat| &seat.key).collect();
    if !shared.is_empty() {
        let query = sqlx::query!(
            "UPDATE links SET is_direct = false WHERE is_direct AND id = ANY (ARRAY(
                 SELECT link_id FROM unnest($1::int[], $2::text[]) shared (domain_id, key) JOIN addresses USING (domain_id, key)
             ))",
            &column(&shared, |(domain, _)| domain.0),
            column(&shared, |(_, key)| key.as_str()) as _,
        );
        query.execute(&mut *connection).await?;
    }
    // In the order in which new links take their keys, so that neither waits for the other in a circle.
    let query = sqlx::query!(
        r#"INSERT INTO addresses (link_id, workspace_id, domain_id, generated, key, seat, code)
           SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::int[], $4::bool[], $5::text[], $6::text[], $7::text[])
               new (link, workspace, domain, generated, key, seat, code)
           ORDER BY key COLLATE "C", domain, seat COLLATE "C" ON CONFLICT DO NOTHING"#,
        &column(seats, |seat| seat.link.0),
        &column(seats, |seat| seat.workspace.0),
        &column(seats, |seat| seat.key.0.0),
        &column(seats, |seat| seat.generated),
        column(seats, |seat| seat.key.1.as_str()) as _,
        column(seats, |seat| seat.seat.as_str()) as _,
        column(seats, |seat| seat.code.as_str()) as _,
    );
    Ok(query.execute(connection).await?.rows_affected() == seats.len() as u64)
}

pub async fn analyse(pool: &PgPool) -> Result<()> {
    sqlx::query!("ANALYZE (SKIP_LOCKED) links, addresses, link_totals").execute(pool).await?;
    Ok(())
}
