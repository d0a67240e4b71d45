//! The input for creating and for editing a link, shared by every interface.

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_with::rust::double_option;
use utoipa::ToSchema;

use super::{Behaviour, Campaign, Card, Rule, Settings, Variant};
use crate::{
    accounts::password,
    error::{Error, Result},
};

/// A field that is absent keeps its value, and `null` clears it. A new link needs only `url`.
#[derive(Clone, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fields {
    /// The destination, up to 8,192 bytes. `https://` is supplied if it has no scheme.
    #[serde(with = "double_option")]
    #[schema(value_type = String, example = "https://example.com/page")]
    pub url: Option<Option<String>>,
    /// A code of your choice. Changing it renames the link, and the old address keeps working.
    pub alias: Option<String>,
    #[serde(with = "double_option")]
    pub title: Option<Option<String>>,
    #[serde(with = "double_option")]
    pub tags: Option<Option<Vec<String>>>,
    #[serde(with = "double_option")]
    pub enabled: Option<Option<bool>>,
    #[serde(with = "double_option")]
    pub starts_at: Option<Option<DateTime<Utc>>>,
    #[serde(with = "double_option")]
    pub expires_at: Option<Option<DateTime<Utc>>>,
    /// How many people get through, counting the clicks so far. 1 makes a one-time link.
    #[serde(with = "double_option")]
    pub max_clicks: Option<Option<i64>>,
    /// Visitors must enter it. It is stored as a hash and never returned.
    #[serde(with = "double_option")]
    #[schema(write_only)]
    pub password: Option<Option<String>>,
    /// Where visitors go once the link has expired or is used up.
    #[serde(with = "double_option")]
    pub expired_url: Option<Option<String>>,
    /// Unless set, the visit's query is forwarded when the destination has none beyond `utm_*`.
    #[serde(with = "double_option")]
    pub forward_query: Option<Option<bool>>,
    /// Whether `/code/more` reaches the destination's `/more`.
    #[serde(with = "double_option")]
    pub forward_path: Option<Option<bool>>,
    #[serde(with = "double_option")]
    pub rules: Option<Option<Vec<Rule>>>,
    #[serde(with = "double_option")]
    pub split: Option<Option<Vec<Variant>>>,
    #[serde(with = "double_option")]
    pub card: Option<Option<Card>>,
    /// 302, or 301, 307 or 308.
    #[serde(with = "double_option")]
    pub redirect_status: Option<Option<u16>>,
    /// Edits the `utm_*` parameters of `url`.
    pub utm: Option<Campaign>,
    /// When creating: return the workspace's unrestricted link to this destination, if it has one.
    pub reuse: Option<bool>,
    /// When creating: generate a code of 22 characters, which cannot be guessed.
    pub long_code: Option<bool>,
    /// When editing: refuse with 409 unless the link is still at this version.
    pub version: Option<i32>,
}

impl Fields {
    pub fn to(url: impl Into<String>) -> Self {
        Self { url: Some(Some(url.into())), ..Self::default() }
    }

    /// Replaces the password with its hash. That is slow, so it is done before any row is locked.
    pub(super) async fn hashed(mut self) -> Result<Hashed> {
        if let Some(Some(typed)) = &mut self.password {
            // Nobody could type it into the form.
            if let Some(control) = typed.chars().find(|character| character.is_control()) {
                return Err(crate::text::control_character("password", control));
            }
            *typed = password::hash_at_least(typed, 1).await?;
        }
        Ok(Hashed(self))
    }
}

pub(super) struct Hashed(Fields);

impl Hashed {
    pub fn applied_to(self, mut settings: Settings) -> Result<Settings> {
        fn set<T>(target: &mut T, value: Option<T>) {
            if let Some(value) = value {
                *target = value;
            }
        }
        let Self(fields) = self;
        let expiry = fields.expires_at.flatten();
        if expiry != settings.expires_at && expiry.is_some_and(|expiry| expiry <= Utc::now()) {
            return Err(Error::invalid("expires_at", "The expiry is in the past."));
        }
        set(&mut settings.url, fields.url.map(Option::unwrap_or_default));
        if let Some(campaign) = fields.utm.filter(|_| !settings.url.trim().is_empty()) {
            settings.url = campaign.applied_to(settings.url.trim());
        }
        set(&mut settings.title, fields.title);
        set(&mut settings.tags, fields.tags.map(Option::unwrap_or_default));
        set(&mut settings.enabled, fields.enabled.map(|enabled| enabled.unwrap_or(true)));
        set(&mut settings.starts_at, fields.starts_at);
        set(&mut settings.expires_at, fields.expires_at);
        set(&mut settings.max_clicks, fields.max_clicks);
        set(&mut settings.password_hash, fields.password);

        let (behaviour, plain) = (&mut settings.behaviour, Behaviour::PLAIN.redirect_status);
        set(&mut behaviour.expired_url, fields.expired_url);
        set(&mut behaviour.forward_query, fields.forward_query);
        set(&mut behaviour.forward_path, fields.forward_path.map(Option::unwrap_or_default));
        set(&mut behaviour.rules, fields.rules.map(Option::unwrap_or_default));
        set(&mut behaviour.split, fields.split.map(Option::unwrap_or_default));
        set(&mut behaviour.card, fields.card);
        set(&mut behaviour.redirect_status, fields.redirect_status.map(|status| status.unwrap_or(plain)));
        Ok(settings)
    }
}
