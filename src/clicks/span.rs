//! The stretches of UTC time that rollups cover.

use std::ops::Range;

use chrono::{DateTime, Datelike, Months, NaiveTime, TimeDelta, Timelike, Utc};

const QUARTER_MICROS: i64 = 15 * 60 * 1_000_000;

/// Quarter-hours since 1970. Every time zone's days and hours begin on one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quarter(pub i32);

impl Quarter {
    pub fn containing(micros: i64) -> Self {
        Self(micros.div_euclid(QUARTER_MICROS) as i32)
    }

    pub fn start(self) -> DateTime<Utc> {
        DateTime::from_timestamp(900 * i64::from(self.0), 0).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Span {
    Quarter,
    ThreeHours,
    SixHours,
    HalfDay,
    Day,
    /// From the 1st, 11th or 21st of a month.
    TenDays,
    Month,
}

impl Span {
    /// Each is made of a few of the one before, so any range is made of few in all.
    pub const ALL: [Self; 7] =
        [Self::Quarter, Self::ThreeHours, Self::SixHours, Self::HalfDay, Self::Day, Self::TenDays, Self::Month];

    /// What it is rebuilt from. Up to a day that is three-hour spans, which keep the most values.
    pub fn made_of(self) -> Self {
        match self {
            Self::Quarter | Self::ThreeHours => Self::Quarter,
            Self::SixHours | Self::HalfDay | Self::Day => Self::ThreeHours,
            Self::TenDays => Self::Day,
            Self::Month => Self::TenDays,
        }
    }

    /// The most that it can have, if it is made of whole days.
    pub fn most_days(self) -> Option<i32> {
        match self {
            Self::Day => Some(1),
            Self::TenDays => Some(11),
            Self::Month => Some(31),
            _ => None,
        }
    }

    /// The span that `time` falls in.
    pub fn around(self, time: DateTime<Utc>) -> Range<DateTime<Utc>> {
        let day = time.date_naive().and_time(NaiveTime::MIN).and_utc();
        let hours = |count: u32| {
            let start = day + TimeDelta::hours((time.hour() / count * count).into());
            start..start + TimeDelta::hours(count.into())
        };
        match self {
            Self::Quarter => {
                let start = Quarter::containing(time.timestamp_micros()).start();
                start..start + TimeDelta::minutes(15)
            }
            Self::ThreeHours => hours(3),
            Self::SixHours => hours(6),
            Self::HalfDay => hours(12),
            Self::Day => hours(24),
            Self::TenDays => {
                let (month, days_before) = (Self::Month.around(time), (day.day0() / 10 * 10).min(20));
                let start = month.start + TimeDelta::days(days_before.into());
                start..if days_before == 20 { month.end } else { start + TimeDelta::days(10) }
            }
            Self::Month => {
                let start = day - TimeDelta::days(day.day0().into());
                start..start + Months::new(1)
            }
        }
    }

    /// Covers `range` exactly, in order of time, with spans as long as will fit.
    pub fn cover(range: Range<DateTime<Utc>>) -> Vec<(Self, Range<DateTime<Utc>>)> {
        let (mut pieces, mut span, mut rest) = (Vec::new(), Self::Quarter, range);
        for longer in Self::ALL.into_iter().skip(1) {
            let inner = longer.around(rest.start - TimeDelta::microseconds(1)).end..longer.around(rest.end).start;
            if inner.is_empty() {
                break;
            }
            pieces.extend([(span, rest.start..inner.start), (span, inner.end..rest.end)]);
            (span, rest) = (longer, inner);
        }
        pieces.push((span, rest));
        pieces.retain(|(_, range)| !range.is_empty());
        pieces.sort_unstable_by_key(|(_, range)| range.start);
        pieces
    }
}
