//! Dates and times, as other programs and people write them.

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeZone, Utc};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use super::{quoted, values};
use crate::stats::instant_of;

const PLAIN: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%Y.%m.%d",
    "%d %B %Y",
    "%d-%B-%Y",
    "%d-%B-%y",
    "%B %d, %Y",
    "%B %d %Y",
    "%A, %d %B %Y",
    "%A, %B %d, %Y",
    "%A %B %d %Y",
];
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"];
const CLOCKS: &[&str] = &["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// Which orders a column's dates prove, as `31/01/2024` does.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    day_first: bool,
    month_first: bool,
}

impl Evidence {
    pub fn consider(&mut self, cell: &str) {
        if matches!(cell.as_bytes(), [b'0'..=b'9', b'/' | b'-', ..] | [b'0'..=b'9', _, b'/' | b'-', ..]) {
            let (day_first, month_first) = (date(cell, DAY_FIRST).is_some(), date(cell, MONTH_FIRST).is_some());
            self.day_first |= day_first && !month_first;
            self.month_first |= month_first && !day_first;
        }
    }

    /// None if they prove neither order, or both.
    pub fn verdict(columns: impl Iterator<Item = Self> + Clone) -> Option<DateOrder> {
        match (columns.clone().any(|column| column.day_first), columns.into_iter().any(|column| column.month_first)) {
            (true, false) => Some(DateOrder::DayFirst),
            (false, true) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Calendar {
    pub zone: Tz,
    pub order: Option<DateOrder>,
}

pub struct Time {
    pub at: DateTime<Utc>,
    /// It named no zone.
    pub is_local: bool,
}

impl Calendar {
    pub fn read(self, cell: &str) -> Result<Option<Time>, String> {
        if values::is_blank(cell) || cell.parse() == Ok(0.0) || cell.starts_with("0000-00-00") {
            return Ok(None);
        }
        let time = match DateTime::parse_from_rfc3339(cell) {
            Ok(at) => Some(Time { at: at.to_utc(), is_local: false }),
            Err(_) => match cell.parse().or_else(|_| cell.replace(',', ".").parse()) {
                Ok(number) => self.counted(number),
                Err(_) => self.written(cell)?,
            },
        };
        let refuse = || format!("{} is not a date from 1970 on, such as 2025-04-03 14:30.", quoted(cell));
        time.filter(|time| (1970..=9998).contains(&time.at.year())).map(Some).ok_or_else(refuse)
    }

    /// A spreadsheet's days since 1900, a date without separators, or Unix seconds or milliseconds.
    fn counted(self, number: f64) -> Option<Time> {
        let unix = |millis: f64| DateTime::from_timestamp_millis(millis.round() as i64);
        match number {
            25_569.0..100_000.0 => self.local(unix(((number - 25_569.0) * 86_400.0).round() * 1000.0)?.naive_utc()),
            1.97e7..3e7 => self.local(NaiveDate::parse_from_str(&number.to_string(), "%Y%m%d").ok()?.into()),
            1e8..1e11 => Some(Time { at: unix(number * 1000.0)?, is_local: false }),
            1e11..1e14 => Some(Time { at: unix(number)?, is_local: false }),
            _ => None,
        }
    }

    fn written(self, cell: &str) -> Result<Option<Time>, String> {
        let found = match (date(cell, PLAIN), self.order) {
            (Some(found), _) => Some(found),
            (None, Some(DateOrder::DayFirst)) => date(cell, DAY_FIRST),
            (None, Some(DateOrder::MonthFirst)) => date(cell, MONTH_FIRST),
            (None, None) => match (date(cell, DAY_FIRST), date(cell, MONTH_FIRST)) {
                (Some((one, _)), Some((other, _))) if one != other => {
                    let (cell, one, other) = (quoted(cell), one.format("%-d %B"), other.format("%-d %B"));
                    return Err(format!(
                        "{cell} is ambiguous: {one} or {other}. Set the date order to day-first or month-first."
                    ));
                }
                (one, other) => one.or(other),
            },
        };
        Ok(found.and_then(|(date, rest)| self.on(date, rest)))
    }

    /// `rest` may hold a time of day, and after it a zone.
    fn on(self, date: NaiveDate, rest: &str) -> Option<Time> {
        let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "Tt,a".contains(c));
        if rest.is_empty() {
            return self.local(date.into());
        }
        let (clock, zone) = CLOCKS.iter().find_map(|format| NaiveTime::parse_and_remainder(rest, format).ok())?;
        let (time, zone) = (date.and_time(clock), zone.trim());
        if zone.is_empty() {
            return self.local(time);
        }
        let offset = zone.trim_start_matches("GMT").trim_start_matches("UTC").trim_end_matches("UTC").trim();
        let offset: FixedOffset = match offset {
            "" | "Z" | "z" => FixedOffset::east_opt(0)?,
            hours if hours.len() == 3 => format!("{hours}:00").parse().ok()?,
            offset => offset.parse().ok()?,
        };
        Some(Time { at: offset.from_local_datetime(&time).single()?.to_utc(), is_local: false })
    }

    fn local(self, time: NaiveDateTime) -> Option<Time> {
        (time.year() < 9999).then(|| Time { at: instant_of(time, self.zone), is_local: true })
    }
}

fn date<'a>(cell: &'a str, formats: &[&str]) -> Option<(NaiveDate, &'a str)> {
    let is_whole =
        |(date, rest): &(NaiveDate, &str)| date.year() >= 1000 && !rest.starts_with(|c: char| c.is_ascii_digit());
    formats.iter().find_map(|format| NaiveDate::parse_and_remainder(cell, format).ok().filter(is_whole))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cell: &str, order: Option<DateOrder>) -> Result<String, String> {
        let time = Calendar { zone: chrono_tz::Europe::Berlin, order }.read(cell)?;
        Ok(time.map_or("none".into(), |time| time.at.format("%F %R").to_string()))
    }

    #[test]
    fn one_instant_is_read_in_any_spelling() {
        for cell in [
            "2024-01-31T21:00:00+08:00",
            "2024-01-31 13:00:00 +0000",
            "2024-01-31 13:00:00 +0000 UTC",
            "2024-01-31 08:00:00.000-05",
            "2024-01-31 13:00 UTC",
            "2024-01-31 14:00:00",
            "2024/1/31 14:00",
            "31.01.24 14:00",
            "31/01/2024 14:00",
            "1/31/24 2:00 PM",
            "31 Jan 2024 14:00:00",
            "January 31, 2024 at 2:00\u{202F}pm",
            "Wed, 31 Jan 2024 13:00:00 GMT",
            "45322.5833333333",
            "1706706000",
            "1706706000000",
        ] {
            assert_eq!(read(cell, None).as_deref(), Ok("2024-01-31 13:00"), "{cell}");
        }
    }

    #[test]
    fn an_ambiguous_date_needs_an_order() {
        assert!(read("03/04/2025", None).unwrap_err().contains("3 April or 4 March"));
        assert_eq!(read("03/04/2025 12:00", Some(DateOrder::DayFirst)).unwrap(), "2025-04-03 10:00");
        assert_eq!(read("03/04/2025 12:00", Some(DateOrder::MonthFirst)).unwrap(), "2025-03-04 11:00");
    }

    #[test]
    fn skipped_and_repeated_times_are_defined() {
        assert_eq!(read("2026-03-29 02:30", None).unwrap(), "2026-03-29 01:30");
        assert_eq!(read("2026-10-25 02:30", None).unwrap(), "2026-10-25 00:30");
    }

    #[test]
    fn what_is_no_date_is_none_or_refused() {
        assert_eq!(["", "0", "0.0", "Never", "0000-00-00 00:00:00"].map(|cell| read(cell, None).unwrap()), ["none"; 5]);
        for cell in ["soon", "2024", "2024-02-30", "1950-01-01", "2024-01-31 25:00", "2024-01-31 13:00 EST", "NaN"] {
            assert!(read(cell, None).is_err(), "{cell}");
        }
    }
}
