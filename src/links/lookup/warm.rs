//! Filling an empty cache with the busiest links.

use futures_util::future::try_join_all;

use super::Lookup;
use crate::{error::Result, links::store};

const MOST_LINKS: u64 = 20_000;
/// Generous, so that warming fills about half of a small cache.
const BYTES_PER_LINK: u64 = 1200;
const KEYS_AT_ONCE: usize = 2000;

impl Lookup {
    pub async fn warm(&self, cache_bytes: u64) -> Result<()> {
        let most = MOST_LINKS.min(cache_bytes / BYTES_PER_LINK);
        for keys in store::busiest::keys(self.db.pool(), most.cast_signed()).await?.chunks(KEYS_AT_ONCE) {
            try_join_all(keys.iter().map(|key| self.misses.ask(key.clone()))).await?;
        }
        Ok(())
    }
}
