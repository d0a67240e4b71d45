//! Hosts that no link may lead to, with their subdomains. Each node holds their hashes, 8 bytes an entry.

mod edit;
mod file;
mod sweep;

use std::{hash::Hasher, sync::Arc};

use arc_swap::ArcSwap;
use siphasher::sip::SipHasher13;
use tokio::sync::Notify;
use url::Url;

pub use self::{
    edit::{Editor, Entry, Loaded, Source, add, entries, is_sweeping, load, remove, sources, unload},
    file::MOST_FILE_BYTES,
    sweep::keep_sweeping,
};
use super::store;
use crate::{
    db::Db,
    error::{Error, Result},
};

#[derive(Default)]
pub struct Blocklist {
    sorted_hashes: ArcSwap<Vec<i64>>,
    reloaded: Notify,
}

impl Blocklist {
    pub async fn reload(&self, db: &Db) -> Result<()> {
        let bytes = store::blocklist::hashes(db.pool()).await?;
        let sort = move || {
            let mut hashes: Vec<i64> = bytes.as_chunks().0.iter().copied().map(i64::from_be_bytes).collect();
            hashes.sort_unstable();
            hashes
        };
        self.sorted_hashes.store(Arc::new(tokio::task::spawn_blocking(sort).await.map_err(Error::internal)?));
        self.reloaded.notify_one();
        Ok(())
    }

    /// The entry that blocks `url`: its host, or a parent of that.
    pub fn blocking(&self, url: &Url) -> Option<String> {
        if self.sorted_hashes.load().is_empty() {
            return None;
        }
        let host = match url.host()? {
            url::Host::Ipv6(address) => address.to_ipv4_mapped().map_or(format!("[{address}]"), |v4| v4.to_string()),
            // Only http and https hosts come in lower case.
            host => host.to_string().to_ascii_lowercase(),
        };
        with_parents(host.trim_end_matches('.')).find(|host| self.holds(host)).map(str::to_owned)
    }

    pub fn blocks(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| self.blocking(&url).is_some())
    }

    pub(super) fn blocking_any(&self, urls: &[String]) -> Option<String> {
        urls.iter().find_map(|url| self.blocking(&Url::parse(url).ok()?))
    }

    fn holds(&self, host: &str) -> bool {
        self.sorted_hashes.load().binary_search(&hash(host)).is_ok()
    }
}

/// Stored, so it must never change.
pub(super) fn hash(host: &str) -> i64 {
    let mut hasher = SipHasher13::new();
    hasher.write(host.as_bytes());
    hasher.finish().cast_signed()
}

fn with_parents(host: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(host), |host| Some(host.split_once('.')?.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_blocks_every_spelling_and_subdomain_but_no_look_alike() {
        let mut hashes = ["bad.example", "xn--bcher-kva.example", "192.0.2.1"].map(hash).to_vec();
        hashes.sort_unstable();
        let list = Blocklist { sorted_hashes: ArcSwap::from_pointee(hashes), ..Blocklist::default() };
        let spellings =
            ["bad.example", "A.b.BAD.example.:8443/x", "bad%2Eexample", "ｂａｄ。example", "bücher.example"];
        for host in spellings.into_iter().chain(["192.0.2.1", "0xC0000201", "[::ffff:192.0.2.1]"]) {
            assert!(list.blocks(&format!("https://{host}")), "{host}");
        }
        for host in ["notbad.example", "bad.example.org", "good.example/bad.example", "192.0.2.10"] {
            assert!(!list.blocks(&format!("https://{host}")), "{host}");
        }
    }
}
