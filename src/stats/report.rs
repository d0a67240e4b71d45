//! The figures of a statistics page.

use std::cmp::Reverse;

use chrono::{DateTime, FixedOffset, NaiveDate, Utc};
use compact_str::CompactString;
use serde::Serialize;
use sqlx::{PgConnection, PgPool};
use utoipa::ToSchema;

use super::{Interval, NONE, OTHER, Query, Scope, Stats, gather, period::Period, series};
use crate::{
    clicks::{
        Detail, Dimension, Quarter, rows,
        summary::{Counts, Summary, Tally},
    },
    db::{LinkId, column},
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
    /// With its label.
    #[serde(skip)]
    pub link: Option<(LinkId, String)>,
    /// The link's code, after its host and a `/` unless it is on the default domain, or `(other)`.
    pub value: String,
    pub clicks: u64,
}

pub struct Report {
    pub from: NaiveDate,
    pub to: NaiveDate,
    pub interval: Interval,
    pub totals: Totals,
    /// For [the period before](Period::compared_at), if the range has a start.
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
        let (mut connection, asked, zone) = (pool.acquire().await?, query.period(), query.zone);
        let during = asked.map_or_else(|| query.bounds(), Period::instants);
        let before = asked.map_or(during.start..during.start, |period| period.compared_at(Utc::now()));
        let ranges = [(before.clone(), Detail::Visitors), (during.clone(), Detail::Breakdowns)];
        let [previous, mut summary]: [Summary; 2] =
            gather::collect(&mut connection, scope, &query.filters, ranges).await?;
        let rows_since = if query.filters.is_empty() { None } else { rows::rows_since(&mut *connection).await? };
        let has_previous = asked.is_some() && rows_since.is_none_or(|since| since <= before.start);
        let (totals, previous) = (totals(&summary), has_previous.then(|| totals(&previous)));
        let links = top_links(&mut connection, scope, summary.links, totals.clicks, most_rows).await?;

        let timeline = summary.timeline.in_order();
        let period = asked.unwrap_or_else(|| period_of_clicks(query, timeline));
        let interval = query.interval.unwrap_or(period.fitting_interval());
        let starts = period.bucket_starts(interval)?;
        let series = starts.iter().zip(series::by_bucket(timeline, &starts));
        Ok(Report {
            from: period.from,
            to: period.to,
            interval,
            totals,
            previous,
            series: series
                .map(|(start, clicks)| Bucket { start: start.with_timezone(&zone).fixed_offset(), clicks })
                .collect(),
            heat_map: series::heat_map(timeline, zone),
            links,
            breakdowns: summary.values.map(|tally| breakdown(tally, totals.clicks, most_rows)),
            filtered_since: rows_since.filter(|since| during.start < *since),
        })
    }
}

async fn top_links(
    connection: &mut PgConnection,
    scope: &Scope,
    tally: Tally<LinkId>,
    clicks: u64,
    most_rows: usize,
) -> Result<Vec<TopLink>> {
    let mut top = tally.top(most_rows).counts;
    top.sort_unstable_by_key(|&(link, clicks)| (Reverse(clicks), link));
    let ids = column(&top, |(link, _)| *link);
    // A link's own report needs no look-up of its name.
    let mut names = match &scope.name {
        Some(name) => ids.into_iter().map(|id| (id, name.clone())).collect(),
        None => links::names_of(connection, &ids).await?,
    };
    let named = |(id, clicks)| {
        let name = names.remove(&id)?;
        Some(TopLink { link: Some((id, name.label())), value: name.cell(), clicks })
    };
    let mut top: Vec<TopLink> = top.into_iter().filter_map(named).collect();
    let rest = clicks - top.iter().map(|link| link.clicks).sum::<u64>();
    top.extend((rest > 0).then(|| TopLink { link: None, value: OTHER.into(), clicks: rest }));
    Ok(top)
}

/// From the first click to the last, or to today if that is later.
fn period_of_clicks(query: &Query, timeline: &[(Quarter, Counts)]) -> Period {
    let date = |time: DateTime<Utc>| time.with_timezone(&query.zone).date_naive();
    let until_now = timeline.last().map_or(Utc::now(), |(last, _)| last.start().max(Utc::now()));
    let to = query.to.unwrap_or(date(until_now));
    Period { from: timeline.first().map_or(to, |(first, _)| date(first.start())), to, zone: query.zone }
}

fn totals(summary: &Summary) -> Totals {
    let counts = summary.timeline.total();
    let visitors = summary.visitors.head_count();
    Totals {
        clicks: counts.clicks,
        visitors: visitors.count.min(counts.clicks),
        visitors_estimated: visitors.is_estimate,
        bots: counts.bots,
    }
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
