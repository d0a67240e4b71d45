//! The cells of one row, read by field as text, counts and times.

use std::borrow::Cow;

use chrono::{DateTime, Datelike, NaiveDateTime, Utc};
use chrono_tz::Tz;
use serde::de::DeserializeOwned;

use super::{
    Field, Plan, quoted,
    read::{Layout, Row},
    times::Time,
    values,
};
use crate::{error::Error, spreadsheet};

/// What stands in text for bytes that could not be decoded, here or by the program that wrote the file.
pub const DAMAGE: char = char::REPLACEMENT_CHARACTER;
/// The fields in which a damaged character would break the link.
const EXACT: [Field; 6] =
    [Field::Url, Field::Code, Field::ShortLink, Field::CustomLink, Field::Domain, Field::ExpiredUrl];

/// An error is the reason for which the row is refused.
pub type Result<T> = std::result::Result<T, String>;

pub struct Reading<'a> {
    pub plan: &'a Plan,
    cells: &'a [String],
    /// What was assumed or changed, for the report.
    pub notes: Vec<Cow<'a, str>>,
    /// How many addresses the row brings.
    pub codes: usize,
    pub times_as_written: Vec<Option<NaiveDateTime>>,
}

impl<'a> Reading<'a> {
    pub fn of(plan: &'a Plan, row: &'a Row) -> Result<Self> {
        let cells = row.cells.as_deref().map_err(|reason| *reason)?;
        if cells.iter().skip(plan.survey.names.len()).any(|cell| !cell.is_empty()) {
            return Err("This row has more values than the header. Quote a value that contains the separator.".into());
        }
        let reading = Self { plan, cells, notes: Vec::new(), codes: 0, times_as_written: Vec::new() };
        match EXACT.into_iter().find(|field| reading.cell(*field).contains(DAMAGE)) {
            Some(field) => Err(reading
                .in_column(field, "The file's text is damaged where “\u{FFFD}” stands. Export it again, as UTF-8.")),
            None => Ok(reading),
        }
    }

    pub fn time(&mut self, field: Field) -> Result<Option<DateTime<Utc>>> {
        let time = self.plan.calendar.read(self.text(field)).map_err(|reason| self.in_column(field, &reason))?;
        let zone = |time: &Time| if time.is_local { self.plan.calendar.zone } else { Tz::UTC };
        self.times_as_written.push(time.as_ref().map(|time| time.at.with_timezone(&zone(time)).naive_local()));
        if time.as_ref().is_some_and(|time| time.at.year() >= 9999) {
            if field != Field::Expires {
                return Err(self.in_column(field, "Only an expiry can lie in the year 9999."));
            }
            self.note("An expiry in the year 9999 means never.");
            return Ok(None);
        }
        if time.as_ref().is_some_and(|time| time.is_local) {
            self.note(self.plan.zone_note.as_str());
        }
        Ok(time.map(|time| time.at))
    }

    pub fn count(&self, field: Field) -> Result<Option<i64>> {
        values::count(self.text(field)).map_err(|reason| self.in_column(field, &reason))
    }

    pub fn json<T: DeserializeOwned + Default>(&self, field: Field) -> Result<T> {
        match self.text(field) {
            "" => Ok(T::default()),
            json => serde_json::from_str(json).map_err(|fault| {
                self.in_column(field, &format!("This cannot be read: {}.", quoted(&fault.to_string())))
            }),
        }
    }

    pub fn optional(&self, field: Field) -> Option<String> {
        Some(self.text(field)).filter(|text| !text.is_empty()).map(str::to_owned)
    }

    /// The cell, unless it is a database's word for nothing.
    pub fn text(&self, field: Field) -> &'a str {
        match self.cell(field) {
            "NULL" | "\\N" if !self.plan.is_literal => "",
            text => text,
        }
    }

    pub fn cell(&self, field: Field) -> &'a str {
        let cell = self.plan.mapping.column(field).and_then(|column| self.cells.get(column)).map_or("", String::as_str);
        if self.plan.survey.layout == Layout::Json { cell } else { spreadsheet::unguarded(cell) }
    }

    pub fn note(&mut self, note: impl Into<Cow<'a, str>>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn explain(&self, error: &Error) -> String {
        match error.field.as_deref().map(|name| (name, name.parse())) {
            Some((_, Ok(field))) => self.in_column(field, &error.message),
            Some((name, _)) => format!("{name}: {error}"),
            None => error.message.clone(),
        }
    }

    pub fn in_column(&self, field: Field, reason: &str) -> String {
        match self.plan.mapping.column(field) {
            Some(column) => format!("In {}: {reason}", quoted(&self.plan.survey.names[column])),
            None => format!("{}: {reason}", field.label()),
        }
    }
}
