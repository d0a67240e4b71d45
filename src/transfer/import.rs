//! An import: one thread reads and checks rows, while the batch before them is stored.

use std::{ops::ControlFlow, sync::Arc};

use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use tokio::{
    sync::mpsc,
    task::{JoinHandle, spawn_blocking},
};

use super::{
    DateOrder, Field, Refusal, Report, Source,
    columns::{self, Mapping},
    export,
    meaning::Reading,
    quoted,
    read::{Layout, Row},
    report::Notes,
    survey::Survey,
    times::{Calendar, Evidence},
    values,
};
use crate::{
    accounts::Actor,
    clicks::{self, past},
    db::DomainId,
    error::{Error, Result},
    links::{
        Catalog,
        import::{self, Fate, Importer, Incoming},
    },
};

const LINKS_AT_ONCE: usize = 2000;
const CLICKS_AT_ONCE: usize = 10_000;
const MOST_BATCH_BYTES: usize = 4 << 20;
const MOST_BATCH_CODES: usize = 10_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    /// Corrections to the mapping: a column's name or number, and what it means.
    pub columns: Vec<(String, Option<Field>)>,
    /// For links whose own domain the workspace does not have.
    pub domain: Option<String>,
    /// For times that name no zone.
    pub zone: Option<Tz>,
    pub date_order: Option<DateOrder>,
    pub dry_run: bool,
}

/// Hears of each batch once it is stored.
pub trait Observer: Send {
    fn advance(&mut self, report: &Report, refusals: &[Refusal]) -> impl Future<Output = Result<()>> + Send;
}

/// How a file will be read.
pub struct Plan {
    source: Source,
    dry_run: bool,
    /// A field that was chosen for two columns.
    doubled: Option<Field>,
    pub(super) catalog: Arc<Catalog>,
    pub(super) actor: Actor,
    pub(super) survey: Survey,
    pub(super) mapping: Mapping,
    pub(super) calendar: Calendar,
    pub(super) zone_note: String,
    pub(super) other_domain: DomainId,
    /// JSON and Waypost's own CSV, in which `NULL` is a word and only commas separate tags.
    pub(super) is_literal: bool,
}

/// One of the first rows, as it would be imported.
pub struct Sample {
    pub line: u64,
    pub link: Result<Incoming, String>,
}

/// The rows that were read since the last batch.
struct Batch<T> {
    lines: Vec<u64>,
    items: Vec<T>,
    notes: Notes,
    refusals: Vec<Refusal>,
    rows: usize,
    bytes: usize,
    codes: usize,
}

impl<T> Default for Batch<T> {
    fn default() -> Self {
        Self {
            lines: Vec::new(),
            items: Vec::new(),
            notes: Notes::default(),
            refusals: Vec::new(),
            rows: 0,
            bytes: 0,
            codes: 0,
        }
    }
}

impl Plan {
    /// Reads through the file, and stores nothing.
    pub async fn new(catalog: Arc<Catalog>, actor: Actor, source: Source, options: &Options) -> Result<Self> {
        actor.must_edit()?;
        let other_domain = catalog.domains.chosen(&actor, options.domain.as_deref())?;
        let survey = spawn_blocking(move || Survey::of(&source).map(|survey| (survey, source)));
        let (mut survey, source) = survey.await.map_err(Error::internal)??;
        let (mapping, doubled) = corrected_mapping(&survey, &options.columns)?;
        let dates = Field::TIMES.iter().filter_map(|field| survey.dates.get(mapping.column(*field)?).copied());
        let proven_order = Evidence::verdict(dates).filter(|_| options.date_order.is_none());
        if let Some(order) = proven_order {
            let first = if order == DateOrder::DayFirst { "day" } else { "month" };
            survey.notes.push(format!("Dates are read with the {first} first, as some of them must be."));
        }
        let calendar = Calendar { zone: options.zone.unwrap_or(Tz::UTC), order: options.date_order.or(proven_order) };
        Ok(Self {
            is_literal: survey.layout == Layout::Json || survey.names == export::CSV_COLUMNS,
            zone_note: format!("A time without a zone is read as {}.", calendar.zone),
            dry_run: options.dry_run,
            source,
            doubled,
            catalog,
            actor,
            survey,
            mapping,
            calendar,
            other_domain,
        })
    }

    /// Each column's name, meaning and first value.
    pub fn columns(&self) -> impl Iterator<Item = (&str, Option<Field>, &str)> {
        let names = self.survey.names.iter().enumerate();
        names.map(|(column, name)| (name.as_str(), self.mapping.field(column), self.survey.example(column)))
    }

    /// The report before any row is read.
    pub fn outlook(&self) -> Report {
        let mut notes = Notes::default();
        self.survey.notes.iter().for_each(|note| notes.add(note, 0));
        let (is_click_log, unit) = (self.mapping.has(Field::ClickTime), self.survey.layout.unit().to_owned());
        Report { is_dry_run: self.dry_run, is_click_log, unit, rows: self.survey.rows, notes, ..Report::default() }
    }

    pub fn samples(&self, count: usize) -> Vec<Sample> {
        let rows = self.survey.first_rows.iter().take(count);
        let link = |row| Reading::of(self, row).and_then(|mut reading| reading.link().and_then(|_| reading.incoming()));
        rows.map(|row| Sample { line: row.line, link: link(row) }).collect()
    }

    /// Whether the mapping has the columns that an import needs.
    pub fn check(&self) -> Result<()> {
        if let Some(field) = self.doubled {
            return Err(Error::invalid("columns", format!("Only one column can be “{}”.", field.label())));
        }
        let has = |field| self.mapping.has(field);
        let missing = match has(Field::ClickTime) {
            _ if self.survey.names.is_empty() => return Err(super::unreadable("This file holds no list of links.")),
            true if !has(Field::ClickId) => "the id of each click (click_id)",
            true if !has(Field::Code) && !has(Field::ShortLink) => "the code that was clicked (code)",
            false if !has(Field::Url) => "the destination (url)",
            _ => return Ok(()),
        };
        let names: Vec<String> = self.survey.names.iter().take(20).map(|name| quoted(name)).collect();
        Err(Error::invalid(
            "columns",
            format!("Choose the column that holds {missing}. There are {}.", names.join(", ")),
        ))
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
        let (mut batches, reader) = self.clone().read(LINKS_AT_ONCE, |reading| reading.link());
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
        let (mut batches, reader) = self.clone().read(CLICKS_AT_ONCE, move |reading| reading.click(secret));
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
            clicks::tidy(db, None).await?;
        }
        Ok(())
    }

    fn is_sum(&self, row: &Row) -> bool {
        let mut values = row.cells.iter().flatten().filter(|cell| !cell.is_empty());
        values.next().is_some_and(|label| ["total", "totals", "sum"].contains(&columns::plain(label).as_str()))
            && values.map(|cell| values::count(cell).is_ok()).reduce(|all, is_count| all && is_count) == Some(true)
    }

    /// Reads on a thread of its own, which stays one batch ahead and stops when nobody listens.
    fn read<T: Send + 'static>(
        self: Arc<Self>,
        at_once: usize,
        meaning: impl Fn(&mut Reading<'_>) -> Result<T, String> + Send + 'static,
    ) -> (mpsc::Receiver<Batch<T>>, JoinHandle<Result<()>>) {
        let (sender, batches) = mpsc::channel(1);
        let reader = spawn_blocking(move || {
            let mut batch = Batch::default();
            self.source.read(&self.survey.layout, &mut |row| {
                if row.line <= self.survey.header_line {
                    return ControlFlow::Continue(());
                }
                batch.rows += 1;
                batch.bytes += row.cells.iter().flatten().map(String::len).sum::<usize>();
                match Reading::of(&self, &row).and_then(|mut reading| Ok((meaning(&mut reading)?, reading))) {
                    Ok((item, Reading { notes, codes, .. })) => {
                        batch.codes += codes;
                        notes.iter().for_each(|note| batch.notes.add(note, 1));
                        batch.lines.push(row.line);
                        batch.items.push(item);
                    }
                    // Files that were joined repeat their header.
                    Err(_) if row.cells.as_ref() == Ok(&self.survey.names) => {}
                    Err(_) if self.is_sum(&row) => batch.notes.add("A row of totals is skipped.", 1),
                    Err(reason) => batch.refusals.push(Refusal { line: row.line, reason }),
                }
                let is_full = batch.rows == at_once || batch.bytes > MOST_BATCH_BYTES || batch.codes > MOST_BATCH_CODES;
                let is_unheard = is_full && sender.blocking_send(std::mem::take(&mut batch)).is_err();
                if is_unheard { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            _ = sender.blocking_send(batch);
            Ok(())
        });
        (batches, reader)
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

fn corrected_mapping(survey: &Survey, corrections: &[(String, Option<Field>)]) -> Result<(Mapping, Option<Field>)> {
    let (mut mapping, mut doubled) = (survey.mapping(), None);
    for (index, (name, field)) in corrections.iter().enumerate() {
        let by_number = name.parse::<usize>().ok().filter(|number| (1..=survey.names.len()).contains(number));
        let by_name = || survey.names.iter().position(|known| columns::plain(known) == columns::plain(name));
        let unknown = || Error::invalid("columns", format!("The file has no column {}.", quoted(name)));
        doubled = doubled.or(field.filter(|_| corrections[..index].iter().any(|(_, earlier)| earlier == field)));
        mapping.set(by_number.map(|number| number - 1).or_else(by_name).ok_or_else(unknown)?, *field);
    }
    Ok((mapping, doubled))
}
