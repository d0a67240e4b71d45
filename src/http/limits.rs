//! Rate limits. Each node counts for itself.

use std::{hash::Hash, net::IpAddr, num::NonZeroU32, time::Duration};

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter, clock::Clock};
use moka::{policy::EvictionPolicy, sync::Cache};

use super::Client;
use crate::{
    db::KeyId,
    error::{Error, Result},
    visitors::network,
};

pub struct Limits {
    is_on: bool,
    keys: DefaultKeyedRateLimiter<KeyId>,
    clients: DefaultKeyedRateLimiter<IpAddr>,
    unknown_codes: DefaultKeyedRateLimiter<IpAddr>,
    guessers: Cache<IpAddr, ()>,
}

impl Limits {
    pub fn new(is_on: bool) -> Self {
        let guessers = Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(100_000);
        Self {
            is_on,
            keys: limiter(100, 2000),
            clients: limiter(200, 4000),
            unknown_codes: limiter(2, 100),
            guessers: guessers.time_to_live(Duration::from_secs(10)).build(),
        }
    }

    pub fn count_request_with_key(&self, key: KeyId) -> Result<()> {
        self.count(&self.keys, &key)
    }

    /// For the API and the dashboard. Visits are never counted.
    pub fn count_request(&self, Client(client): Client) -> Result<()> {
        self.count(&self.clients, &network(client))
    }

    pub fn count_unknown_code(&self, Client(client): Client) -> Result<()> {
        self.count(&self.unknown_codes, &network(client)).inspect_err(|_| self.guessers.insert(network(client), ()))
    }

    pub fn is_guessing(&self, Client(client): Client) -> bool {
        self.is_on && self.guessers.contains_key(&network(client))
    }

    /// governor keeps every client until it is told this.
    pub fn forget_idle(&self) {
        self.keys.retain_recent();
        for limiter in [&self.clients, &self.unknown_codes] {
            limiter.retain_recent();
            limiter.shrink_to_fit();
        }
    }

    fn count<K: Hash + Eq + Clone>(&self, limiter: &DefaultKeyedRateLimiter<K>, key: &K) -> Result<()> {
        if !self.is_on {
            return Ok(());
        }
        limiter.check_key(key).map_err(|until| Error::throttled(until.wait_time_from(limiter.clock().now())))
    }
}

fn limiter<K: Hash + Eq + Clone>(per_second: u32, burst: u32) -> DefaultKeyedRateLimiter<K> {
    let [per_second, burst] = [per_second, burst].map(|count| NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN));
    RateLimiter::keyed(Quota::per_second(per_second).allow_burst(burst))
}
