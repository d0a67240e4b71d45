//! How a file will be read: what its survey found, with the user's corrections.

use std::sync::Arc;

use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;

use super::{
    DateOrder, Field, Report, Source,
    columns::{self, Mapping},
    export, quoted,
    read::{Layout, MOST_COLUMNS},
    report::Notes,
    survey::Survey,
    times::{Calendar, Evidence},
};
use crate::{
    accounts::Actor,
    db::DomainId,
    error::{Error, Result},
    links::Catalog,
};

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

pub struct Plan {
    pub(super) source: Source,
    pub(super) dry_run: bool,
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
}

fn corrected_mapping(survey: &Survey, corrections: &[(String, Option<Field>)]) -> Result<(Mapping, Option<Field>)> {
    if corrections.len() > MOST_COLUMNS {
        return Err(Error::invalid("columns", format!("Name at most {MOST_COLUMNS} columns.")));
    }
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
