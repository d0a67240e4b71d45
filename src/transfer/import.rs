//! An import: one thread reads and checks rows, while the batch before them is stored.

use std::sync::Arc;

use super::{
    Plan, Refusal, Report,
    batches::{self, Batch},
    quoted,
    reading::Reading,
};
use crate::{
    clicks::{self, past},
    error::{Error, Result},
    links::import::{self, Fate, Importer, Incoming},
};

const LINKS_AT_ONCE: usize = 2000;
const CLICKS_AT_ONCE: usize = 10_000;

/// Hears of each batch once it is stored.
pub trait Observer: Send {
    fn advance(&mut self, report: &Report, refusals: &[Refusal]) -> impl Future<Output = Result<()>> + Send;
}

/// One of the first rows, as it would be imported.
pub struct Sample {
    pub line: u64,
    pub link: Result<Incoming, String>,
}

impl Plan {
    pub fn samples(&self, count: usize) -> Vec<Sample> {
        let rows = self.survey.first_rows.iter().take(count);
        let link = |row| Reading::of(self, row).and_then(|mut reading| reading.link().and_then(|_| reading.incoming()));
        rows.map(|row| Sample { line: row.line, link: link(row) }).collect()
    }

    /// Each batch is stored whole or not at all, so an import that was cut short can simply be run again.
    pub async fn run(self, observer: &mut impl Observer) -> Result<Report> {
        self.check()?;
        let (mut report, plan) = (self.outlook(), Arc::new(self));
        if report.is_click_log {
            plan.add_clicks(&mut report, observer).await?;
        } else {
            plan.add_links(&mut report, observer).await?;
        }
        Ok(report)
    }

    async fn add_links(self: Arc<Self>, report: &mut Report, observer: &mut impl Observer) -> Result<()> {
        let mut importer = Importer::new(&self.catalog, &self.actor, self.dry_run)?;
        let (mut batches, reader) = batches::read(self.clone(), LINKS_AT_ONCE, |reading| reading.link());
        while let Some(mut batch) = batches.recv().await {
            for (arrival, &line) in importer.add(&mut batch.items).await?.into_iter().zip(&batch.lines) {
                report.added += u64::from(arrival.fate == Fate::Added);
                report.present += u64::from(matches!(arrival.fate, Fate::Present | Fate::Deleted));
                if arrival.fate == Fate::Deleted {
                    batch.notes.add("The link was deleted here, and stays deleted. You can restore it.", 1);
                }
                let rest = if arrival.fate == Fate::Refused { "" } else { " The link keeps its other codes." };
                batch.refusals.extend(arrival.refusal.map(|error| Refusal { line, reason: format!("{error}{rest}") }));
            }
            batch.close(report, observer).await?;
        }
        reader.await.map_err(Error::internal)??;
        importer.finish().await
    }

    async fn add_clicks(self: Arc<Self>, report: &mut Report, observer: &mut impl Observer) -> Result<()> {
        let (db, secret) = (&self.catalog.db, rand::random());
        report.notes.add("Logged clicks take the place of imported totals, and those by bots are counted apart.", 0);
        let (mut batches, reader) = batches::read(self.clone(), CLICKS_AT_ONCE, move |reading| reading.click(secret));
        while let Some(mut batch) = batches.recv().await {
            let addresses: Vec<_> = batch.items.iter().map(|(address, _)| address).collect();
            let links = import::links_at(&self.catalog, &self.actor, &addresses).await?;
            let mut clicks = Vec::with_capacity(links.len());
            for (((address, click), link), &line) in batch.items.drain(..).zip(links).zip(&batch.lines) {
                match link {
                    Some(link) => clicks.push((link, click)),
                    None => {
                        let reason = format!("There is no link {}. Import the links first.", quoted(&address.code));
                        batch.refusals.push(Refusal { line, reason });
                    }
                }
            }
            let added = past::add(db, self.actor.workspace, &clicks, self.dry_run).await?;
            report.added += added as u64;
            report.present += (clicks.len() - added) as u64;
            batch.close(report, observer).await?;
        }
        reader.await.map_err(Error::internal)??;
        if !self.dry_run {
            clicks::tidy(db).await?;
        }
        Ok(())
    }
}

impl<T> Batch<T> {
    async fn close(mut self, report: &mut Report, observer: &mut impl Observer) -> Result<()> {
        self.refusals.sort_by_key(|refusal| refusal.line);
        report.done += self.rows as u64;
        report.refused += self.refusals.len() as u64;
        report.notes.merge(&self.notes);
        observer.advance(report, &self.refusals).await
    }
}
