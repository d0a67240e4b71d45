//! A link as its owner sees it.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Route, Settings, code::fold, hold::Hold, readable};
use crate::db::{DomainId, LinkId, WorkspaceId};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Link {
    pub id: LinkId,
    pub workspace: WorkspaceId,
    pub domain: DomainId,
    pub code: String,
    pub settings: Settings,
    pub created_at: DateTime<Utc>,
    pub deleted_at: Option<DateTime<Utc>>,
    pub hold: Option<Hold>,
    /// Rises with every change.
    pub version: i32,
    /// Visits let through against `max_clicks`.
    pub uses: i64,
    pub clicks: i64,
    pub bots: i64,
    pub last_click_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Active,
    Scheduled,
    Expired,
    UsedUp,
    Disabled,
    TakenDown,
    Deleted,
}

impl Link {
    pub fn status(&self, now: DateTime<Utc>) -> Status {
        Route::from(self).status(now)
    }

    /// What a search looks through. Each word follows a space, so that short terms can match its start.
    pub(super) fn search_text(&self) -> String {
        let Settings { url, title, tags, .. } = &self.settings;
        let url = if url.contains('%') || url.contains("xn--") { &readable(url) } else { url };
        let place = url.split_once("://").map_or(url.as_str(), |(_, place)| place);
        let place = &place[..place.floor_char_boundary(1000)];
        fold(&format!(" {} {} {} {place}", self.code, title.as_deref().unwrap_or_default(), tags.join(" ")))
    }
}
