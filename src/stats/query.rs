//! What a report is asked for: range, zone, interval and filters.

use std::ops::Range;

use chrono::{DateTime, Datelike, NaiveDate, Utc};
use chrono_tz::{TZ_VARIANTS, Tz};

use super::{Interval, period::Period};
use crate::{
    clicks::Dimension,
    error::{Error, Result},
    text,
    visitors::{self, Device, System},
};

/// Stands for clicks without a value, in a breakdown and in a filter.
pub const NONE: &str = "(none)";
/// Stands for the values that a breakdown does not list.
pub const OTHER: &str = "(other)";

#[derive(Clone, Debug)]
pub struct Query {
    /// Local dates, both included. They default to the day of the first click, and to today.
    pub from: Option<NaiveDate>,
    pub to: Option<NaiveDate>,
    pub zone: Tz,
    pub interval: Option<Interval>,
    pub filters: Vec<(Dimension, String)>,
}

impl Query {
    pub fn all_time(zone: Tz) -> Self {
        Self { from: None, to: None, zone, interval: None, filters: Vec::new() }
    }

    /// Reads the parameters of a URL. An empty one counts as absent, and those in `scope` are left to the caller.
    pub fn parse<'a>(
        parameters: impl IntoIterator<Item = (&'a str, &'a str)>,
        scope: &[&str],
        zone: Tz,
    ) -> Result<Self> {
        let (mut query, mut seen) = (Self::all_time(zone), Vec::new());
        for (name, value) in parameters.into_iter().filter(|(_, value)| !value.is_empty()) {
            if seen.contains(&name) {
                return Err(Error::invalid(name, format!("“{name}” is given twice. Give it once.")));
            }
            seen.push(name);
            if !scope.contains(&name) {
                query.set(name, text::line(name, value, 300)?)?;
            }
        }
        if query.from.zip(query.to).is_some_and(|(from, to)| to < from) {
            return Err(Error::invalid("to", "The range ends before it begins."));
        }
        Ok(query)
    }

    /// The period, if it is known before the clicks are.
    pub(super) fn period(&self) -> Option<Period> {
        let (from, today) = (self.from?, Utc::now().with_timezone(&self.zone).date_naive());
        Some(Period { from, to: self.to.unwrap_or(today.max(from)), zone: self.zone })
    }

    /// The instants to read. Without a start, they reach past every click.
    pub(super) fn bounds(&self) -> Range<DateTime<Utc>> {
        let far = |year| NaiveDate::from_yo_opt(year, 1).unwrap_or_default();
        self.period()
            .unwrap_or(Period { from: far(1980), to: self.to.unwrap_or(far(2200)), zone: self.zone })
            .instants()
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let refuse = |expected: &str| Error::invalid(name, format!("“{value}” is not {expected}."));
        // Since 1980, every zone has been a whole number of quarter-hours from UTC.
        let date = || {
            let date = value.parse::<NaiveDate>().ok().filter(|date| (1980..2200).contains(&date.year()));
            date.ok_or_else(|| refuse("a date from 1980 to 2199, written like 2026-10-25"))
        };
        match name {
            "from" => self.from = Some(date()?),
            "to" => self.to = Some(date()?),
            "tz" => {
                let zone = TZ_VARIANTS.iter().find(|zone| zone.name().eq_ignore_ascii_case(value));
                self.zone = *zone.ok_or_else(|| refuse("a time zone, such as Europe/Berlin"))?;
            }
            "interval" => {
                let interval = Interval::ALL.into_iter().find(|interval| interval.name() == value);
                self.interval = Some(interval.ok_or_else(|| refuse("an interval: hour, day, week or month"))?);
            }
            _ => {
                let dimension = Dimension::ALL.into_iter().find(|dimension| dimension.name() == name);
                let dimension =
                    dimension.ok_or_else(|| Error::invalid(name, format!("There is no filter “{name}”.")))?;
                self.filters.push((dimension, filter_value(dimension, value).map_err(refuse)?));
            }
        }
        Ok(())
    }
}

/// The value as it is stored, or else what was expected.
fn filter_value(dimension: Dimension, value: &str) -> Result<String, &'static str> {
    let one_of =
        |names: &[&str]| names.iter().find(|name| name.eq_ignore_ascii_case(value)).map(|name| (*name).to_owned());
    let stored = |part: &str| (!part.is_empty()).then(|| part.to_ascii_lowercase());
    match dimension {
        _ if value == NONE => Ok(String::new()),
        _ if value == OTHER => Err("a single value, so it cannot be a filter"),
        Dimension::Country if value.len() == 2 && value.is_ascii() => Ok(value.to_ascii_uppercase()),
        Dimension::Country => Err("a two-letter country code"),
        Dimension::Device => one_of(&Device::ALL.map(Device::name)).ok_or("a device: desktop, mobile, tablet or other"),
        Dimension::Os => one_of(&System::ALL.map(System::name))
            .ok_or("a system: iOS, Android, Windows, macOS, Linux, ChromeOS or Other"),
        Dimension::Browser => {
            one_of(&visitors::Agent::browsers()).ok_or("a browser that statistics list, such as Firefox")
        }
        Dimension::Via => one_of(&["qr"]).ok_or("qr or (none)"),
        Dimension::Referrer => {
            let url = if value.contains("://") { value.to_owned() } else { format!("https://{value}") };
            stored(visitors::referrer_host(&url)).ok_or("a host name, such as example.com")
        }
        Dimension::Language => stored(visitors::language(value))
            .filter(|tag| visitors::primary_language(tag) == tag)
            .ok_or("a language without its region, such as pt"),
        _ => Ok(value.to_owned()),
    }
}
