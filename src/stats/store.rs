//! The tokens of shared statistics.

use sqlx::PgPool;

use crate::{
    db::{LinkId, WorkspaceId},
    error::Result,
};

/// Returns the link's token, which is `offer` if it had none.
pub async fn share(pool: &PgPool, link: LinkId, offer: &str) -> Result<String> {
    let query = sqlx::query_scalar!(
        "INSERT INTO shared_stats (link_id, token) VALUES ($1, $2)
         ON CONFLICT (link_id) DO UPDATE SET token = shared_stats.token RETURNING token",
        link.0,
        offer,
    );
    Ok(query.fetch_one(pool).await?)
}

pub async fn revoke(pool: &PgPool, link: LinkId) -> Result<()> {
    sqlx::query!("DELETE FROM shared_stats WHERE link_id = $1", link.0).execute(pool).await?;
    Ok(())
}

pub async fn token(pool: &PgPool, link: LinkId) -> Result<Option<String>> {
    Ok(sqlx::query_scalar!("SELECT token FROM shared_stats WHERE link_id = $1", link.0).fetch_optional(pool).await?)
}

pub async fn link_with(pool: &PgPool, token: &str) -> Result<Option<(WorkspaceId, LinkId)>> {
    let query = sqlx::query!(
        "SELECT id, workspace_id FROM shared_stats JOIN links ON id = link_id WHERE token = $1 AND deleted_at IS NULL",
        token,
    );
    Ok(query.fetch_optional(pool).await?.map(|row| (row.workspace_id.into(), row.id.into())))
}
