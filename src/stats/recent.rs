//! The latest clicks, and the small charts of a list of links.

use std::ops::Range;

use chrono::{DateTime, Days, Utc};
use chrono_tz::Tz;
use foldhash::HashMap;
use sqlx::PgPool;

use super::{
    Interval, Query, Scope, Stats,
    gather::{self, Sink},
    period::Period,
    series,
};
use crate::{
    accounts::Actor,
    clicks::{
        Detail, Dimension,
        rows::{self, Selection},
        summary::Summary,
    },
    db::LinkId,
    error::Result,
    links::Link,
};

const SPARKLINE_DAYS: u64 = 30;

/// A recent click by a person.
pub struct Latest {
    pub at: DateTime<Utc>,
    pub link: LinkId,
    pub values: [String; Dimension::COUNT],
}

impl Stats {
    /// Each link's clicks on each of the last 30 local days.
    pub async fn sparklines(&self, actor: &Actor, links: &[Link], zone: Tz) -> Result<Vec<Vec<u64>>> {
        let today = Utc::now().with_timezone(&zone).date_naive();
        let period = Period { from: today - Days::new(SPARKLINE_DAYS - 1), to: today, zone };
        let (starts, during) = (period.bucket_starts(Interval::Day)?, period.instants());
        let clicked = links.iter().filter(|link| link.last_click_at >= Some(during.start)).map(|link| link.id);
        let scope = Scope { links: Some(clicked.collect()), ..Scope::workspace(actor) };
        let mut summaries: HashMap<LinkId, Summary> =
            self.read((scope, during), |pool, (scope, during)| Box::pin(timelines(pool, scope, during))).await?;
        Ok(links
            .iter()
            .map(|link| series::by_bucket(summaries.summary(link.id).timeline.in_order(), &starts))
            .collect())
    }

    /// The most recent clicks in the query's range, newest first.
    pub async fn latest(&self, scope: &Scope, query: &Query, count: usize) -> Result<Vec<Latest>> {
        let asked = (scope.clone(), query.clone(), count);
        self.read(asked, |pool, (scope, query, count)| Box::pin(latest(pool, scope, query, *count))).await
    }
}

async fn timelines<S: Sink>(pool: &PgPool, scope: &Scope, during: &Range<DateTime<Utc>>) -> Result<S> {
    let [sink] = gather::collect(&mut *pool.acquire().await?, scope, &[], [(during.clone(), Detail::Timeline)]).await?;
    Ok(sink)
}

async fn latest(pool: &PgPool, scope: &Scope, query: &Query, count: usize) -> Result<Vec<Latest>> {
    // A timeline tells how far back to look. With filters or a tag that is a guess, so it widens until it is enough.
    let guide = Scope { links: scope.links.clone().filter(|links| links.len() == 1), ..scope.clone() };
    let mut during = query.bounds();
    let mut summary: Summary = timelines(pool, &guide, &during).await?;
    let mut quarters = summary.timeline.in_order().to_vec();
    quarters.retain(|(_, counts)| counts.clicks > 0);

    let mut connection = pool.acquire().await?;
    let mut transaction = gather::begin_reading_rows(&mut connection).await?;
    let (mut latest, mut passed, mut enough) = (Vec::new(), 0, count as u64);
    while latest.len() < count
        && let Some((quarter, counts)) = quarters.pop()
    {
        passed += counts.clicks;
        if passed >= enough || quarters.is_empty() {
            let selection = Selection {
                latest: Some(count - latest.len()),
                ..scope.rows(quarter.start()..during.end, &query.filters)
            };
            rows::each(&mut transaction, &selection, |click| {
                let at = DateTime::from_timestamp_micros(click.at).unwrap_or_default();
                latest.push(Latest { at, link: click.link, values: click.values.map(str::to_owned) });
            })
            .await?;
            (during.end, enough) = (quarter.start(), passed * 30);
        }
    }
    Ok(latest)
}
