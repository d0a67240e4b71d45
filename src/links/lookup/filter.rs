//! A Bloom filter of every key, which answers most unknown codes without a query of their own.

use std::{sync::Arc, time::Duration};

use fastbloom::BloomFilter;
use foldhash::quality::RandomState;
use parking_lot::RwLock;
use tokio::sync::Notify;

use crate::{
    db::{Db, DomainId},
    error::Result,
    links::{code::Key, store},
};

const FALSE_POSITIVES: f64 = 0.005;
const LEAST_CAPACITY: usize = 100_000;
const KEYS_PER_READ: i64 = 10_000;

#[derive(Default)]
pub struct Filter {
    state: RwLock<State>,
    wake_loader: Notify,
}

#[derive(Default)]
struct State {
    ready: Option<Keys>,
    /// Takes new keys while it is being filled, and so misses none.
    loading: Option<Keys>,
}

struct Keys {
    bloom: BloomFilter<RandomState>,
    count: usize,
    capacity: usize,
}

impl Keys {
    fn add(&mut self, keys: &[Key]) {
        self.count += keys.iter().filter(|key| !self.bloom.insert(key)).count();
    }

    fn is_overfull(&self) -> bool {
        self.count > self.capacity
    }
}

impl Filter {
    pub fn spawn(db: Db) -> Arc<Self> {
        let filter = Arc::new(Self::default());
        let loader = filter.clone();
        tokio::spawn(async move {
            loop {
                loader.wake_loader.notified().await;
                while loader.state.read().ready.as_ref().is_none_or(Keys::is_overfull) {
                    if !matches!(db.unless_down(loader.load(&db)).await, Ok(Ok(()))) {
                        tokio::time::sleep(Duration::from_secs(1)).await;
                    }
                }
            }
        });
        filter
    }

    /// True until the filter has loaded.
    pub fn may_hold(&self, key: &Key) -> bool {
        self.state.read().ready.as_ref().is_none_or(|ready| ready.bloom.contains(key))
    }

    pub fn add(&self, keys: &[Key]) {
        let State { ready, loading } = &mut *self.state.write();
        ready.iter_mut().chain(loading).for_each(|filter| filter.add(keys));
        if ready.as_ref().is_some_and(Keys::is_overfull) {
            self.wake_loader.notify_one();
        }
    }

    pub fn reload(&self) {
        *self.state.write() = State::default();
        self.wake_loader.notify_one();
    }

    async fn load(&self, db: &Db) -> Result<()> {
        let known = self.state.read().ready.as_ref().map_or(0, |ready| ready.count);
        let capacity = (2 * known.max(store::routes::estimate(db.pool()).await?)).max(LEAST_CAPACITY);
        let bloom =
            BloomFilter::with_false_pos(FALSE_POSITIVES).hasher(RandomState::default()).expected_items(capacity);
        self.state.write().loading = Some(Keys { bloom, count: 0, capacity });

        let mut last: Key = (DomainId(-1), "".into());
        loop {
            let mut keys = store::routes::keys_after(db.pool(), &last, KEYS_PER_READ).await?;
            let mut state = self.state.write();
            // Gone if a reload was asked for meanwhile.
            let Some(loading) = &mut state.loading else { return Ok(()) };
            loading.add(&keys);
            let Some(key) = keys.pop() else {
                state.ready = state.loading.take();
                return Ok(());
            };
            last = key;
        }
    }
}
