//! Counting links against quotas.

use foldhash::HashMap;
use sqlx::PgConnection;

use crate::{db::WorkspaceId, error::Result};

/// Locks and returns those that have a quota.
pub async fn lock(connection: &mut PgConnection, workspaces: &[WorkspaceId]) -> Result<Vec<i64>> {
    let query = sqlx::query_scalar!(
        "SELECT id FROM workspaces WHERE id = ANY ($1) AND link_quota IS NOT NULL ORDER BY id FOR NO KEY UPDATE",
        workspaces as _,
    );
    Ok(query.fetch_all(connection).await?)
}

/// A statement apart from the lock, so that it sees the links of whoever held that before.
pub async fn room(connection: &mut PgConnection, workspaces: &[i64]) -> Result<HashMap<WorkspaceId, i64>> {
    let query = sqlx::query!(
        r#"SELECT id, link_quota - (
               SELECT count(*) FROM (SELECT FROM links WHERE workspace_id = w.id AND deleted_at IS NULL LIMIT link_quota) l
           ) AS "room!" FROM workspaces w WHERE id = ANY ($1)"#,
        workspaces,
    );
    Ok(query.fetch_all(connection).await?.into_iter().map(|row| (row.id.into(), row.room)).collect())
}
