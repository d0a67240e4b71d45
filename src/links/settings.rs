//! Everything that an owner decides about a link, and the checks that keep it consistent.

use chrono::{DateTime, Datelike, SubsecRound, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Destinations, Rule, Variant,
    rules::{MOST_RULES, MOST_VARIANTS},
    tags,
};
use crate::{
    error::{Error, Result},
    text,
};

pub const MOST_TITLE_CHARS: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub url: String,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub enabled: bool,
    pub starts_at: Option<DateTime<Utc>>,
    pub expires_at: Option<DateTime<Utc>>,
    pub max_clicks: Option<i64>,
    pub password_hash: Option<String>,
    #[serde(flatten)]
    pub behaviour: Behaviour,
}

/// The settings that most links leave alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Behaviour {
    pub expired_url: Option<String>,
    pub forward_query: Option<bool>,
    pub forward_path: bool,
    pub rules: Vec<Rule>,
    pub split: Vec<Variant>,
    pub card: Option<Card>,
    pub redirect_status: u16,
}

/// What chat apps and social networks show for the link.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Card {
    pub title: Option<String>,
    pub description: Option<String>,
    pub image_url: Option<String>,
}

impl Behaviour {
    pub const PLAIN: Self = Self {
        expired_url: None,
        forward_query: None,
        forward_path: false,
        rules: Vec::new(),
        split: Vec::new(),
        card: None,
        redirect_status: 302,
    };

    pub fn varies(&self) -> bool {
        !self.rules.is_empty() || !self.split.is_empty()
    }
}

impl Default for Behaviour {
    fn default() -> Self {
        Self::PLAIN
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            url: String::new(),
            title: None,
            tags: Vec::new(),
            enabled: true,
            starts_at: None,
            expires_at: None,
            max_clicks: None,
            password_hash: None,
            behaviour: Behaviour::PLAIN,
        }
    }
}

impl Settings {
    /// Whether everyone gets `url`, at any time.
    pub fn is_unrestricted(&self) -> bool {
        let open =
            Self { url: self.url.clone(), title: self.title.clone(), tags: self.tags.clone(), ..Self::default() };
        *self == open
    }

    /// Brings every part into its stored form, or names the one at fault.
    /// Destinations that `previous` had are let be, so that a stricter policy does not block other edits.
    pub(super) fn checked(mut self, policy: &Destinations, previous: Option<&Self>) -> Result<Self> {
        self.check_behaviour()?;
        let mut previous = previous.cloned();
        let known = previous.as_mut().map_or_default(Self::destinations);
        for (field, url) in self.destinations() {
            if !known.iter().any(|(_, known)| *known == url) {
                *url = policy.check(&field, url)?;
            }
        }
        self.title = optional_line("title", self.title, MOST_TITLE_CHARS)?;
        self.tags = tags::tidy(&self.tags)?;
        self.starts_at = instant("starts_at", self.starts_at)?;
        self.expires_at = instant("expires_at", self.expires_at)?;
        if self.starts_at.zip(self.expires_at).is_some_and(|(start, expiry)| expiry <= start) {
            return Err(Error::invalid("starts_at", "The start must come before the expiry."));
        }
        if self.max_clicks.is_some_and(|limit| limit < 1) {
            return Err(Error::invalid("max_clicks", "A click limit is at least 1."));
        }
        Ok(self)
    }

    fn check_behaviour(&mut self) -> Result<()> {
        let behaviour = &mut self.behaviour;
        if ![301, 302, 307, 308].contains(&behaviour.redirect_status) {
            return Err(Error::invalid("redirect_status", "The status is 301, 302, 307 or 308."));
        }
        if behaviour.rules.len() > MOST_RULES {
            return Err(Error::invalid("rules", format!("A link can have at most {MOST_RULES} rules.")));
        }
        for (index, rule) in behaviour.rules.iter_mut().enumerate() {
            rule.when.tidy(&format!("rules[{index}].when"))?;
        }
        if behaviour.split.len() == 1 || behaviour.split.len() > MOST_VARIANTS {
            return Err(Error::invalid("split", format!("A split has 2 to {MOST_VARIANTS} variants.")));
        }
        if let Some(index) = behaviour.split.iter().position(|variant| !(1..=1000).contains(&variant.weight)) {
            return Err(Error::invalid(&format!("split[{index}].weight"), "A weight is from 1 to 1000."));
        }
        if let Some(card) = behaviour.card.take() {
            let card = Card {
                title: optional_line("card.title", card.title, 200)?,
                description: optional_line("card.description", card.description, 500)?,
                image_url: card.image_url.filter(|url| !url.trim().is_empty()),
            };
            behaviour.card = Some(card).filter(|card| *card != Card::default());
        }
        Ok(())
    }

    /// Every URL in the settings.
    pub fn urls(mut self) -> Vec<String> {
        self.destinations().into_iter().map(|(_, url)| std::mem::take(url)).collect()
    }

    /// Every URL in the settings, after the name of its field.
    fn destinations(&mut self) -> Vec<(String, &mut String)> {
        let Behaviour { expired_url, rules, split, card, .. } = &mut self.behaviour;
        let mut all = vec![("url".to_owned(), &mut self.url)];
        all.extend(expired_url.as_mut().map(|url| ("expired_url".to_owned(), url)));
        all.extend(rules.iter_mut().enumerate().map(|(index, rule)| (format!("rules[{index}].url"), &mut rule.url)));
        all.extend(split.iter_mut().enumerate().map(|(index, arm)| (format!("split[{index}].url"), &mut arm.url)));
        all.extend(
            card.as_mut().and_then(|card| card.image_url.as_mut()).map(|url| ("card.image_url".to_owned(), url)),
        );
        all
    }
}

fn optional_line(field: &str, typed: Option<String>, max_chars: usize) -> Result<Option<String>> {
    let line = text::line(field, typed.as_deref().unwrap_or_default(), max_chars)?;
    Ok((!line.is_empty()).then(|| line.to_owned()))
}

/// As precise as PostgreSQL stores it.
fn instant(field: &str, time: Option<DateTime<Utc>>) -> Result<Option<DateTime<Utc>>> {
    if time.is_some_and(|time| !(1970..=9998).contains(&time.year())) {
        return Err(Error::invalid(field, "The year must be from 1970 to 9998."));
    }
    Ok(time.map(|time| time.trunc_subsecs(6)))
}
