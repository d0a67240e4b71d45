//! One batch of clicks, stored exactly once: its rows, its links' totals and its summaries, in one transaction.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use chrono::{DateTime, Utc};
use foldhash::{HashMap, HashSet};
use sqlx::PgConnection;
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
const ROWS_PER_CHUNK: usize = 20_000;

/// A run's batches must be stored in the order of their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BatchId {
    pub run: Uuid,
    pub number: i64,
}

pub struct Batch {
    /// Sorted by link, which keeps the writes to each index close together.
    records: Vec<u8>,
    chunks: Vec<Range<usize>>,
    increases: Vec<Increase>,
    months: BTreeSet<DateTime<Utc>>,
}

impl Batch {
    /// Each frame holds clicks as [`Click::append_to`] wrote them.
    pub fn new<'a>(frames: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let clicks = frames.into_iter().flat_map(click::records::<Click<'a>>);
        let mut clicks: Vec<_> = clicks.map(|(click, record)| (click.link, click.at, click.is_bot, record)).collect();
        clicks.sort_unstable_by_key(|&(link, at, ..)| (link, at));

        let mut records = Vec::with_capacity(clicks.iter().map(|(.., record)| record.len()).sum());
        let chunks = clicks.chunks(ROWS_PER_CHUNK).map(|chunk| {
            let start = records.len();
            chunk.iter().for_each(|(.., record)| records.extend_from_slice(record));
            start..records.len()
        });
        let chunks = chunks.collect();
        let increases = clicks.chunk_by(|one, next| one.0 == next.0).map(|of_link| {
            let by_people = of_link.iter().filter(|(_, _, is_bot, _)| !is_bot);
            let (clicks, last_at) = by_people.fold((0, None), |(count, _), (_, at, ..)| (count + 1, Some(*at)));
            let last_click_at = last_at.and_then(DateTime::from_timestamp_micros);
            Increase { link: of_link[0].0, clicks, bots: of_link.len() as i64 - clicks, last_click_at }
        });
        let quarters: HashSet<Quarter> = clicks.iter().map(|(_, at, ..)| Quarter::containing(*at)).collect();
        let months = quarters.iter().map(|quarter| Span::Month.around(quarter.start()).start).collect();
        Self { records, chunks, increases: increases.collect(), months }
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

        let batch = Arc::new(self);
        batch.copy_rows(&mut transaction).await?;
        let busy = busy.into_iter().map(|(link, _)| link).collect();
        let parts = spawn_blocking(move || batch.summarise(&busy)).await.map_err(Error::internal)?;
        store::rollups::add_parts(&mut transaction, &parts).await?;
        transaction.commit().await?;
        metrics::counter!("waypost_clicks_stored_total").increment(count as u64);
        Ok(count as usize)
    }

    async fn copy_rows(self: &Arc<Self>, connection: &mut PgConnection) -> Result<()> {
        for chunk in self.chunks.iter().cloned() {
            let batch = self.clone();
            let encode = move || copy::encode(click::records(&batch.records[chunk]).map(|(click, _)| click));
            copy::send(connection, spawn_blocking(encode).await.map_err(Error::internal)?).await?;
        }
        Ok(())
    }

    /// One part for each quarter-hour of each workspace and busy link.
    fn summarise(&self, busy: &HashSet<LinkId>) -> Vec<Rollup> {
        let mut summaries = HashMap::<(WorkspaceId, Option<LinkId>, Quarter), Summary>::default();
        for (click, _) in click::records::<Click<'_>>(&self.records) {
            let link = Some(click.link).filter(|link| busy.contains(link));
            summaries.entry((click.workspace, link, Quarter::containing(click.at))).or_default().add(&click);
        }
        let of_links: Vec<_> = summaries.extract_if(|(_, link, _), _| link.is_some()).collect();
        for ((workspace, _, quarter), summary) in &of_links {
            summaries.entry((*workspace, None, *quarter)).or_default().merge(summary);
        }
        let all = of_links.into_iter().chain(summaries);
        all.map(|((workspace, link, quarter), summary)| Rollup::new(workspace, link, quarter.start(), summary))
            .collect()
    }
}
