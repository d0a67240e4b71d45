//! The cache of links, bounded in bytes. It holds only keys that exist, so made-up codes evict nothing.

use std::sync::Arc;

use foldhash::{HashMap, HashSet, fast::RandomState};
use moka::policy::EvictionPolicy;
use parking_lot::Mutex;

use super::{Entries, Entry};
use crate::{
    db::{Batch, Batcher, Db, OwnConnection},
    error::Result,
    links::code::Key,
};

/// What moka and the allocator spend on an entry besides its content.
const OVERHEAD_BYTES: usize = 320;

pub struct Cache {
    entries: moka::sync::Cache<Key, Entries, RandomState>,
    /// The keys being read that have not changed since the read began. Only they may be stored.
    unchanged: Mutex<HashSet<Key>>,
}

impl Cache {
    pub fn new(bytes: u64) -> Self {
        let entries = moka::sync::Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(bytes).weigher(
            |key: &Key, entries: &Entries| {
                (OVERHEAD_BYTES + key.1.len() + entries.iter().map(size).sum::<usize>()) as u32
            },
        );
        Self { entries: entries.build_with_hasher(RandomState::default()), unchanged: Mutex::default() }
    }

    pub fn spawn_loader(self: &Arc<Self>, db: &Db) -> Batcher<Key, Entries> {
        Batcher::spawn(Loader { cache: self.clone(), connection: OwnConnection::new(db) })
    }

    pub fn get(&self, key: &Key) -> Option<Entries> {
        self.entries.get(key)
    }

    pub fn forget(&self, keys: &[Key]) {
        let mut unchanged = self.unchanged.lock();
        for key in keys {
            unchanged.remove(key);
            self.entries.invalidate(key);
        }
    }

    pub fn forget_all(&self) {
        let mut unchanged = self.unchanged.lock();
        unchanged.clear();
        self.entries.invalidate_all();
    }
}

fn size(entry: &Entry) -> usize {
    let route = &entry.route;
    // In memory, rules take about three times the room of their JSON.
    let behaviour = route.behaviour.as_ref().and_then(|behaviour| serde_json::to_vec(behaviour).ok());
    let texts = entry.code.len() + route.url.len() + route.password_hash.as_deref().map_or(0, str::len);
    size_of::<Entry>() + texts + behaviour.map_or(0, |json| 3 * json.len())
}

struct Loader {
    cache: Arc<Cache>,
    connection: OwnConnection,
}

impl Batch for Loader {
    type Input = Key;
    type Output = Entries;
    const MOST: usize = 4000;

    async fn run(&mut self, asked: Vec<Key>) -> Result<Vec<Entries>> {
        // Whoever asked while the previous batch was reading their key is answered from its result.
        let mut known: HashMap<&Key, Option<Entries>> = asked.iter().map(|key| (key, self.cache.get(key))).collect();
        let wanted: Vec<&Key> = known.iter().filter(|(_, entries)| entries.is_none()).map(|(key, _)| *key).collect();
        if !wanted.is_empty() {
            *self.cache.unchanged.lock() = wanted.iter().copied().cloned().collect();
            let found = super::read(&mut self.connection, &wanted).await?;
            let mut unchanged = self.cache.unchanged.lock();
            for (key, entries) in wanted.into_iter().zip(found).filter(|(_, entries)| !entries.is_empty()) {
                if let Some(key) = unchanged.take(key) {
                    self.cache.entries.insert(key, entries.clone());
                }
                known.insert(key, Some(entries));
            }
        }
        Ok(asked.iter().map(|key| known[key].clone().unwrap_or_default()).collect())
    }
}
