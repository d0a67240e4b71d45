//! The figures of a statistics page.

use std::{cmp::Reverse, ops::Range};

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, Timelike, Utc};
use compact_str::CompactString;
use serde::Serialize;
use sqlx::{PgConnection, PgPool};
use utoipa::ToSchema;

use super::{Interval, NONE, OTHER, Query, Scope, Stats, gather::Source, period::Period};
use crate::{
    clicks::{
        Detail, Dimension, Quarter, rows,
        summary::{Summary, Tally},
    },
    db::LinkId,
    error::Result,
    links,
};

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct Totals {
    /// By people. Bots are left out of every figure but their own.
    pub clicks: u64,
    /// Each visitor counts once for each UTC day.
    pub visitors: u64,
    /// Never true up to 4,000 visitors. An estimate is within 2%.
    pub visitors_estimated: bool,
    pub bots: u64,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Bucket {
    pub start: DateTime<FixedOffset>,
    pub clicks: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Row {
    /// `(none)` for clicks without one, and `(other)` for all that are not listed.
    pub value: String,
    pub clicks: u64,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct TopLink {
    #[serde(skip)]
    pub id: Option<LinkId>,
    /// The link's code, or `(other)`.
    pub value: String,
    pub clicks: u64,
}

pub struct Report {
    pub from: NaiveDate,
    pub to: NaiveDate,
    pub interval: Interval,
    pub totals: Totals,
    /// For as many days just before, if the range has a start.
    pub previous: Option<Totals>,
    pub series: Vec<Bucket>,
    /// Clicks by local weekday, from Monday, and hour.
    pub heat_map: [[u64; 24]; 7],
    pub links: Vec<TopLink>,
    /// By dimension.
    breakdowns: [Vec<Row>; Dimension::COUNT],
    /// Set if filters were applied to a range whose rows retention has dropped up to this time.
    pub filtered_since: Option<DateTime<Utc>>,
}

impl Report {
    /// Commonest first. The rows add up to the clicks.
    pub fn breakdown(&self, dimension: Dimension) -> &[Row] {
        &self.breakdowns[dimension as usize]
    }
}

impl Stats {
    /// Each list names at most `most_rows` values.
    pub async fn report(&self, scope: &Scope, query: &Query, most_rows: usize) -> Result<Report> {
        let asked = (scope.clone(), query.clone(), most_rows);
        self.read(asked, |pool, (scope, query, most_rows)| Box::pin(Self::report_from(pool, scope, query, *most_rows)))
            .await
    }

    async fn report_from(pool: &PgPool, scope: &Scope, query: &Query, most_rows: usize) -> Result<Report> {
        let (mut snapshot, during, zone) = (super::gather::snapshot(pool).await?, bounds(query), query.zone);
        let source = Source::of(&mut snapshot, scope, &query.filters).await?;
        let mut summary: Summary = source.collect(&mut snapshot, during.clone(), Detail::Breakdowns).await?;
        let period = period_of(query, &summary);
        let interval = query.interval.unwrap_or(period.fitting_interval());
        let starts = period.bucket_starts(interval)?;
        let previous = match query.from {
            Some(_) => {
                Some(totals(&source.collect(&mut snapshot, period.previous().instants(), Detail::Visitors).await?))
            }
            None => None,
        };
        let rows_since = if query.filters.is_empty() { None } else { rows::rows_since(&mut *snapshot).await? };
        let totals = totals(&summary);
        let links = top_links(&mut snapshot, std::mem::take(&mut summary.links), totals.clicks, most_rows).await?;
        drop(snapshot);
        let previous = previous.filter(|_| rows_since.is_none_or(|since| since <= period.previous().instants().start));

        let mut heat_map = [[0; 24]; 7];
        for (quarter, counts) in &summary.timeline {
            let local = quarter.start().with_timezone(&zone).naive_local();
            heat_map[local.weekday().num_days_from_monday() as usize][local.hour() as usize] += counts.clicks;
        }
        let series = starts.iter().zip(clicks_by_bucket(&summary, &starts));
        Ok(Report {
            from: period.from,
            to: period.to,
            interval,
            totals,
            previous,
            series: series
                .map(|(start, clicks)| Bucket { start: start.with_timezone(&zone).fixed_offset(), clicks })
                .collect(),
            heat_map,
            links,
            breakdowns: summary.values.map(|tally| breakdown(tally, totals.clicks, most_rows)),
            filtered_since: rows_since.filter(|since| during.start < *since),
        })
    }
}

async fn top_links(
    connection: &mut PgConnection,
    tally: Tally<LinkId>,
    clicks: u64,
    most_rows: usize,
) -> Result<Vec<TopLink>> {
    let mut top = tally.top(most_rows).counts;
    top.sort_unstable_by_key(|&(link, clicks)| (Reverse(clicks), link));
    let codes = links::codes_of(connection, &top.iter().map(|(link, _)| *link).collect::<Vec<_>>()).await?;
    let named = |(id, clicks)| Some(TopLink { id: Some(id), value: codes.get(&id)?.clone(), clicks });
    let mut top: Vec<TopLink> = top.into_iter().filter_map(named).collect();
    let rest = clicks - top.iter().map(|link| link.clicks).sum::<u64>();
    top.extend((rest > 0).then(|| TopLink { id: None, value: OTHER.into(), clicks: rest }));
    Ok(top)
}

/// The instants to read. An open end reaches past every click.
pub(super) fn bounds(query: &Query) -> Range<DateTime<Utc>> {
    let far = |year| NaiveDate::from_yo_opt(year, 1).unwrap_or_default();
    Period { from: query.from.unwrap_or(far(1980)), to: query.to.unwrap_or(far(2200)), zone: query.zone }.instants()
}

fn period_of(query: &Query, summary: &Summary) -> Period {
    let date = |time: DateTime<Utc>| time.with_timezone(&query.zone).date_naive();
    let (first, last) = (summary.timeline.keys().min(), summary.timeline.keys().max());
    let until_now = last.map_or(Utc::now(), |last| last.start().max(Utc::now()));
    let to = query.to.unwrap_or(date(until_now).max(query.from.unwrap_or_default()));
    Period { from: query.from.or(first.map(|first| date(first.start()))).unwrap_or(to), to, zone: query.zone }
}

fn totals(summary: &Summary) -> Totals {
    let counts = summary.total();
    let visitors = summary.visitors.head_count();
    Totals {
        clicks: counts.clicks,
        visitors: visitors.count.min(counts.clicks),
        visitors_estimated: visitors.is_estimate,
        bots: counts.bots,
    }
}

pub(super) fn clicks_by_bucket(summary: &Summary, starts: &[DateTime<Utc>]) -> Vec<u64> {
    let mut buckets = vec![0; starts.len()];
    let starts: Vec<Quarter> = starts.iter().map(|start| Quarter::containing(start.timestamp_micros())).collect();
    for (quarter, counts) in &summary.timeline {
        buckets[starts.partition_point(|start| start <= quarter).saturating_sub(1)] += counts.clicks;
    }
    buckets
}

fn breakdown(tally: Tally<CompactString>, clicks: u64, most_rows: usize) -> Vec<Row> {
    let top = tally.top(most_rows);
    let mut rows: Vec<Row> =
        top.counts.into_iter().map(|(value, clicks)| Row { value: value.into(), clicks }).collect();
    let without_value = clicks - top.other - rows.iter().map(|row| row.clicks).sum::<u64>();
    rows.push(Row { value: NONE.into(), clicks: without_value });
    rows.sort_unstable_by(|one, other| other.clicks.cmp(&one.clicks).then_with(|| one.value.cmp(&other.value)));
    rows.push(Row { value: OTHER.into(), clicks: top.other });
    rows.retain(|row| row.clicks > 0);
    rows
}
