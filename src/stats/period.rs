//! Local days as instants, and the buckets of a chart.

use std::ops::Range;

use chrono::{
    DateTime, Datelike, Days, NaiveDate, NaiveDateTime, NaiveTime, Offset, TimeDelta, TimeZone, Timelike, Utc, Weekday,
};
use chrono_tz::Tz;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    clicks::Span,
    error::{Error, Result},
};

const MOST_BUCKETS: i64 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Interval {
    Hour,
    Day,
    Week,
    Month,
}

impl Interval {
    pub const ALL: [Self; 4] = [Self::Hour, Self::Day, Self::Week, Self::Month];

    pub fn name(self) -> &'static str {
        ["hour", "day", "week", "month"][self as usize]
    }

    /// Roughly how many of these there are in so many days.
    pub fn count_in(self, days: i64) -> i64 {
        [days * 24, days, days / 7, days / 30][self as usize]
    }
}

/// A time that the clocks repeat is its first occurrence. One that they skip is read by the clock before the change.
pub fn instant_of(local: NaiveDateTime, zone: Tz) -> DateTime<Utc> {
    let skipped = || (local - zone.offset_from_utc_datetime(&(local - Days::new(1))).fix()).and_utc();
    zone.from_local_datetime(&local).earliest().map_or_else(skipped, |time| time.to_utc())
}

/// Local dates, both included.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    pub from: NaiveDate,
    pub to: NaiveDate,
    pub zone: Tz,
}

impl Period {
    pub fn days(self) -> i64 {
        (self.to - self.from).num_days() + 1
    }

    pub fn instants(self) -> Range<DateTime<Utc>> {
        self.start_of(self.from)..self.start_of(self.to + Days::new(1))
    }

    /// As many days just before. While this period lasts, only as much of them, or every morning would look like a fall.
    pub fn compared_at(self, now: DateTime<Utc>) -> Range<DateTime<Utc>> {
        let shift = TimeDelta::days(self.days());
        let Range { start, end } = Self { from: self.from - shift, to: self.to - shift, ..self }.instants();
        let same_time = instant_of(now.with_timezone(&self.zone).naive_local() - shift, self.zone);
        start..Span::Quarter.around(same_time).end.clamp(start, end)
    }

    pub fn fitting_interval(self) -> Interval {
        match self.days() {
            ..=2 => Interval::Hour,
            3..=120 => Interval::Day,
            121..=730 => Interval::Week,
            _ => Interval::Month,
        }
    }

    /// Where each bucket begins. The first begins with the period, even in the middle of a week or month.
    pub fn bucket_starts(self, interval: Interval) -> Result<Vec<DateTime<Utc>>> {
        if interval.count_in(self.days()) > MOST_BUCKETS {
            let message =
                format!("This range has more than {MOST_BUCKETS} {}s. Choose a longer interval.", interval.name());
            return Err(Error::invalid("interval", message));
        }
        let Range { start, end } = self.instants();
        let dates = self.from.iter_days().take_while(|date| *date <= self.to);
        let mut starts = vec![start];
        match interval {
            Interval::Hour => {
                let quarters = (0..).map(|count| start + TimeDelta::minutes(15 * count)).take_while(|time| *time < end);
                starts.extend(quarters.filter(|time| time.with_timezone(&self.zone).minute() == 0));
            }
            Interval::Day => starts.extend(dates.map(|date| self.start_of(date))),
            Interval::Week => {
                starts.extend(dates.filter(|date| date.weekday() == Weekday::Mon).map(|date| self.start_of(date)))
            }
            Interval::Month => starts.extend(dates.filter(|date| date.day() == 1).map(|date| self.start_of(date))),
        }
        starts.dedup();
        Ok(starts)
    }

    fn start_of(self, date: NaiveDate) -> DateTime<Utc> {
        instant_of(date.and_time(NaiveTime::MIN), self.zone)
    }
}

#[cfg(test)]
mod tests {
    use chrono_tz::{America, Europe};

    use super::*;

    #[test]
    fn a_skipped_or_repeated_time_is_a_defined_instant() {
        let berlin = |local: &str| instant_of(local.parse().unwrap(), Europe::Berlin).to_rfc3339();
        assert_eq!(berlin("2026-03-29T02:30:00"), "2026-03-29T01:30:00+00:00");
        assert_eq!(berlin("2026-10-25T02:30:00"), "2026-10-25T00:30:00+00:00");
    }

    #[test]
    fn a_period_that_is_not_over_is_compared_with_as_much_of_the_one_before() {
        let week =
            Period { from: "2026-10-26".parse().unwrap(), to: "2026-11-01".parse().unwrap(), zone: Europe::Berlin };
        for (now, end) in [
            ("2026-10-20T12:00:00Z", "2026-10-18T22:00:00Z"),
            ("2026-10-27T08:05:00Z", "2026-10-20T07:15:00Z"),
            ("2026-11-05T00:00:00Z", "2026-10-25T23:00:00Z"),
        ] {
            let expected = "2026-10-18T22:00:00Z".parse().unwrap()..end.parse().unwrap();
            assert_eq!(week.compared_at(now.parse().unwrap()), expected, "{now}");
        }
    }

    #[test]
    fn a_day_has_as_many_hours_as_its_clocks_show() {
        for (zone, date, hours) in [
            (Europe::Berlin, "2026-10-25", 25),
            (Europe::Berlin, "2026-03-29", 23),
            (America::Havana, "2026-03-08", 23),
        ] {
            let date = date.parse().unwrap();
            assert_eq!(Period { from: date, to: date, zone }.bucket_starts(Interval::Hour).unwrap().len(), hours);
        }
    }
}
