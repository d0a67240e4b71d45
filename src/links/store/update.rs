//! Changing one link.

use sqlx::PgConnection;

use super::{behaviour, read};
use crate::{
    db::{LinkId, WorkspaceId},
    error::Result,
    links::Link,
};

pub async fn lock(connection: &mut PgConnection, workspace: WorkspaceId, id: LinkId) -> Result<Option<Link>> {
    let query = sqlx::query!("SELECT id FROM links WHERE id = $1 AND workspace_id = $2 FOR UPDATE", id.0, workspace.0);
    match query.fetch_optional(&mut *connection).await? {
        Some(_) => Ok(read::by_ids(connection, &[id]).await?.pop()),
        None => Ok(None),
    }
}

pub async fn save(connection: &mut PgConnection, link: &Link) -> Result<()> {
    let settings = &link.settings;
    let query = sqlx::query!(
        "UPDATE links SET code = $2, url = $3, title = $4, tags = $5, enabled = $6, starts_at = $7, expires_at = $8,
             max_clicks = $9, password_hash = $10, behaviour = $11, search = $12, deleted_at = $13, version = $14,
             uses = $15, is_direct = is_direct AND code = $2 AND $13::timestamptz IS NULL
         WHERE id = $1",
        link.id.0,
        link.code,
        settings.url,
        settings.title,
        &settings.tags,
        settings.enabled,
        settings.starts_at,
        settings.expires_at,
        settings.max_clicks,
        settings.password_hash,
        behaviour(link) as _,
        link.search_text(),
        link.deleted_at,
        link.version,
        link.uses,
    );
    query.execute(connection).await?;
    Ok(())
}

/// Returns how many uses are left after this one, or None if there was none to take.
pub async fn spend(connection: &mut PgConnection, id: LinkId) -> Result<Option<i64>> {
    let query = sqlx::query_scalar!(
        r#"UPDATE links SET uses = uses + 1 WHERE id = $1 AND (uses < max_clicks) IS NOT FALSE
           RETURNING coalesce(max_clicks - uses, 1) AS "left!""#,
        id.0,
    );
    Ok(query.fetch_optional(connection).await?)
}
