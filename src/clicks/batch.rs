//! One batch of clicks, stored exactly once: its rows, its links' totals and its summaries, in one transaction.

use std::{collections::BTreeSet, hint::black_box, ops::Range};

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
const ROWS_PER_CHUNK: usize = 5000;
const SHORT_RECORD_BYTES: usize = 56;

/// A run's batches must be stored in the order of their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BatchId {
    pub run: Uuid,
    pub number: i64,
}

pub struct Batch {
    records: Vec<u8>,
    /// Sorted by link, which keeps the writes to each index close together.
    index: Vec<Indexed>,
    months: BTreeSet<DateTime<Utc>>,
}

struct Indexed {
    link: LinkId,
    at: i64,
    offset: u32,
    is_bot: bool,
}

impl Batch {
    /// `records` holds clicks as [`Click::append_to`] wrote them.
    pub fn new(records: Vec<u8>) -> Self {
        let mut index = Vec::with_capacity(records.len() / SHORT_RECORD_BYTES);
        for (offset, Click { link, at, is_bot, .. }) in click::records(&records) {
            index.push(Indexed { link, at, offset: offset as u32, is_bot });
        }
        index.sort_unstable_by_key(|click| click.link);
        let mut quarters = HashSet::default();
        // Not collected, which would reserve a place for every click.
        index.iter().for_each(|click| _ = quarters.insert(Quarter::containing(click.at)));
        let months = quarters.iter().map(|quarter| Span::Month.around(quarter.start()).start).collect();
        Self { records, index, months }
    }

    /// Returns how many clicks it stored, which is none if this id was stored before.
    pub async fn store(mut self, db: &Db, id: BatchId) -> Result<usize> {
        self.ensure_partitions(db).await?;
        let mut transaction = db.begin().await?;
        store::log::lock_for_adding(&mut transaction).await?;
        if !store::log::advance(&mut transaction, id).await? {
            return Ok(0);
        }
        if let Some(since) = self.index.iter().map(|click| click.at).min().and_then(DateTime::from_timestamp_micros) {
            // Clicks that were on their way when their link was reset.
            let resets = store::totals::resets_since(&mut transaction, since).await?;
            self.index.retain(|click| resets.get(&click.link).is_none_or(|reset| reset.timestamp_micros() < click.at));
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
        let busy = store::totals::add(&mut transaction, &self.increases()).await?;
        // Before the copy, so that this batch's rows are not summarised twice.
        let newly_busy: Vec<LinkId> = busy.iter().filter(|(_, rolled_up)| !rolled_up).map(|(link, _)| *link).collect();
        fold::roll_up_links(&mut transaction, &newly_busy).await?;

        let (count, month) = (self.index.len(), self.months.first().copied().filter(|_| self.months.len() == 1));
        let summariser = Summariser { busy: busy.into_iter().map(|(link, _)| link).collect(), ..Summariser::default() };
        let mut work = Box::new((self, summariser));
        for start in (0..count).step_by(ROWS_PER_CHUNK) {
            let encode = move || {
                let (batch, summariser) = &mut *work;
                summariser.add_chunk(batch.clicks(start..count.min(start + ROWS_PER_CHUNK)));
                work
            };
            work = spawn_blocking(encode).await.map_err(Error::internal)?;
            copy::send(&mut transaction, month, &work.1.rows).await?;
        }
        let parts = spawn_blocking(|| work.1.finish()).await.map_err(Error::internal)?;
        store::rollups::add_parts(&mut transaction, &parts).await?;
        transaction.commit().await?;
        metrics::counter!("waypost_clicks_stored_total").increment(count as u64);
        Ok(count)
    }

    fn increases(&self) -> Vec<Increase> {
        let increase = |of_link: &[Indexed]| {
            let by_people = of_link.iter().filter(|click| !click.is_bot);
            let (clicks, last_at) =
                by_people.fold((0, None), |(count, last), click| (count + 1, last.max(Some(click.at))));
            let last_click_at = last_at.and_then(DateTime::from_timestamp_micros);
            Increase { link: of_link[0].link, clicks, bots: of_link.len() as i64 - clicks, last_click_at }
        };
        self.index.chunk_by(|one, next| one.link == next.link).map(increase).collect()
    }

    fn clicks(&self, chunk: Range<usize>) -> impl Iterator<Item = Click<'_>> {
        // They lie scattered. Touched in a loop of their own, they are fetched from memory side by side.
        self.index[chunk.clone()].iter().for_each(|click| _ = black_box(self.records[click.offset as usize]));
        let read = |indexed: &Indexed| click::records(&self.records[indexed.offset as usize..]).next();
        self.index[chunk].iter().filter_map(read).map(|(_, click)| click)
    }
}

/// One summary for each quarter-hour of each workspace and busy link.
#[derive(Default)]
struct Summariser {
    busy: HashSet<LinkId>,
    open: HashMap<(WorkspaceId, Option<LinkId>, Quarter), Summary>,
    parts: Vec<Rollup>,
    /// The latest chunk as rows to copy, which spares a second pass over it.
    rows: Vec<u8>,
}

impl Summariser {
    fn add_chunk<'a>(&mut self, clicks: impl Iterator<Item = Click<'a>>) {
        let mut last = None;
        let clicks = clicks.inspect(|click| {
            last = Some(click.link).filter(|link| self.busy.contains(link));
            self.open.entry((click.workspace, last, Quarter::containing(click.at))).or_default().add(click);
        });
        copy::encode(clicks, &mut self.rows);
        self.close_links_but(last);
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
