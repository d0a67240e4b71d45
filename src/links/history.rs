//! Who changed what about a link, and taking a change back.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Catalog, Link, difference::Difference, edit, store};
use crate::{
    accounts::Actor,
    db::LinkId,
    error::{Error, Result},
};

const MOST_SHOWN: i64 = 200;

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = HistoryEntry)]
pub struct Entry {
    /// The version that this change produced.
    pub version: i32,
    pub changed_at: DateTime<Utc>,
    /// The user's address, unless their account is gone.
    pub changed_by: Option<String>,
    #[serde(flatten)]
    pub difference: Difference,
}

/// The latest changes, newest first. A password shows only as being set or not.
pub async fn list(catalog: &Catalog, link: &Link) -> Result<Vec<Entry>> {
    let mut entries = store::history::entries(catalog.db.pool(), link.id, link.version, MOST_SHOWN).await?;
    for Difference { before, after } in entries.iter_mut().map(|entry| &mut entry.difference) {
        for side in [before, after] {
            if let Some(hash) = side.remove("password_hash") {
                side.insert("has_password".into(), hash.is_string().into());
            }
        }
    }
    Ok(entries)
}

/// Puts back the fields that one change touched. That is itself a change.
pub async fn revert(catalog: &Catalog, actor: &Actor, id: LinkId, version: i32) -> Result<Link> {
    let entry = store::history::entries(catalog.db.pool(), id, version, 1).await?.pop();
    let apply = |link: &mut Link| {
        let entry = entry.filter(|entry| entry.version == version).ok_or_else(|| Error::not_found("change"))?;
        entry.difference.undo(link)
    };
    edit::change(catalog, actor, id, None, apply).await
}

/// Every code that reaches the link, those from before a rename included.
pub async fn codes(catalog: &Catalog, link: &Link) -> Result<Vec<String>> {
    store::addresses::codes(catalog.db.pool(), link.id).await
}
