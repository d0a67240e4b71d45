//! Links: their codes, destinations and settings, and what a visit to one gets.

mod admission;
pub mod blocklist;
pub mod browse;
mod campaign;
pub mod code;
mod create;
mod destination;
mod difference;
mod domain_redirects;
mod draft;
mod edit;
pub mod export;
mod fields;
mod forward;
pub mod history;
pub mod hold;
mod idempotency;
pub mod import;
mod link;
mod list;
mod lookup;
pub mod purge;
mod quota;
mod route;
mod rules;
mod settings;
mod status;
mod store;
pub mod tags;

use std::sync::Arc;

use chrono::TimeDelta;

pub use self::{
    admission::{check_password, spend},
    campaign::Campaign,
    create::{MOST_AT_ONCE, check_alias, create, create_many},
    destination::{Destinations, looks_like_address, readable},
    domain_redirects::{domain_redirect, set_domain_redirects},
    edit::{delete, edit, edit_tags, expire_now, restore},
    fields::Fields,
    forward::forwards_query,
    idempotency::Idempotency,
    link::{Created, Link},
    list::{Listing, Page, Sort, find, find_by_id, find_many, list},
    lookup::{Found, Lookup},
    route::{Outcome, Redirect, Route, Visit},
    rules::{Conditions, Rule, Variant},
    settings::{Behaviour, Card, MOST_TITLE_CHARS, Settings},
    status::Status,
    store::read::{Name, names_of},
};
use crate::{
    accounts::Domains,
    config::Config,
    db::{Batcher, Db, DomainId},
    error::Result,
};

/// What the use cases of links work with.
#[derive(Clone)]
pub struct Catalog {
    pub db: Db,
    pub domains: Arc<Domains>,
    pub destinations: Arc<Destinations>,
    default_lifetime: Option<TimeDelta>,
    creates: Arc<Batcher<draft::Draft, Result<Created>>>,
}

impl Catalog {
    pub fn new(db: Db, domains: Arc<Domains>, config: &Config) -> Self {
        Self {
            destinations: Arc::new(Destinations::new(domains.clone(), config.extra_schemes.clone())),
            default_lifetime: config.default_lifetime.and_then(|lifetime| TimeDelta::from_std(lifetime).ok()),
            creates: Arc::new(Batcher::spawn(draft::GroupCommit(db.clone()))),
            db,
            domains,
        }
    }

    /// For an import, which reads on one connection while it writes on another.
    pub fn in_background(&self) -> Self {
        Self { db: self.db.in_background(2), ..self.clone() }
    }

    pub fn short_url(&self, link: &Link) -> String {
        self.short_url_of(link.domain, &link.code)
    }

    pub fn short_url_of(&self, domain: DomainId, code: &str) -> String {
        let (scheme, host) = (self.domains.public_url().scheme(), self.domains.name(domain));
        format!("{scheme}://{host}/{}", code::in_path(code))
    }
}
