//! A link as its owner sees it.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Settings, code::fold, readable, status::Hold};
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Created {
    pub link: Link,
    /// False if `reuse` found the link.
    pub is_new: bool,
}

impl Link {
    /// It gets its id when it is stored.
    pub(super) fn new(
        workspace: WorkspaceId,
        domain: DomainId,
        code: String,
        settings: Settings,
        created_at: DateTime<Utc>,
    ) -> Self {
        Self {
            id: LinkId(0),
            workspace,
            domain,
            code,
            settings,
            created_at,
            deleted_at: None,
            hold: None,
            version: 1,
            uses: 0,
            clicks: 0,
            bots: 0,
            last_click_at: None,
        }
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
