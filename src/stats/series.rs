//! Lays quarter-hours, which are in order of time, onto a chart's buckets and a week's hours.

use chrono::{DateTime, Offset, TimeZone, Utc};
use chrono_tz::Tz;

use crate::clicks::{Quarter, summary::Counts};

const QUARTERS_A_DAY: i32 = 96;
/// From a Monday's midnight to the start of 1970, which was a Thursday.
const HOURS_INTO_THE_WEEK: i32 = 72;

pub fn by_bucket(mut timeline: &[(Quarter, Counts)], starts: &[DateTime<Utc>]) -> Vec<u64> {
    let mut buckets = vec![0; starts.len()];
    for (bucket, start) in buckets.iter_mut().zip(starts).rev() {
        let start = Quarter::containing(start.timestamp_micros());
        let (earlier, within) = timeline.split_at(timeline.partition_point(|(quarter, _)| *quarter < start));
        (timeline, *bucket) = (earlier, within.iter().map(|(_, counts)| counts.clicks).sum());
    }
    buckets
}

/// Clicks by local weekday, from Monday, and hour.
pub fn heat_map(timeline: &[(Quarter, Counts)], zone: Tz) -> [[u64; 24]; 7] {
    let offset = |at: Quarter| zone.offset_from_utc_datetime(&at.start().naive_utc()).fix().local_minus_utc() / 900;
    let mut week = [[0; 24]; 7];
    for day in timeline.chunk_by(|(one, _), (next, _)| one.0 / QUARTERS_A_DAY == next.0 / QUARTERS_A_DAY) {
        // Looking up the offset is the slow part, and clocks change at most once a day.
        let steady = Some(offset(day[0].0)).filter(|first| *first == offset(day[day.len() - 1].0));
        for (quarter, counts) in day {
            let hour = (quarter.0 + steady.unwrap_or_else(|| offset(*quarter))) / 4 + HOURS_INTO_THE_WEEK;
            week.as_flattened_mut()[hour as usize % (7 * 24)] += counts.clicks;
        }
    }
    week
}

#[cfg(test)]
mod tests {
    use chrono::{Datelike, Timelike};

    use super::*;

    #[test]
    fn the_heat_map_follows_the_local_clock_through_its_changes() {
        let first = Quarter::containing("2026-01-01T00:00:00Z".parse::<DateTime<Utc>>().unwrap().timestamp_micros());
        let year: Vec<_> = (0..35_000).map(|n| (Quarter(first.0 + n), Counts { clicks: n as u64, bots: 1 })).collect();
        for zone in [Tz::Europe__Berlin, Tz::Asia__Kathmandu, Tz::Australia__Lord_Howe, Tz::America__St_Johns] {
            let mut expected = [[0; 24]; 7];
            for (quarter, counts) in &year {
                let local = quarter.start().with_timezone(&zone);
                expected[local.weekday().num_days_from_monday() as usize][local.hour() as usize] += counts.clicks;
            }
            assert_eq!(heat_map(&year, zone), expected, "{zone}");
        }
    }
}
