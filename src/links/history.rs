//! Who changed what about a link, and taking a change back.

use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{Catalog, Link, Settings, edit, store};
use crate::{
    accounts::Actor,
    db::LinkId,
    error::{Error, Result},
};

const MOST_SHOWN: i64 = 200;

/// The fields that one change touched.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Difference {
    #[schema(value_type = Object)]
    pub before: Map<String, Value>,
    #[schema(value_type = Object)]
    pub after: Map<String, Value>,
}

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

#[derive(Serialize, Deserialize)]
struct Snapshot {
    alias: String,
    deleted: bool,
    #[serde(flatten)]
    settings: Settings,
}

fn snapshot(link: &Link) -> Result<Map<String, Value>> {
    let snapshot =
        Snapshot { alias: link.code.clone(), deleted: link.deleted_at.is_some(), settings: link.settings.clone() };
    Ok(serde_json::from_value(serde_json::to_value(snapshot)?)?)
}

pub(super) fn difference(before: &Link, after: &Link) -> Result<Option<Difference>> {
    let (mut before, mut after) = (snapshot(before)?, snapshot(after)?);
    before.retain(|field, value| after.get(field) != Some(value));
    after.retain(|field, _| before.contains_key(field));
    Ok((!before.is_empty()).then_some(Difference { before, after }))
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
        let mut fields = snapshot(link)?;
        fields.extend(entry.difference.before);
        let Snapshot { alias, deleted, settings } = serde_json::from_value(fields.into())?;
        link.deleted_at = deleted.then(|| link.deleted_at.unwrap_or(Utc::now().trunc_subsecs(6)));
        (link.code, link.settings) = (alias, settings);
        Ok(())
    };
    edit::change(catalog, actor, id, apply).await
}

/// Every code that reaches the link, those from before a rename included.
pub async fn codes(catalog: &Catalog, link: &Link) -> Result<Vec<String>> {
    store::addresses::codes(catalog.db.pool(), link.id).await
}
