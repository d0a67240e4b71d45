//! Statistics as CSV: a report's figures, or the click rows behind them.

use chrono::{DateTime, SecondsFormat};
use futures_util::{Stream, StreamExt, TryStreamExt};
use sqlx::{Postgres, pool::PoolConnection, postgres::PgRow};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::{Query, Report, Scope, Stats};
use crate::{
    clicks::{Dimension, rows},
    error::{Error, Result},
    links,
    spreadsheet::Sheet,
};

const ROWS_PER_CHUNK: usize = 2000;

/// One line for each figure: what it breaks down by, the value, and the count.
pub fn of_report(report: &Report) -> Vec<u8> {
    let mut sheet = Sheet::with_header(["breakdown", "value", "count"]);
    let totals = report.totals;
    let visitors = if totals.visitors_estimated { "visitors (estimated)" } else { "visitors" };
    let mut line = |breakdown: &str, value: &str, count: u64| sheet.row([breakdown, value, &count.to_string()]);
    for (name, count) in [("clicks", totals.clicks), (visitors, totals.visitors), ("bots", totals.bots)] {
        line("total", name, count);
    }
    report.series.iter().for_each(|bucket| line(report.interval.name(), &bucket.start.to_rfc3339(), bucket.clicks));
    report.links.iter().for_each(|link| line("link", &link.value, link.clicks));
    for dimension in Dimension::ALL {
        report.breakdown(dimension).iter().for_each(|row| line(dimension.name(), &row.value, row.clicks));
    }
    sheet.into_bytes()
}

impl Stats {
    /// Streams the click rows of a view, in the order in which they are stored.
    pub async fn csv_of_clicks(
        &self,
        scope: Scope,
        query: Query,
    ) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
        let mut connection = self.downloads.acquire().await?;
        let (stats, (sender, receiver)) = (self.clone(), mpsc::channel(2));
        crate::background::spawn(async move {
            if let Err(error) = stats.send_clicks(&mut connection, &scope, &query, &sender).await {
                // Returning it to the pool would first read the rest of the rows.
                connection.close_on_drop();
                _ = sender.send(Err(error)).await;
            }
        });
        Ok(ReceiverStream::new(receiver))
    }

    async fn send_clicks(
        &self,
        connection: &mut PoolConnection<Postgres>,
        scope: &Scope,
        query: &Query,
        sender: &mpsc::Sender<Result<Vec<u8>>>,
    ) -> Result<()> {
        let send = async |sheet: Sheet| {
            let sent = sender.send_timeout(Ok(sheet.into_bytes()), std::time::Duration::from_secs(60)).await;
            sent.map_err(|_| Error::unavailable())
        };
        send(Sheet::with_header(
            ["time", "link", "visitor", "is_bot"].into_iter().chain(Dimension::ALL.map(Dimension::name)),
        ))
        .await?;
        let mut selection = scope.rows(query.bounds(), &query.filters).query();
        let mut chunks = selection.build().persistent(false).fetch(&mut **connection).try_chunks(ROWS_PER_CHUNK);
        while let Some(chunk) = chunks.next().await {
            send(self.sheet_of(&chunk.map_err(|failed| failed.1)?, query).await?).await?;
        }
        Ok(())
    }

    async fn sheet_of(&self, rows: &[PgRow], query: &Query) -> Result<Sheet> {
        let clicks = rows.iter().map(rows::click).collect::<Result<Vec<_>>>()?;
        let names =
            links::names_of(self.catalog.db.pool(), &clicks.iter().map(|click| click.link).collect::<Vec<_>>()).await?;
        let mut sheet = Sheet::default();
        for click in clicks {
            let time = DateTime::from_timestamp_micros(click.at).unwrap_or_default().with_timezone(&query.zone);
            let (time, visitor) = (time.to_rfc3339_opts(SecondsFormat::Secs, true), format!("v{:016x}", click.visitor));
            let code = names.get(&click.link).map_or_default(links::Name::cell);
            sheet.row(
                [time.as_str(), &code, &visitor, if click.is_bot { "true" } else { "false" }]
                    .into_iter()
                    .chain(click.values),
            );
        }
        Ok(sheet)
    }
}
