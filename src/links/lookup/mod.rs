//! From a visited path to its link: the cache, then the filter, then one query for all waiting misses.

mod cache;
mod filter;
mod standby;
mod warm;

use std::{collections::VecDeque, sync::Arc};

use compact_str::CompactString;
use percent_encoding::percent_decode_str;

use self::{cache::Cache, filter::Filter, standby::Standby};
use super::{
    Route,
    code::{self, Key},
    forward, store,
};
use crate::{
    db::{Batcher, Change, Db, DomainId, OwnConnection},
    error::Result,
};

/// An address with its link.
pub(super) struct Entry {
    pub code: CompactString,
    pub generated: bool,
    pub route: Route,
}

/// Every address on one key.
type Entries = Arc<[Entry]>;

pub struct Found<'p> {
    entries: Entries,
    index: usize,
    /// The path after the code, for a link that forwards it.
    pub rest: &'p str,
    /// The code was followed by `+`.
    pub wants_preview: bool,
}

impl Found<'_> {
    pub fn route(&self) -> &Route {
        &self.entries[self.index].route
    }
}

pub struct Lookup {
    db: Db,
    cache: Arc<Cache>,
    filter: Arc<Filter>,
    misses: Batcher<Key, Entries>,
    standby: Option<Standby>,
}

impl Lookup {
    pub fn new(db: Db, cache_bytes: u64) -> Self {
        let cache = Arc::new(Cache::new(cache_bytes));
        Self {
            misses: cache.spawn_loader(&db),
            filter: Filter::spawn(db.clone()),
            standby: Standby::of(&db),
            cache,
            db,
        }
    }

    pub fn apply(&self, change: &Change) {
        match change {
            Change::Addresses(keys) => {
                self.filter.add(keys);
                self.cache.forget(keys);
            }
            Change::Everything => {
                self.filter.reload();
                self.cache.forget_all();
            }
            Change::Routes => self.cache.forget_all(),
            Change::Access | Change::Domains | Change::Blocklist => {}
        }
    }

    /// The link, if it can be found without the database. `path` is as it was sent, without its first `/`.
    pub fn cached<'p>(&self, domain: DomainId, path: &'p str) -> Option<Found<'p>> {
        for candidate in candidates(domain, path) {
            match self.cache.get(&candidate.key).map(|entries| candidate.choose(entries)) {
                Some(Some(found)) => return Some(found),
                None if self.filter.may_hold(&candidate.key) => return None,
                _ => {}
            }
        }
        None
    }

    pub async fn find<'p>(&self, domain: DomainId, path: &'p str) -> Result<Option<Found<'p>>> {
        let search = async {
            if let Some(found) = self.search(domain, path).await? {
                return Ok(Some(found));
            }
            // Another node may have created it a moment ago.
            self.db.catch_up().await?;
            self.search(domain, path).await
        };
        let Some(standby) = &self.standby else { return self.db.unless_down(search).await? };
        if !self.db.is_down()
            && let Ok(Ok(found)) = self.db.unless_down(search).await
        {
            return Ok(found);
        }
        Box::pin(standby.find(domain, path)).await.map(Some)
    }

    async fn search<'p>(&self, domain: DomainId, path: &'p str) -> Result<Option<Found<'p>>> {
        for candidate in candidates(domain, path).filter(|candidate| self.filter.may_hold(&candidate.key)) {
            let entries = match self.cache.get(&candidate.key) {
                Some(entries) => entries,
                None => self.misses.ask(candidate.key.clone()).await?,
            };
            if let Some(found) = candidate.choose(entries) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}

/// The addresses on each of these keys, in one query.
async fn read(connection: &mut OwnConnection, wanted: &[&Key]) -> Result<Vec<Entries>> {
    let read = connection.read(|connection| {
        let (domains, keys) = wanted.iter().map(|(domain, key)| (domain.0, key.clone())).unzip();
        Box::pin(store::routes::on_keys(connection, domains, keys))
    });
    let mut found = read.await?;
    found.sort_unstable_by_key(|(index, entry)| (*index, entry.route.link));
    let mut found = VecDeque::from(found);
    let on_key = |wanted| {
        let count = found.iter().take_while(|(index, _)| *index == wanted).count();
        found.drain(..count).map(|(_, entry)| entry).collect()
    };
    Ok((0..wanted.len()).map(on_key).collect())
}

/// One reading of a path: a code, and perhaps a path to forward.
struct Candidate<'p> {
    spelling: std::borrow::Cow<'p, str>,
    key: Key,
    rest: &'p str,
}

/// The whole path first, then each shorter run of its parts.
fn candidates(domain: DomainId, path: &str) -> impl Iterator<Item = Candidate<'_>> + Send {
    let slashes = path.match_indices('/').map(|(slash, _)| slash).filter(|&slash| !path[..slash].ends_with('/'));
    let slashes: Vec<usize> = slashes.take(code::MOST_PARTS).collect();
    std::iter::once(path.len()).chain(slashes.into_iter().rev()).filter_map(move |end| {
        let (code, rest) = path.split_at(end);
        let spelling = percent_decode_str(code).decode_utf8().ok()?;
        let could_be_a_code = spelling.len() <= 2 * code::MOST_BYTES && !spelling.contains('\0');
        could_be_a_code.then(|| Candidate { key: (domain, code::key(&spelling)), spelling, rest })
    })
}

impl<'p> Candidate<'p> {
    fn choose(&self, entries: Entries) -> Option<Found<'p>> {
        let entry = code::meant(&self.spelling, &entries, |entry| (&entry.code, entry.generated))?;
        if !self.rest.is_empty() && (!entry.route.behaviour().forward_path || forward::climbs(self.rest)) {
            return None;
        }
        let pluses = |code: &str| code.bytes().filter(|&byte| byte == b'+').count();
        let wants_preview = pluses(&self.spelling) > pluses(&entry.code);
        Some(Found { index: entries.element_offset(entry)?, entries, rest: self.rest, wants_preview })
    }
}
