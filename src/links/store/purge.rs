//! Erasing links.

use chrono::{DateTime, Utc};
use sqlx::PgConnection;

use crate::{
    db::{LinkId, WorkspaceId},
    error::Result,
};

pub async fn lock_ended(connection: &mut PgConnection, cutoff: DateTime<Utc>, limit: i64) -> Result<Vec<LinkId>> {
    // A link with a fallback is still at work after it has expired.
    let query = sqlx::query_scalar!(
        r#"SELECT id AS "id: LinkId" FROM links
           WHERE deleted_at < $1 OR (expires_at < $1 AND deleted_at IS NULL AND behaviour ->> 'expired_url' IS NULL)
           LIMIT $2 FOR UPDATE SKIP LOCKED"#,
        cutoff,
        limit,
    );
    Ok(query.fetch_all(connection).await?)
}

pub async fn lock_in_workspace(
    connection: &mut PgConnection,
    workspace: WorkspaceId,
    limit: i64,
) -> Result<Vec<LinkId>> {
    let query = sqlx::query_scalar!(
        r#"SELECT id AS "id: LinkId" FROM links WHERE workspace_id = $1 LIMIT $2 FOR UPDATE"#,
        workspace.0,
        limit,
    );
    Ok(query.fetch_all(connection).await?)
}

pub async fn erase(connection: &mut PgConnection, ids: &[LinkId]) -> Result<()> {
    let query = sqlx::query!(
        "WITH history AS (DELETE FROM link_history WHERE link_id = ANY ($1)),
              imported AS (DELETE FROM imported_clicks WHERE link_id = ANY ($1)),
              totals AS (DELETE FROM link_totals WHERE link_id = ANY ($1))
         DELETE FROM links WHERE id = ANY ($1)",
        ids as _,
    );
    query.execute(connection).await?;
    Ok(())
}

pub async fn free_addresses(connection: &mut PgConnection, ids: &[LinkId]) -> Result<()> {
    let query = sqlx::query!("DELETE FROM addresses WHERE link_id = ANY ($1) RETURNING key", ids as _);
    let keys: Vec<String> = query.fetch_all(&mut *connection).await?.into_iter().map(|row| row.key).collect();
    // An imported code that shared a key takes its first seat, which keeps new aliases off it.
    let query = sqlx::query!(
        "UPDATE addresses SET seat = '' WHERE seat <> '' AND (key, domain_id, seat) IN (
             SELECT key, domain_id, min(seat) FROM addresses WHERE key = ANY ($1) GROUP BY key, domain_id
         )",
        &keys,
    );
    query.execute(connection).await?;
    Ok(())
}
