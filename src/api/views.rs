//! A link as the API shows it.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use crate::links::{Card, Catalog, Link, Rule, Status, Variant, hold::Hold};

#[derive(Serialize, ToSchema)]
#[schema(as = Link)]
pub struct LinkView {
    code: String,
    domain: String,
    pub short_url: String,
    url: String,
    title: Option<String>,
    tags: Vec<String>,
    status: Status,
    /// Why the link was flagged or taken down. Editing does not lift it.
    hold: Option<Hold>,
    /// By people. It trails visits by a few seconds.
    clicks: i64,
    bots: i64,
    last_click_at: Option<DateTime<Utc>>,
    created_at: DateTime<Utc>,
    enabled: bool,
    starts_at: Option<DateTime<Utc>>,
    expires_at: Option<DateTime<Utc>>,
    expired_url: Option<String>,
    max_clicks: Option<i64>,
    /// Visits counted against `max_clicks`. It starts from `clicks` when a limit is added, and is exact from then on.
    uses: i64,
    has_password: bool,
    forward_query: Option<bool>,
    forward_path: bool,
    rules: Vec<Rule>,
    split: Vec<Variant>,
    card: Option<Card>,
    redirect_status: u16,
    /// Rises with every change.
    version: i32,
}

impl LinkView {
    pub fn new(catalog: &Catalog, link: Link) -> Self {
        let (short_url, status) = (catalog.short_url(&link), link.status(Utc::now()));
        let (settings, behaviour) = (&link.settings, &link.settings.behaviour);
        Self {
            domain: catalog.domains.name(link.domain),
            short_url,
            status,
            clicks: link.clicks,
            bots: link.bots,
            last_click_at: link.last_click_at,
            created_at: link.created_at,
            version: link.version,
            uses: link.uses,
            enabled: settings.enabled,
            starts_at: settings.starts_at,
            expires_at: settings.expires_at,
            max_clicks: settings.max_clicks,
            has_password: settings.password_hash.is_some(),
            forward_query: behaviour.forward_query,
            forward_path: behaviour.forward_path,
            redirect_status: behaviour.redirect_status,
            hold: link.hold,
            code: link.code,
            url: link.settings.url,
            title: link.settings.title,
            tags: link.settings.tags,
            expired_url: link.settings.behaviour.expired_url,
            rules: link.settings.behaviour.rules,
            split: link.settings.behaviour.split,
            card: link.settings.behaviour.card,
        }
    }
}
