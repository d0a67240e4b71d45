//! Counting links against quotas.

use foldhash::HashMap;
use sqlx::PgConnection;

use crate::{db::WorkspaceId, error::Result};

/// Returns those that are under a quota, each with the workspace that holds it, which is locked.
pub async fn lock(connection: &mut PgConnection, workspaces: &[WorkspaceId]) -> Result<HashMap<WorkspaceId, i64>> {
    let query = sqlx::query!(
        "SELECT w.id, holder.id AS holder FROM workspaces w JOIN workspaces holder ON holder.id = coalesce(w.quota_of, w.id)
         WHERE w.id = ANY ($1) AND holder.link_quota IS NOT NULL ORDER BY holder.id FOR NO KEY UPDATE OF holder",
        workspaces as _,
    );
    Ok(query.fetch_all(connection).await?.into_iter().map(|row| (row.id.into(), row.holder)).collect())
}

/// A statement apart from the lock, so that it sees the links of whoever held that before.
pub async fn room(connection: &mut PgConnection, holders: &[i64]) -> Result<HashMap<i64, i64>> {
    let query = sqlx::query!(
        r#"SELECT id, link_quota - (SELECT count(*) FROM (
               SELECT FROM links WHERE workspace_id = ANY (w.id || ARRAY(SELECT id FROM workspaces WHERE quota_of = w.id))
                 AND deleted_at IS NULL LIMIT link_quota
           ) l) AS "room!" FROM workspaces w WHERE id = ANY ($1)"#,
        holders,
    );
    Ok(query.fetch_all(connection).await?.into_iter().map(|row| (row.id, row.room)).collect())
}
