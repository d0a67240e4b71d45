//! Lookups on the replica while the primary is down. Nothing read here is cached, so nothing outlasts the outage.

use super::{Entries, Found, candidates};
use crate::{
    db::{Batch, Batcher, Db, DomainId, OwnConnection},
    error::{Error, Result},
    links::code::Key,
};

pub struct Standby {
    replica: Db,
    reads: Batcher<Key, Entries>,
}

impl Standby {
    pub fn of(db: &Db) -> Option<Self> {
        let replica = db.replica()?.db.clone();
        Some(Self { reads: Batcher::spawn(Reader(OwnConnection::new(&replica))), replica })
    }

    /// A code that the replica lacks may just not have reached it, so that is an outage and never a 404.
    pub async fn find<'p>(&self, domain: DomainId, path: &'p str) -> Result<Found<'p>> {
        for candidate in candidates(domain, path).take_while(|_| !self.replica.is_down()) {
            let entries = self.replica.unless_down(self.reads.ask(candidate.key.clone())).await??;
            if let Some(found) = candidate.choose(entries) {
                metrics::counter!("waypost_replica_reads_total", "of" => "links").increment(1);
                return Ok(found);
            }
        }
        Err(Error::unavailable())
    }
}

struct Reader(OwnConnection);

impl Batch for Reader {
    type Input = Key;
    type Output = Entries;
    const MOST: usize = 4000;

    async fn run(&mut self, asked: Vec<Key>) -> Result<Vec<Entries>> {
        let mut wanted: Vec<&Key> = asked.iter().collect();
        wanted.sort_unstable();
        wanted.dedup();
        let found = super::read(&mut self.0, &wanted).await?;
        Ok(asked.iter().map(|key| found[wanted.partition_point(|other| *other < key)].clone()).collect())
    }
}
