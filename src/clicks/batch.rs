//! One batch of clicks, stored exactly once: its rows, its links' totals and its summaries, in one transaction.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use foldhash::{HashMap, HashSet};
use tokio::task::spawn_blocking;
use uuid::Uuid;

use super::{
    Click, Quarter, Span, click, fold,
    store::{self, copy, rollups::Rollup, totals::Increase},
    summary::Summary,
};
use crate::{
    db::{Db, LinkId, Transaction, WorkspaceId},
    error::{Error, Result},
};

/// Rows are encoded and sent this many at a time, which bounds memory.
const ROWS_PER_CHUNK: usize = 8000;

/// A run's batches must be stored in the order of their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BatchId {
    pub run: Uuid,
    pub number: i64,
}

pub struct Batch {
    /// Sorted by link, which keeps the writes to each index close together.
    chunks: Vec<Vec<u8>>,
    increases: Vec<Increase>,
    months: BTreeSet<DateTime<Utc>>,
}

impl Batch {
    /// Each frame holds clicks as [`Click::append_to`] wrote them.
    pub fn new<'a>(frames: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let clicks = frames.into_iter().flat_map(click::records::<Click<'a>>);
        let mut clicks: Vec<_> = clicks.map(|(click, record)| (click.link, click.at, click.is_bot, record)).collect();
        clicks.sort_unstable_by_key(|&(link, ..)| link);

        let chunks = clicks.chunks(ROWS_PER_CHUNK);
        let chunks =
            chunks.map(|chunk| chunk.iter().map(|(.., record)| *record).collect::<Vec<_>>().concat()).collect();
        let increases = clicks.chunk_by(|one, next| one.0 == next.0).map(|of_link| {
            let by_people = of_link.iter().filter(|(_, _, is_bot, _)| !is_bot);
            let (clicks, last_at) =
                by_people.fold((0, None), |(count, last), (_, at, ..)| (count + 1, last.max(Some(*at))));
            let last_click_at = last_at.and_then(DateTime::from_timestamp_micros);
            Increase { link: of_link[0].0, clicks, bots: of_link.len() as i64 - clicks, last_click_at }
        });
        let mut quarters = HashSet::default();
        // Not collected, which would reserve a place for every click.
        clicks.iter().for_each(|(_, at, ..)| _ = quarters.insert(Quarter::containing(*at)));
        let months = quarters.iter().map(|quarter| Span::Month.around(quarter.start()).start).collect();
        Self { chunks, increases: increases.collect(), months }
    }

    /// Returns how many clicks it stored, which is none if this id was stored before.
    pub async fn store(self, db: &Db, id: BatchId) -> Result<usize> {
        self.ensure_partitions(db).await?;
        let mut transaction = db.begin().await?;
        store::log::lock_for_adding(&mut transaction).await?;
        if !store::log::advance(&mut transaction, id).await? {
            return Ok(0);
        }
        self.store_in(transaction).await
    }

    pub(super) async fn ensure_partitions(&self, db: &Db) -> Result<()> {
        for month in &self.months {
            store::log::ensure_partition(db.pool(), *month).await?;
        }
        Ok(())
    }

    /// Commits the transaction, which holds the lock for adding.
    pub(super) async fn store_in(self, mut transaction: Transaction) -> Result<usize> {
        let count = self.increases.iter().map(|increase| increase.clicks + increase.bots).sum::<i64>();
        let busy = store::totals::add(&mut transaction, &self.increases).await?;
        // Before the copy, so that this batch's rows are not summarised twice.
        let newly_busy: Vec<LinkId> = busy.iter().filter(|(_, rolled_up)| !rolled_up).map(|(link, _)| *link).collect();
        fold::roll_up_links(&mut transaction, &newly_busy).await?;

        let mut summariser =
            Summariser { busy: busy.into_iter().map(|(link, _)| link).collect(), ..Summariser::default() };
        for chunk in self.chunks {
            let work = spawn_blocking(move || (summariser.add_chunk(&chunk), summariser));
            let rows;
            (rows, summariser) = work.await.map_err(Error::internal)?;
            copy::send(&mut transaction, rows).await?;
        }
        let parts = spawn_blocking(|| summariser.finish()).await.map_err(Error::internal)?;
        store::rollups::add_parts(&mut transaction, &parts).await?;
        transaction.commit().await?;
        metrics::counter!("waypost_clicks_stored_total").increment(count as u64);
        Ok(count as usize)
    }
}

/// One summary for each quarter-hour of each workspace and busy link.
#[derive(Default)]
struct Summariser {
    busy: HashSet<LinkId>,
    open: HashMap<(WorkspaceId, Option<LinkId>, Quarter), Summary>,
    parts: Vec<Rollup>,
}

impl Summariser {
    /// Returns the chunk as rows to copy, which spares a second pass over it.
    fn add_chunk(&mut self, chunk: &[u8]) -> Vec<u8> {
        let mut last = None;
        let rows = copy::encode(click::records::<Click<'_>>(chunk).map(|(click, _)| {
            last = Some(click.link).filter(|link| self.busy.contains(link));
            self.open.entry((click.workspace, last, Quarter::containing(click.at))).or_default().add(&click);
            click
        }));
        self.close_links_but(last);
        rows
    }

    /// Packs the links' summaries, and adds them to their workspaces'.
    fn close_links_but(&mut self, unfinished: Option<LinkId>) {
        let closed: Vec<_> = self.open.extract_if(|(_, link, _), _| link.is_some() && *link != unfinished).collect();
        for ((workspace, link, quarter), summary) in closed {
            self.open.entry((workspace, None, quarter)).or_default().merge(&summary);
            self.parts.push(Rollup::new(workspace, link, quarter.start(), summary));
        }
    }

    fn finish(mut self) -> Vec<Rollup> {
        self.close_links_but(None);
        let pack = |((workspace, _, quarter), summary): ((_, _, Quarter), _)| {
            Rollup::new(workspace, None, quarter.start(), summary)
        };
        self.parts.extend(self.open.into_iter().map(pack));
        self.parts
    }
}
