//! Time zones, as they are written after a time.

use chrono::{DateTime, FixedOffset, NaiveDateTime, Offset, TimeZone, Utc};
use chrono_tz::{OffsetName, Tz};

use crate::stats::instant_of;

/// Abbreviations with one common meaning, by their hours east of UTC. `CST` and `IST` have several.
const ZONES: &[(i32, &str)] = &[
    (-8, "PST"),
    (-7, "PDT MST"),
    (-6, "MDT"),
    (-5, "CDT EST"),
    (-4, "EDT"),
    (0, "Z WET"),
    (1, "BST CET MEZ WEST"),
    (2, "CEST EET MESZ SAST"),
    (3, "EEST MSK"),
    (8, "AWST HKT SGT"),
    (9, "JST KST"),
    (10, "AEST"),
    (11, "AEDT"),
    (12, "NZST"),
    (13, "NZDT"),
];

/// `zone` is an offset, a name such as `Europe/Berlin`, or an abbreviation, for which the chosen zone's meaning comes first.
pub fn in_zone(time: NaiveDateTime, zone: &str, chosen: Tz) -> Option<DateTime<Utc>> {
    let offset = zone.trim_start_matches("GMT").trim_start_matches("UTC").trim_end_matches("UTC").trim();
    let offset: FixedOffset = match offset.as_bytes() {
        [] => Utc.fix(),
        [b'+' | b'-', _] | [b'+' | b'-', _, _] => FixedOffset::east_opt(offset.parse::<i32>().ok()? * 3600)?,
        [b'+' | b'-', _, b':', ..] => format!("{}0{}", &offset[..1], &offset[1..]).parse().ok()?,
        [b'+' | b'-' | 0xE2, ..] => offset.parse().ok()?,
        _ if zone.contains('/') => return Some(instant_of(time, zone.parse().ok()?)),
        _ => {
            let is_meant = |name: &str| name.eq_ignore_ascii_case(zone);
            let own = chosen.offset_from_local_datetime(&time);
            match [own.earliest(), own.latest()]
                .into_iter()
                .flatten()
                .find(|own| own.abbreviation().is_some_and(is_meant))
            {
                Some(own) => own.fix(),
                None => {
                    FixedOffset::east_opt(ZONES.iter().find(|(_, names)| names.split(' ').any(is_meant))?.0 * 3600)?
                }
            }
        }
    };
    Some(offset.from_local_datetime(&time).single()?.to_utc())
}
