//! Reads from a request what the link's rules and the click's record need.

use axum::http::{HeaderMap, HeaderName, Method, header, request::Parts};
use chrono::{DateTime, Utc};

use crate::{
    clicks::Hit,
    http::{self, App, Client},
    links::{Found, Route, Visit},
    visitors::{self, Agent, Traits, Visitor},
};

pub struct Arrival<'a> {
    app: &'a App,
    parts: &'a Parts,
    client: Client,
    /// Set when the visitor has pressed the button, to the referrer that first brought them.
    confirmed_from: Option<&'a str>,
    is_passive: bool,
    pub now: DateTime<Utc>,
}

impl<'a> Arrival<'a> {
    pub fn new(app: &'a App, parts: &'a Parts, client: Client, confirmed_from: Option<&'a str>) -> Self {
        let is_passive = confirmed_from.is_none()
            && (matches!(parts.method, Method::HEAD | Method::OPTIONS) || is_ahead_of_a_click(&parts.headers));
        Self { app, parts, client, confirmed_from, is_passive, now: Utc::now() }
    }

    pub fn visit(&self, found: &Found<'a>) -> Visit<'a> {
        Visit {
            rest: found.rest,
            query: self.query(),
            visitor: if found.route().looks_at_visitor() { self.traits(found.route()) } else { Traits::default() },
            passive: self.is_passive || self.parts.method != Method::GET,
            confirmed: self.confirmed_from.is_some(),
        }
    }

    pub fn is_by_program(&self) -> bool {
        Agent::of(self.header(header::USER_AGENT)).visitor != Visitor::Person
    }

    pub fn referrer(&self) -> &'a str {
        self.confirmed_from.unwrap_or_else(|| self.header(header::REFERER))
    }

    /// HEAD requests and prefetches are not counted.
    pub fn record(&self, route: &Route, alternative: Option<&str>) {
        if self.is_passive {
            return;
        }
        self.app.clicks.push(Hit {
            workspace: route.workspace,
            link: route.link,
            at: self.now.timestamp_micros(),
            client: self.client.0,
            confirmed: self.confirmed_from.is_some(),
            user_agent: self.header(header::USER_AGENT),
            referrer: self.referrer(),
            accept_language: self.header(header::ACCEPT_LANGUAGE),
            query: self.query(),
            alternative: alternative.unwrap_or_default(),
        });
    }

    /// As far as the route asks for them.
    fn traits(&self, route: &Route) -> Traits<'a> {
        let user_agent = self.header(header::USER_AGENT);
        let (agent, is_split) = (Agent::of(user_agent), !route.behaviour().split.is_empty());
        Traits {
            agent,
            country: if route.needs_country(agent) { self.app.locator.place(self.client.0).country } else { "" },
            language: visitors::language(self.header(header::ACCEPT_LANGUAGE)),
            fingerprint: if is_split { visitors::fingerprint(&[0; 16], self.client.0, user_agent) } else { 0 },
        }
    }

    fn query(&self) -> &'a str {
        self.parts.uri.query().unwrap_or_default()
    }

    fn header(&self, name: HeaderName) -> &'a str {
        http::header(&self.parts.headers, name)
    }
}

/// One walk over the headers costs less than hashing four names.
fn is_ahead_of_a_click(headers: &HeaderMap) -> bool {
    headers.iter().any(|(name, value)| {
        matches!(name.as_str(), "sec-purpose" | "purpose" | "x-purpose" | "x-moz")
            && [&b"prefetch"[..], b"preview"].iter().any(|purpose| value.as_bytes().starts_with(purpose))
    })
}
