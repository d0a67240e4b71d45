//! Collects the clicks of a scope and range: from rollups where there are any, and otherwise from rows.

use std::ops::Range;

use chrono::{DateTime, Days, Utc};
use chrono_tz::Tz;
use foldhash::HashMap;
use sqlx::{PgConnection, PgPool, Postgres, Transaction};

use super::{Query, Stats, period::Period, report};
use crate::{
    accounts::Actor,
    clicks::{
        self, Detail, Dimension, Reading,
        rows::{self, Selection},
        summary::Summary,
    },
    db::{LinkId, WorkspaceId},
    error::Result,
    links::{self, Catalog, Link},
};

const SPARKLINE_DAYS: u64 = 30;

/// Whose clicks. It can be made only from what the caller is allowed to see.
#[derive(Clone)]
pub struct Scope {
    pub(super) workspace: WorkspaceId,
    pub(super) links: Option<Vec<LinkId>>,
}

impl Scope {
    pub fn workspace(actor: &Actor) -> Self {
        Self { workspace: actor.workspace, links: None }
    }

    pub fn link(link: &Link) -> Self {
        Self { workspace: link.workspace, links: Some(vec![link.id]) }
    }

    pub async fn tag(catalog: &Catalog, actor: &Actor, tag: &str) -> Result<Self> {
        Ok(Self { workspace: actor.workspace, links: Some(links::tags::link_ids(catalog, actor, tag).await?) })
    }

    pub(super) fn rows<'a>(
        &'a self,
        during: Range<DateTime<Utc>>,
        filters: &'a [(Dimension, String)],
    ) -> Selection<'a> {
        Selection { links: self.links.as_deref(), during: Some(during), filters, ..Selection::all(self.workspace) }
    }
}

/// A recent click by a person.
pub struct Latest {
    pub at: DateTime<Utc>,
    pub link: LinkId,
    pub values: [String; Dimension::COUNT],
}

/// Where [`Source::collect`] puts the clicks of each link.
pub(super) trait Sink {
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

/// Which of a scope's links are read from rollups, and which from rows. None stands for the whole workspace.
pub(super) struct Source<'a> {
    scope: &'a Scope,
    filters: &'a [(Dimension, String)],
    rolled_up: Option<Vec<LinkId>>,
    unrolled: Option<Vec<LinkId>>,
}

impl<'a> Source<'a> {
    pub async fn of(
        connection: &mut PgConnection,
        scope: &'a Scope,
        filters: &'a [(Dimension, String)],
    ) -> Result<Self> {
        let (rolled_up, unrolled) = match &scope.links {
            links if !filters.is_empty() => (Some(Vec::new()), links.clone()),
            None => (None, Some(Vec::new())),
            Some(links) => {
                let (rolled_up, unrolled) = rows::rolled_up_among(connection, links).await?;
                (Some(rolled_up), Some(unrolled))
            }
        };
        Ok(Self { scope, filters, rolled_up, unrolled })
    }

    pub async fn collect<S: Sink + Default>(
        &self,
        connection: &mut PgConnection,
        during: Range<DateTime<Utc>>,
        detail: Detail,
    ) -> Result<S> {
        let (mut sink, Scope { workspace, links }) = (S::default(), self.scope);
        if self.rolled_up.as_ref().is_none_or(|links| !links.is_empty()) {
            let reading = Reading {
                workspace: *workspace,
                links: self.rolled_up.as_deref(),
                during: during.clone(),
                detail,
                shares_visitors: links.as_ref().is_some_and(|links| links.len() > 1),
            };
            clicks::read_rollups(connection, reading, |link, packed| sink.summary(link).absorb(packed)).await?;
        }
        let selection = Selection {
            links: self.unrolled.as_deref(),
            with_values: detail == Detail::Breakdowns,
            ..self.scope.rows(during, self.filters)
        };
        rows::each(connection, &selection, |click| sink.summary(click.link).add(click)).await?;
        Ok(sink)
    }
}

/// One view of the data, so that a batch or a fold in between is not counted twice or missed.
pub(super) async fn snapshot(pool: &PgPool) -> Result<Transaction<'static, Postgres>> {
    // Rollups are read by index, and planning that each time would cost as much as doing it.
    let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
                 SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_seqscan = off; SET LOCAL jit = off";
    Ok(pool.begin_with(begin).await?)
}

impl Stats {
    /// Each link's clicks on each of the last 30 local days.
    pub async fn sparklines(&self, actor: &Actor, links: &[Link], zone: Tz) -> Result<Vec<Vec<u64>>> {
        let today = Utc::now().with_timezone(&zone).date_naive();
        let period = Period { from: today - Days::new(SPARKLINE_DAYS - 1), to: today, zone };
        let (starts, during) = (period.bucket_starts(super::Interval::Day)?, period.instants());
        let clicked = links.iter().filter(|link| link.last_click_at >= Some(during.start)).map(|link| link.id);
        let scope = Scope { workspace: actor.workspace, links: Some(clicked.collect()) };
        let mut summaries = self
            .read((scope, during), |pool, (scope, during)| Box::pin(Self::timelines_from(pool, scope, during)))
            .await?;
        Ok(links.iter().map(|link| report::clicks_by_bucket(summaries.summary(link.id), &starts)).collect())
    }

    async fn timelines_from(
        pool: &PgPool,
        scope: &Scope,
        during: &Range<DateTime<Utc>>,
    ) -> Result<HashMap<LinkId, Summary>> {
        let mut snapshot = snapshot(pool).await?;
        Source::of(&mut snapshot, scope, &[]).await?.collect(&mut snapshot, during.clone(), Detail::Timeline).await
    }

    /// The most recent clicks in the query's range, newest first.
    pub async fn latest(&self, scope: &Scope, query: &Query, count: usize) -> Result<Vec<Latest>> {
        let asked = (scope.clone(), query.clone(), count);
        self.read(asked, |pool, (scope, query, count)| Box::pin(Self::latest_from(pool, scope, query, *count))).await
    }

    async fn latest_from(pool: &PgPool, scope: &Scope, query: &Query, count: usize) -> Result<Vec<Latest>> {
        let (mut snapshot, mut during) = (snapshot(pool).await?, report::bounds(query));
        // The timeline tells how far back to look. With filters that is a guess, so it widens until it is enough.
        let source = Source::of(&mut snapshot, scope, &[]).await?;
        let summary: Summary = source.collect(&mut snapshot, during.clone(), Detail::Timeline).await?;
        let mut timeline: Vec<_> = summary.timeline.iter().filter(|(_, counts)| counts.clicks > 0).collect();
        timeline.sort_unstable_by_key(|(quarter, _)| std::cmp::Reverse(**quarter));

        let (mut latest, mut passed, mut enough) = (Vec::new(), 0, count as u64);
        for (index, (quarter, counts)) in timeline.iter().enumerate() {
            passed += counts.clicks;
            if latest.len() < count && (passed >= enough || index + 1 == timeline.len()) {
                let selection = Selection {
                    latest: Some(count - latest.len()),
                    ..scope.rows(quarter.start()..during.end, &query.filters)
                };
                rows::each(&mut snapshot, &selection, |click| {
                    let at = DateTime::from_timestamp_micros(click.at).unwrap_or_default();
                    latest.push(Latest { at, link: click.link, values: click.values.map(str::to_owned) });
                })
                .await?;
                (during.end, enough) = (quarter.start(), passed * 30);
            }
        }
        Ok(latest)
    }
}
