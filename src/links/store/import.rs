//! What an import reads and writes, beyond what a new link needs.

use foldhash::HashMap;
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::{
    column,
    seats::{self, Seat},
};
use crate::{db::WorkspaceId, error::Result, links::code::Key};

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
    seats::vacate(connection, vacated).await?;
    let shared: Vec<&Key> = seats.iter().filter(|seat| !seat.name.is_empty()).map(|seat| &seat.key).collect();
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
    Ok(seats::take(connection, seats).await?.len() == seats.len())
}

pub async fn analyse(pool: &PgPool) -> Result<()> {
    sqlx::query!("ANALYZE (SKIP_LOCKED) links, addresses, link_totals").execute(pool).await?;
    Ok(())
}
