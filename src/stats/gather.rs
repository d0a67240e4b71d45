//! Collects the clicks of a scope: from rollups where there are any, and otherwise from rows.

use std::ops::Range;

use chrono::{DateTime, Utc};
use foldhash::{HashMap, HashSet};
use sqlx::{Connection, PgConnection, Postgres, Transaction};

use super::Scope;
use crate::{
    clicks::{
        self, Detail, Dimension, Reading,
        rows::{self, Selection},
        summary::Summary,
    },
    db::LinkId,
    error::Result,
};

/// Where [`collect`] puts the clicks of each link.
pub(super) trait Sink: Default {
    fn summary(&mut self, link: LinkId) -> &mut Summary;
}

impl Sink for Summary {
    fn summary(&mut self, _: LinkId) -> &mut Summary {
        self
    }
}

impl Sink for HashMap<LinkId, Summary> {
    fn summary(&mut self, link: LinkId) -> &mut Summary {
        self.entry(link).or_default()
    }
}

/// Fills a sink for each range. Each link is read in only one way, so no click counts twice.
/// If retention drops a month between the two reads, this one answer may lack it.
pub(super) async fn collect<S: Sink, const COUNT: usize>(
    connection: &mut PgConnection,
    scope: &Scope,
    filters: &[(Dimension, String)],
    ranges: [(Range<DateTime<Utc>>, Detail); COUNT],
) -> Result<[S; COUNT]> {
    let (mut sinks, mut rolled_up) = (std::array::from_fn(|_| S::default()), HashSet::default());
    if filters.is_empty() {
        let reading = Reading { workspace: scope.workspace, links: scope.links.as_deref(), ranges: &ranges };
        clicks::read_rollups(connection, reading, |range, link, packed| {
            rolled_up.insert(link);
            sinks[range].summary(link).absorb(packed)
        })
        .await?;
    }
    let unrolled: Option<Vec<LinkId>> =
        scope.links.as_ref().map(|links| links.iter().copied().filter(|link| !rolled_up.contains(link)).collect());
    if unrolled.as_ref().map_or(filters.is_empty(), Vec::is_empty) {
        return Ok(sinks);
    }
    let mut transaction = begin_reading_rows(connection).await?;
    for ((during, detail), sink) in ranges.into_iter().zip(&mut sinks).filter(|((during, _), _)| !during.is_empty()) {
        let with_values = detail == Detail::Breakdowns;
        let selection = Selection { links: unrolled.as_deref(), with_values, ..scope.rows(during, filters) };
        rows::each(&mut transaction, &selection, |click| sink.summary(click.link).add(click)).await?;
    }
    transaction.commit().await?;
    Ok(sinks)
}

/// These connections keep one plan for each query, which suits rollups. The best plan for rows depends on the values.
pub(super) async fn begin_reading_rows(connection: &mut PgConnection) -> Result<Transaction<'_, Postgres>> {
    let begin = "BEGIN READ ONLY; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL enable_seqscan = on";
    Ok(connection.begin_with(begin).await?)
}
