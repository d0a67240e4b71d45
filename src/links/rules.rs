//! Rules and splits, which send some visitors to another destination.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    error::{Error, Result},
    text,
    visitors::{Agent, Device, System, Traits},
};

pub const MOST_RULES: usize = 50;
pub const MOST_VARIANTS: usize = 20;
const MOST_VALUES: usize = 250;

/// The first rule whose conditions all hold decides the destination.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub when: Conditions,
    pub url: String,
}

/// A list holds when the visitor matches any of its values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Conditions {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub device: Vec<Device>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub os: Vec<System>,
    /// ISO 3166 codes, such as `DE`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub country: Vec<String>,
    /// The visitor's first language. `pt` also matches `pt-BR`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub language: Vec<String>,
    /// Parameters of the visit, each with its value, or with `""` for any value.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub query: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<DateTime<Utc>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<DateTime<Utc>>,
}

/// One arm of an A/B split, which shares out the visitors that no rule took.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    pub url: String,
    #[schema(minimum = 1, maximum = 1000)]
    pub weight: u16,
}

fn any<T>(values: &[T], matches: impl FnMut(&T) -> bool) -> bool {
    values.is_empty() || values.iter().any(matches)
}

impl Conditions {
    pub fn hold(&self, visitor: &Traits<'_>, query: &str, now: DateTime<Utc>) -> bool {
        let speaks = |language: &String| {
            let split = visitor.language.split_at_checked(language.len());
            split.is_some_and(|(head, tail)| {
                head.eq_ignore_ascii_case(language) && (tail.is_empty() || tail.starts_with('-'))
            })
        };
        let has = |(name, wanted): (&String, &String)| {
            url::form_urlencoded::parse(query.as_bytes())
                .any(|(other, value)| other == *name && (wanted.is_empty() || value == *wanted))
        };
        self.take(visitor.agent)
            && any(&self.country, |country| country == visitor.country)
            && any(&self.language, speaks)
            && self.query.iter().all(has)
            && self.is_in_force(now)
    }

    pub(super) fn turn_on_country(&self, agent: Agent) -> bool {
        !self.country.is_empty() && self.take(agent)
    }

    fn take(&self, agent: Agent) -> bool {
        any(&self.device, |device| *device == agent.device) && any(&self.os, |system| *system == agent.system)
    }

    pub(super) fn is_in_force(&self, now: DateTime<Utc>) -> bool {
        self.from.is_none_or(|from| from <= now) && self.until.is_none_or(|until| now < until)
    }

    pub(super) fn takes_any_visitor(&self) -> bool {
        self.device.is_empty() && self.os.is_empty() && self.country.is_empty() && self.language.is_empty()
    }

    /// Brings codes into their standard case, and refuses what could never match.
    pub(super) fn tidy(&mut self, field: &str) -> Result<()> {
        let refuse = |part: &str, reason: String| Err(Error::invalid(&format!("{field}{part}"), reason));
        if *self == Self::default() {
            return refuse("", "A rule needs at least one condition.".into());
        }
        if self.device.len() + self.os.len() + self.country.len() + self.language.len() + self.query.len() > MOST_VALUES
        {
            return refuse("", format!("A rule can list at most {MOST_VALUES} values."));
        }
        for country in &mut self.country {
            *country = text::line(&format!("{field}.country"), country, 40)?.to_ascii_uppercase();
            if country_emoji::code_to_name(country).is_none() {
                return refuse(".country", format!("“{country}” is not a two-letter country code, such as DE or GB."));
            }
        }
        for language in &mut self.language {
            *language = text::line(&format!("{field}.language"), language, 35)?.to_ascii_lowercase().replace('_', "-");
            let is_subtag = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
            if !language.split('-').all(is_subtag) || !(2..=3).contains(&language.find('-').unwrap_or(language.len())) {
                return refuse(".language", format!("“{language}” is not a language code, such as de or pt-BR."));
            }
        }
        for (name, value) in &self.query {
            let field = format!("{field}.query");
            if text::line(&field, name, 200)? != name || name.is_empty() || text::line(&field, value, 200)? != value {
                return refuse(".query", "A parameter needs a name, and no space around its name or value.".into());
            }
        }
        if self.from.zip(self.until).is_some_and(|(from, until)| until <= from) {
            return refuse(".until", "This rule ends before it begins.".into());
        }
        Ok(())
    }
}

/// The same `draw` always gets the same variant.
pub fn variant(split: &[Variant], draw: u64) -> Option<&Variant> {
    let total: u64 = split.iter().map(|variant| u64::from(variant.weight)).sum();
    // Scaled, not taken modulo, so that a small change of weights moves few visitors.
    let point = ((draw >> 32) * total) >> 32;
    let mut reached = 0;
    split.iter().find(|variant| {
        reached += u64::from(variant.weight);
        point < reached
    })
}
