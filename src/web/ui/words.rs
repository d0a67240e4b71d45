//! Numbers and times as people read them.

use chrono::{DateTime, Utc};
use chrono_tz::Tz;

/// `1,234,567`
pub fn number(value: impl ToString) -> String {
    let digits = value.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// `1 link`, `2 links`
pub fn count(value: impl ToString, noun: &str) -> String {
    let value = number(value);
    format!("{value} {noun}{}", if value == "1" { "" } else { "s" })
}

/// `Sunday 25 October 2026 at 02:30 CEST`
pub fn time(time: DateTime<Utc>, zone: Tz) -> String {
    time.with_timezone(&zone).format("%A %-d %B %Y at %H:%M %Z").to_string()
}

/// `3 hours ago`, `in 2 days`
pub fn relative(time: DateTime<Utc>) -> String {
    const UNITS: [(u64, &str); 5] =
        [(365 * 1440, "year"), (30 * 1440, "month"), (1440, "day"), (60, "hour"), (1, "minute")];
    let seconds = (time - Utc::now()).num_seconds();
    let minutes = (seconds.unsigned_abs() + 5) / 60;
    let Some((length, unit)) = UNITS.into_iter().find(|(length, _)| minutes >= *length) else {
        return if seconds > 0 { "in a moment" } else { "just now" }.into();
    };
    let span = count((minutes + length / 2) / length, unit);
    if seconds > 0 { format!("in {span}") } else { format!("{span} ago") }
}

/// A URL without `https://`, in its own script.
pub fn place(url: &str) -> String {
    let url = crate::links::readable(url);
    url.strip_prefix("https://").unwrap_or(&url).to_owned()
}

/// A host in its own script.
pub fn host(host: &str) -> String {
    if host.contains("xn--") { idna::domain_to_unicode(host).0 } else { host.to_owned() }
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Ends with an ellipsis if anything is left out.
pub fn clipped(text: &str, most_chars: usize) -> String {
    text.char_indices().nth(most_chars).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
