//! A link's statistics are private until they are shared through an unguessable token.

use super::store;
use crate::{
    accounts::{Actor, Role},
    db::UserId,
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
    store::share(catalog.db.pool(), link.id, &text::random(32)).await
}

pub async fn revoke(catalog: &Catalog, actor: &Actor, link: &Link) -> Result<()> {
    actor.must_edit()?;
    store::revoke(catalog.db.pool(), link.id).await
}

pub async fn token(catalog: &Catalog, link: &Link) -> Result<Option<String>> {
    store::token(catalog.db.pool(), link.id).await
}

/// The link that a token shares. Its destinations must not be shown.
pub async fn open(catalog: &Catalog, token: &str) -> Result<Link> {
    let found = store::link_with(catalog.db.pool(), token).await?;
    let (workspace, link) = found.ok_or_else(|| Error::not_found("shared page"))?;
    let guest = Actor { user: UserId(0), workspace, role: Role::Viewer, is_admin: false };
    links::find_by_id(catalog, &guest, link).await
}
