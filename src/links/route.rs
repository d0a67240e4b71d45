//! What a visit gets: one pure function of the link, the request and the time.

use std::{borrow::Cow, hash::Hasher};

use chrono::{DateTime, Utc};
use siphasher::sip::SipHasher13;

use super::{Behaviour, Card, Link, Status, forward, rules, status::HoldKind};
use crate::{
    db::{LinkId, WorkspaceId},
    visitors::{Agent, Traits, Visitor},
};

/// The longest that a browser may remember a permanent redirect.
const MOST_CACHED_SECONDS: i64 = 86_400;
static PLAIN: Behaviour = Behaviour::PLAIN;

/// The part of a link that a visit needs, kept small because the cache holds it.
#[derive(Debug)]
pub struct Route {
    pub link: LinkId,
    pub workspace: WorkspaceId,
    pub(super) url: Box<str>,
    pub(super) enabled: bool,
    pub(super) deleted: bool,
    pub(super) hold: Option<HoldKind>,
    pub(super) starts_at: Option<DateTime<Utc>>,
    pub(super) expires_at: Option<DateTime<Utc>>,
    /// None without a click limit.
    pub(super) has_uses_left: Option<bool>,
    pub(super) password_hash: Option<Box<str>>,
    pub(super) behaviour: Option<Box<Behaviour>>,
}

#[derive(Default)]
pub struct Visit<'a> {
    /// The path after the code, as it was sent.
    pub rest: &'a str,
    pub query: &'a str,
    /// Needed only if [`Route::looks_at_visitor`].
    pub visitor: Traits<'a>,
    /// A prefetch, or not a GET, and so not a person who follows the link.
    pub passive: bool,
    /// The visitor pressed the button, after the right password if there is one.
    pub confirmed: bool,
}

#[derive(Debug, PartialEq)]
pub enum Outcome<'a> {
    Redirect(Redirect<'a>),
    Card(&'a Card),
    AskForPassword,
    AskToContinue,
    /// The link is flagged. Its page asks for the password too, if there is one.
    Warn {
        has_password: bool,
    },
    NotYet(DateTime<Utc>),
    Gone(Status),
}

#[derive(Debug, PartialEq)]
pub struct Redirect<'a> {
    pub location: Cow<'a, str>,
    /// The destination of the rule, variant or fallback that was served in place of the link's own.
    pub alternative: Option<&'a str>,
    pub status: u16,
    /// For how many seconds the answer may be cached.
    pub max_age: Option<i64>,
    /// It may be sent only if [`super::spend`] succeeds.
    pub spends: bool,
}

impl Route {
    pub fn behaviour(&self) -> &Behaviour {
        self.behaviour.as_deref().unwrap_or(&PLAIN)
    }

    pub fn looks_at_visitor(&self) -> bool {
        self.has_uses_left.is_some() || self.behaviour().varies() || self.behaviour().card.is_some()
    }

    /// Finding a country costs more than all the rest of a decision.
    pub fn needs_country(&self, agent: Agent) -> bool {
        self.behaviour().rules.iter().any(|rule| rule.when.turn_on_country(agent))
    }

    pub fn status(&self, now: DateTime<Utc>) -> Status {
        if self.deleted {
            Status::Deleted
        } else if self.hold == Some(HoldKind::TakenDown) {
            Status::TakenDown
        } else if !self.enabled {
            Status::Disabled
        } else if self.expires_at.is_some_and(|expiry| expiry <= now) {
            Status::Expired
        } else if self.has_uses_left == Some(false) {
            Status::UsedUp
        } else if self.starts_at.is_some_and(|start| now < start) {
            Status::Scheduled
        } else {
            Status::Active
        }
    }

    pub fn decide(&self, visit: &Visit<'_>, now: DateTime<Utc>) -> Outcome<'_> {
        let (behaviour, kind) = (self.behaviour(), visit.visitor.agent.visitor);
        match self.status(now) {
            Status::Active => {}
            Status::Scheduled => return Outcome::NotYet(self.starts_at.unwrap_or(now)),
            status => return self.ended(status, visit),
        }
        if !visit.confirmed {
            if self.hold.is_some() {
                return Outcome::Warn { has_password: self.password_hash.is_some() };
            } else if let Some(card) = behaviour.card.as_ref().filter(|_| kind == Visitor::Preview) {
                return Outcome::Card(card);
            } else if self.password_hash.is_some() {
                return Outcome::AskForPassword;
            } else if self.has_uses_left.is_some() && (visit.passive || kind != Visitor::Person) {
                return Outcome::AskToContinue;
            }
        }
        let alternative = self.alternative(visit, now);
        let location = forward::path(alternative.unwrap_or(&self.url), visit.rest);
        let is_cacheable =
            matches!(behaviour.redirect_status, 301 | 308) && !visit.confirmed && !self.looks_at_visitor();
        let seconds_left = self.expires_at.map_or(i64::MAX, |expiry| (expiry - now).num_seconds());
        Outcome::Redirect(Redirect {
            location: forward::query(location, visit.query, behaviour.forward_query),
            alternative,
            // 303, so that the form is never posted on to the destination.
            status: if visit.confirmed { 303 } else { behaviour.redirect_status },
            max_age: is_cacheable.then_some(seconds_left.min(MOST_CACHED_SECONDS)),
            spends: self.has_uses_left.is_some(),
        })
    }

    /// For how many of `most_seconds` a shared cache may give this link's redirect to everybody.
    pub fn shareable_for(&self, most_seconds: i64, now: DateTime<Utc>) -> Option<i64> {
        let seconds = self.expires_at.map_or(most_seconds, |expiry| (expiry - now).num_seconds().min(most_seconds));
        (seconds > 0 && self.password_hash.is_none() && !self.looks_at_visitor()).then_some(seconds)
    }

    /// What a visit gets once the link has ended.
    pub fn ended(&self, status: Status, visit: &Visit<'_>) -> Outcome<'_> {
        match (status, self.behaviour().expired_url.as_deref()) {
            // Or letting it expire would be a way around the warning.
            (Status::Expired | Status::UsedUp, Some(_)) if self.hold.is_some() && !visit.confirmed => {
                Outcome::Warn { has_password: false }
            }
            (Status::Expired | Status::UsedUp, Some(fallback)) => Outcome::Redirect(Redirect {
                location: fallback.into(),
                alternative: Some(fallback),
                status: if visit.confirmed { 303 } else { 302 },
                max_age: None,
                spends: false,
            }),
            _ => Outcome::Gone(status),
        }
    }

    pub fn starts_at(&self) -> Option<DateTime<Utc>> {
        self.starts_at
    }

    /// Where a preview may say that an active link leads: nowhere, if it has a password or a limit.
    pub fn public_destinations(&self, now: DateTime<Utc>) -> Vec<&str> {
        if self.password_hash.is_some() || self.has_uses_left.is_some() {
            return Vec::new();
        }
        let Behaviour { rules, split, .. } = self.behaviour();
        let mut urls = Vec::new();
        // Only what a plain visit could reach now, since dates and parameters may be guarding a secret.
        for rule in rules.iter().filter(|rule| rule.when.query.is_empty() && rule.when.is_in_force(now)) {
            urls.push(rule.url.as_str());
            if rule.when.takes_any_visitor() {
                return urls;
            }
        }
        urls.extend(split.is_empty().then_some(&*self.url).into_iter().chain(split.iter().map(|arm| &*arm.url)));
        urls
    }

    fn alternative(&self, visit: &Visit<'_>, now: DateTime<Utc>) -> Option<&str> {
        let Behaviour { rules, split, .. } = self.behaviour.as_deref()?;
        if let Some(rule) = rules.iter().find(|rule| rule.when.hold(&visit.visitor, visit.query, now)) {
            return Some(&rule.url);
        }
        // Keyed by the link, so that nobody lands in the first variant of every test.
        let mut draw = SipHasher13::new_with_keys(self.link.0.cast_unsigned(), 0);
        draw.write_u64(visit.visitor.fingerprint);
        rules::variant(split, draw.finish()).map(|variant| variant.url.as_str())
    }
}

impl From<&Link> for Route {
    fn from(link: &Link) -> Self {
        let settings = &link.settings;
        Self {
            link: link.id,
            workspace: link.workspace,
            url: settings.url.as_str().into(),
            enabled: settings.enabled,
            deleted: link.deleted_at.is_some(),
            hold: link.hold.as_ref().map(|hold| hold.kind),
            starts_at: settings.starts_at,
            expires_at: settings.expires_at,
            has_uses_left: settings.max_clicks.map(|limit| link.uses < limit),
            password_hash: settings.password_hash.as_deref().map(Box::from),
            behaviour: (settings.behaviour != PLAIN).then(|| Box::new(settings.behaviour.clone())),
        }
    }
}

impl Link {
    pub fn status(&self, now: DateTime<Utc>) -> Status {
        Route::from(self).status(now)
    }
}
