//! The UTM parameters of a destination, edited without touching the rest of it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use url::form_urlencoded;
use utoipa::ToSchema;

use super::forward::{Parts, pairs};

/// `utm_*` parameters. One that is absent stays as it is, and an empty one is removed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Campaign {
    pub source: Option<String>,
    pub medium: Option<String>,
    pub campaign: Option<String>,
    pub term: Option<String>,
    pub content: Option<String>,
}

impl Campaign {
    pub fn of(url: &str) -> Self {
        let get = |name| value_in(Parts::of(url).query, name).map(Cow::into_owned);
        Self {
            source: get("utm_source"),
            medium: get("utm_medium"),
            campaign: get("utm_campaign"),
            term: get("utm_term"),
            content: get("utm_content"),
        }
    }

    pub fn parameters(&self) -> [(&'static str, Option<&str>); 5] {
        [
            ("utm_source", self.source.as_deref()),
            ("utm_medium", self.medium.as_deref()),
            ("utm_campaign", self.campaign.as_deref()),
            ("utm_term", self.term.as_deref()),
            ("utm_content", self.content.as_deref()),
        ]
    }

    pub fn applied_to(&self, url: &str) -> String {
        let parts = Parts::of(url);
        let changed: Vec<(&str, &str)> = (self.parameters().into_iter())
            .filter_map(|(name, value)| Some((name, value?.trim())))
            .filter(|(name, value)| value_in(parts.query, name).unwrap_or_default() != *value)
            .collect();
        if changed.is_empty() {
            return url.to_owned();
        }
        let is_changed = |name: &str| changed.iter().any(|(changed, _)| *changed == name);
        let kept = pairs(parts.query).filter(|(name, _)| !is_changed(name)).map(|(_, pair)| Cow::from(pair));
        let added = changed.iter().filter(|(_, value)| !value.is_empty());
        let added = added.map(|(name, value)| {
            form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish().into()
        });
        parts.with_pairs(&kept.chain(added).collect::<Vec<_>>())
    }
}

fn value_in<'a>(query: &'a str, name: &str) -> Option<Cow<'a, str>> {
    form_urlencoded::parse(query.as_bytes()).find(|(other, _)| other == name).map(|(_, value)| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_parameters_change() {
        let url = "https://e.com/a%20b?flag&sig=a%2fb&utm_source=old&utm_medium=e%2Dmail&utm_term=x#part";
        let campaign = Campaign { source: Some("a&b".into()), term: Some(String::new()), ..Campaign::of(url) };
        assert_eq!(
            campaign.applied_to(url),
            "https://e.com/a%20b?flag&sig=a%2fb&utm_medium=e%2Dmail&utm_source=a%26b#part"
        );
        assert_eq!(Campaign::of(url).applied_to(url), url);
    }
}
