//! What the adapters share: the application's state, the client's address, authentication, limits and errors.

mod client;
mod download;
mod guard;
mod input;
mod limits;
mod problem;

use std::{ops::Deref, sync::Arc};

use axum::http::{HeaderMap, header::AsHeaderName};

pub use self::{
    client::{Client, Peer},
    download::Download,
    guard::{authenticate, guard},
    input::{Body, Form, InPath, Query, not_utf8, parse_form, parse_json},
    limits::Limits,
    problem::Problem,
};
use crate::{
    accounts::{Domains, Entrance, keys::Keyring},
    clicks::Queue,
    config::Config,
    db::Db,
    links::{Catalog, Lookup},
    stats::Stats,
    visitors::Locator,
};

/// Cheap to clone.
#[derive(Clone)]
pub struct App(Arc<Services>);

pub struct Services {
    pub config: Config,
    pub db: Db,
    pub domains: Arc<Domains>,
    pub keyring: Keyring,
    pub entrance: Entrance,
    pub catalog: Arc<Catalog>,
    pub lookup: Lookup,
    pub clicks: Arc<Queue>,
    pub locator: Arc<Locator>,
    pub stats: Stats,
    pub limits: Limits,
}

impl App {
    pub fn new(config: Config, db: Db, domains: Domains, locator: Locator) -> Self {
        let domains = Arc::new(domains);
        let catalog = Arc::new(Catalog::new(db.clone(), domains.clone(), &config));
        Self(Arc::new(Services {
            keyring: Keyring::new(db.clone()),
            entrance: Entrance::new(db.clone(), domains.public_url().clone(), &config),
            lookup: Lookup::new(db.clone(), config.cache_size.as_u64()),
            clicks: Arc::default(),
            locator: Arc::new(locator),
            stats: Stats::new(catalog.clone()),
            limits: Limits::new(config.rate_limits),
            config,
            db,
            domains,
            catalog,
        }))
    }
}

impl Deref for App {
    type Target = Services;

    fn deref(&self) -> &Services {
        &self.0
    }
}

/// Empty if the header is absent or not text.
pub fn header(headers: &HeaderMap, name: impl AsHeaderName) -> &str {
    headers.get(name).and_then(|value| str::from_utf8(value.as_bytes()).ok()).unwrap_or_default()
}
