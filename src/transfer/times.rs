//! Dates and times, as other programs and people write them.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use super::{quoted, values, zones::in_zone};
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
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y"];
const CLOCKS: &[&str] = &["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S,%6f", "%H:%M:%S,%3f", "%H:%M:%S%.f", "%H:%M"];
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
        if values::is_blank(cell)
            || cell.parse() == Ok(0.0)
            || ["0000-00-00", "0001-01-01"].iter().any(|zero| cell.starts_with(zero))
        {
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
        time.filter(|time| time.at.year() >= 1970).map(Some).ok_or_else(refuse)
    }

    /// A spreadsheet's days since 1900, a date without separators, or Unix seconds or milliseconds.
    fn counted(self, number: f64) -> Option<Time> {
        let unix = |millis: f64| DateTime::from_timestamp_millis(millis.round() as i64);
        match number {
            // The second range is the year 9999.
            25_569.0..100_000.0 | 2_958_101.0..2_958_466.0 => {
                Some(self.local(unix(((number - 25_569.0) * 86_400.0).round() * 1000.0)?.naive_utc()))
            }
            1.97e7..3e7 | 9.999e7..1e8 => {
                Some(self.local(NaiveDate::parse_from_str(&number.to_string(), "%Y%m%d").ok()?.into()))
            }
            1e8..3e11 => Some(Time { at: unix(number * 1000.0)?, is_local: false }),
            3e11..3e14 => Some(Time { at: unix(number)?, is_local: false }),
            _ => None,
        }
    }

    fn written(self, cell: &str) -> Result<Option<Time>, String> {
        let cell = &cell.replace("a.m.", "am").replace("p.m.", "pm").replace("A.M.", "am").replace("P.M.", "pm");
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
        let Some((time, zone)) = found.and_then(|(date, rest)| with_clock(date, rest)) else { return Ok(None) };
        if zone.is_empty() {
            return Ok(Some(self.local(time)));
        }
        let unknown = || {
            format!(
                "{} names no single time zone. Set the time zone to the one that is meant, or write an offset such as +02:00.",
                quoted(zone)
            )
        };
        Ok(Some(Time { at: in_zone(time, zone, self.zone).ok_or_else(unknown)?, is_local: false }))
    }

    fn local(self, time: NaiveDateTime) -> Time {
        Time { at: instant_of(time, self.zone), is_local: true }
    }
}

/// `rest` may hold a time of day. What follows that is its zone.
fn with_clock(date: NaiveDate, rest: &str) -> Option<(NaiveDateTime, &str)> {
    let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "Tt,a".contains(c));
    if rest.is_empty() {
        return Some((date.into(), ""));
    }
    let (clock, zone) = CLOCKS.iter().find_map(|format| NaiveTime::parse_and_remainder(rest, format).ok())?;
    Some((date.and_time(clock), zone.trim()))
}

fn date<'a>(cell: &'a str, formats: &[&str]) -> Option<(NaiveDate, &'a str)> {
    let is_whole = |(date, rest): &(NaiveDate, &str)| {
        (1000..=9999).contains(&date.year()) && !rest.starts_with(|c: char| c.is_ascii_digit())
    };
    formats.iter().find_map(|format| NaiveDate::parse_and_remainder(cell, format).ok().filter(is_whole))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{jumble, seeded};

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
            "2024-01-31 15:00 CEST",
            "2024-01-31 08:00 EST",
            "2024-01-31 15:00 GMT+2",
            "2024-01-31 18:30 GMT+5:30",
            "2024-01-31 14:00:00,123",
            "2024-01-31 2:00 p.m.",
            "2024-01-31 22:00 Asia/Tokyo",
            "31-1-24 14:00",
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
        assert!(read("3-4-25", None).unwrap_err().contains("3 April or 4 March"));
        assert_eq!(read("3-4-25 12:00", Some(DateOrder::DayFirst)).unwrap(), "2025-04-03 10:00");
        assert_eq!(read("03/04/2025 12:00", Some(DateOrder::DayFirst)).unwrap(), "2025-04-03 10:00");
        assert_eq!(read("03/04/2025 12:00", Some(DateOrder::MonthFirst)).unwrap(), "2025-03-04 11:00");
    }

    #[test]
    fn an_ambiguous_abbreviation_needs_a_zone() {
        assert!(read("2024-01-31 07:00 CST", None).unwrap_err().contains("“CST” names no single time zone"));
        for (zone, hour) in [(chrono_tz::America::Chicago, "13"), (chrono_tz::Asia::Shanghai, "23")] {
            let time = Calendar { zone, order: None }.read("2024-01-31 07:00 CST").unwrap().unwrap();
            assert_eq!(time.at.format("%H").to_string(), hour);
        }
    }

    #[test]
    fn skipped_and_repeated_times_are_defined() {
        assert_eq!(read("2026-03-29 02:30", None).unwrap(), "2026-03-29 01:30");
        assert_eq!(read("2026-10-25 02:30", None).unwrap(), "2026-10-25 00:30");
    }

    #[test]
    fn what_is_no_date_is_none_or_refused() {
        assert_eq!(["", "0", "0.0", "Never", "0000-00-00 00:00:00"].map(|cell| read(cell, None).unwrap()), ["none"; 5]);
        for cell in ["soon", "2024", "2024-02-30", "1950-01-01", "2024-01-31 25:00", "2024-01-31 13:00 XYZ", "NaN"] {
            assert!(read(cell, None).is_err(), "{cell}");
        }
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn any_text_is_a_time_from_1970_on_or_is_refused(
            start in "|2024-10-27 02:30|9999-12-31 23:59:60|1970-01-01 0:0|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}|[0-9]{5,15}",
            rest in jumble(" ¦-¦+¦−¦/¦:¦.¦0¦1¦23¦99¦e¦T¦Z¦pm¦Jan¦UTC¦CEST¦Asia/Tokyo"),
            kept in 0..8_usize,
            zone in prop::sample::select(&chrono_tz::TZ_VARIANTS[..]),
        ) {
            let cell: String = start.chars().chain(rest.chars().take(kept * kept)).collect();
            Evidence::default().consider(&cell);
            let time = Calendar { zone, order: None }.read(&cell);
            prop_assert!(time.ok().flatten().is_none_or(|time| time.at.year() >= 1970));
        }

        #[test]
        fn a_written_time_is_read_back(
            minutes in 2_000_000..50_000_000_i64,
            format in "(%F|%d\\.%m\\.%Y|%-d/%-m/%y|%-d-%-m-%y|%d %b %Y|%B %-d, %Y) (%R|%T|%-I:%M %p) (%z|%:z|%Z)",
        ) {
            let at = DateTime::from_timestamp(minutes * 60, 0).unwrap();
            let cell = at.with_timezone(&chrono_tz::Europe::Berlin).format(&format).to_string();
            let time = Calendar { zone: Tz::UTC, order: Some(DateOrder::DayFirst) }.read(&cell);
            prop_assert_eq!(time.map(|time| time.map(|time| time.at)), Ok(Some(at)));
        }
    }
}
