//! What one change did to a link, in a form that can be stored and undone.

use chrono::{SubsecRound, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::{Link, Settings};
use crate::error::Result;

/// The fields that one change touched.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Difference {
    #[schema(value_type = Object)]
    pub before: Map<String, Value>,
    #[schema(value_type = Object)]
    pub after: Map<String, Value>,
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

impl Difference {
    pub(super) fn between(before: &Link, after: &Link) -> Result<Option<Self>> {
        let (mut before, mut after) = (snapshot(before)?, snapshot(after)?);
        before.retain(|field, value| after.get(field) != Some(value));
        after.retain(|field, _| before.contains_key(field));
        Ok((!before.is_empty()).then_some(Self { before, after }))
    }

    pub(super) fn undo(self, link: &mut Link) -> Result<()> {
        let mut fields = snapshot(link)?;
        fields.extend(self.before);
        let Snapshot { alias, deleted, settings } = serde_json::from_value(fields.into())?;
        link.deleted_at = deleted.then(|| link.deleted_at.unwrap_or(Utc::now().trunc_subsecs(6)));
        (link.code, link.settings) = (alias, settings);
        Ok(())
    }
}
