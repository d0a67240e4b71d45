//! A link's statistics are private until they are shared through an unguessable token.

use crate::{
    accounts::{Actor, Role},
    db::{LinkId, UserId},
    error::{Error, Result},
    links::{self, Catalog, Link},
    text,
};

/// The page that a token opens.
pub fn url(catalog: &Catalog, token: &str) -> String {
    format!("{}app/shared/{token}", catalog.domains.public_url())
}

/// Returns the link's token, which is new if it had none.
pub async fn share(catalog: &Catalog, actor: &Actor, link: &Link) -> Result<String> {
    actor.must_edit()?;
    let query = sqlx::query_scalar!(
        "INSERT INTO shared_stats (link_id, token) VALUES ($1, $2)
         ON CONFLICT (link_id) DO UPDATE SET token = shared_stats.token RETURNING token",
        link.id.0,
        text::random(32),
    );
    Ok(query.fetch_one(catalog.db.pool()).await?)
}

pub async fn revoke(catalog: &Catalog, actor: &Actor, link: &Link) -> Result<()> {
    actor.must_edit()?;
    sqlx::query!("DELETE FROM shared_stats WHERE link_id = $1", link.id.0).execute(catalog.db.pool()).await?;
    Ok(())
}

pub async fn token(catalog: &Catalog, link: &Link) -> Result<Option<String>> {
    let query = sqlx::query_scalar!("SELECT token FROM shared_stats WHERE link_id = $1", link.id.0);
    Ok(query.fetch_optional(catalog.db.pool()).await?)
}

/// The link that a token shares. Its destinations must not be shown.
pub async fn open(catalog: &Catalog, token: &str) -> Result<Link> {
    let query = sqlx::query!(
        "SELECT id, workspace_id FROM shared_stats JOIN links ON id = link_id WHERE token = $1 AND deleted_at IS NULL",
        token,
    );
    let row = query.fetch_optional(catalog.db.pool()).await?.ok_or_else(|| Error::not_found("shared page"))?;
    let guest = Actor { user: UserId(0), workspace: row.workspace_id.into(), role: Role::Viewer, is_admin: false };
    links::find_by_id(catalog, &guest, LinkId(row.id)).await
}
