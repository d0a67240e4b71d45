//! Numbered pages and totals, which other shorteners' APIs promise. Unlike a list, they read every link that matches.

use chrono::{DateTime, Utc};

use super::{Catalog, Link, list, store};
use crate::{
    accounts::Actor,
    db::DomainId,
    error::{Error, Result},
};

pub const MOST_PER_PAGE: u64 = 10_000;
const MOST_TAGS: usize = 100;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Order {
    #[default]
    Created,
    Code,
    Url,
    Title,
    Clicks,
    /// Clicks and bots together.
    Visits,
    Random,
}

#[derive(Default)]
pub struct Tagged {
    pub tags: Vec<String>,
    /// With all of the tags, rather than any.
    pub needs_all: bool,
}

/// Deleted links never match.
#[derive(Default)]
pub struct Filter {
    pub search: String,
    pub with: Tagged,
    pub without: Tagged,
    pub domain: Option<DomainId>,
    pub created_from: Option<DateTime<Utc>>,
    pub created_until: Option<DateTime<Utc>>,
    pub skip_expired: bool,
    pub skip_used_up: bool,
}

pub struct Window {
    pub order: Order,
    pub descending: bool,
    pub offset: u64,
    pub limit: u64,
}

#[derive(Clone, Copy)]
pub struct Totals {
    pub links: i64,
    pub clicks: i64,
    pub bots: i64,
}

impl Filter {
    fn terms(&self, catalog: &Catalog) -> Result<Vec<String>> {
        if self.with.tags.len() + self.without.tags.len() > MOST_TAGS {
            return Err(Error::invalid("tags", format!("Filter by at most {MOST_TAGS} tags.")));
        }
        list::terms(catalog, &self.search)
    }
}

pub async fn page(catalog: &Catalog, actor: &Actor, filter: &Filter, window: &Window) -> Result<Vec<Link>> {
    if window.limit > MOST_PER_PAGE {
        return Err(Error::invalid("limit", format!("A page can have at most {MOST_PER_PAGE} links.")));
    }
    let ids = store::browse::ids(catalog.db.pool(), actor.workspace, filter, &filter.terms(catalog)?, window).await?;
    list::find_many(catalog, actor, &ids).await
}

pub async fn count(catalog: &Catalog, actor: &Actor, filter: &Filter) -> Result<i64> {
    store::browse::count(catalog.db.pool(), actor.workspace, filter, &filter.terms(catalog)?).await
}

pub async fn totals(catalog: &Catalog, actor: &Actor) -> Result<Totals> {
    store::browse::totals(catalog.db.pool(), actor.workspace).await
}

pub async fn totals_by_tag(catalog: &Catalog, actor: &Actor) -> Result<Vec<(String, Totals)>> {
    store::browse::totals_by_tag(catalog.db.pool(), actor.workspace).await
}
