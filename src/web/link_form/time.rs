//! Picking a time in the user's zone, and hearing it back in words.

use axum::response::Response;
use chrono::{DateTime, Months, NaiveDateTime, TimeDelta, Utc};
use chrono_tz::Tz;
use leptos::prelude::*;

use crate::{
    accounts::sign_in::sessions::SignedIn,
    error::{Error, Result},
    http::Query,
    stats::instant_of,
    web::{
        page::fragment,
        typed::Typed,
        ui::{Choices, Field, options, typed, words},
    },
};

pub const PRESETS: [(&str, &str); 6] = [
    ("never", "Never"),
    ("hour", "In an hour"),
    ("day", "In a day"),
    ("week", "In a week"),
    ("month", "In a month"),
    ("year", "In a year"),
];
const LOCAL: &str = "%Y-%m-%dT%H:%M";

/// As a `datetime-local` field holds it.
pub fn local(time: Option<DateTime<Utc>>, zone: Tz) -> String {
    time.map_or_default(|time| time.with_timezone(&zone).format(LOCAL).to_string())
}

/// A field that still shows one of the `stored` times keeps it exactly, although it shows no seconds and no offset.
pub fn time(typed: &Typed, name: &str, zone: Tz, stored: &[DateTime<Utc>]) -> Result<Option<DateTime<Utc>>> {
    let Some(text) = typed.text(name) else { return Ok(None) };
    if let Some(unchanged) = stored.iter().find(|time| local(Some(**time), zone) == text) {
        return Ok(Some(*unchanged));
    }
    let parsed = NaiveDateTime::parse_from_str(&text, LOCAL).ok().filter(|_| text.len() <= "2030-01-31T09:00".len());
    Ok(Some(instant_of(
        parsed.ok_or_else(|| Error::invalid(name, "Enter a date and a time, like 2030-01-31T09:00."))?,
        zone,
    )))
}

/// None leaves the expiry to the server's default.
pub fn expiry(typed: &Typed, zone: Tz, stored: &[DateTime<Utc>]) -> Result<Option<Option<DateTime<Utc>>>> {
    let now = Utc::now();
    Ok(Some(Some(match typed.get("expiry") {
        "never" => return Ok(Some(None)),
        "hour" => now + TimeDelta::hours(1),
        "day" => now + TimeDelta::days(1),
        "week" => now + TimeDelta::weeks(1),
        "month" => now + Months::new(1),
        "year" => now + Months::new(12),
        "exact" => time(typed, "expires_at", zone, stored)?
            .ok_or_else(|| Error::invalid("expires_at", "Pick a date and a time."))?,
        _ => return Ok(None),
    })))
}

fn in_words(typed: &Typed, zone: Tz) -> Option<String> {
    let time = expiry(typed, zone, &[]).ok()??.filter(|_| typed.is_on("expiry"))?;
    let verb = if time > Utc::now() { "Expires" } else { "Expired" };
    Some(format!("{verb} on {}, {}.", words::time(time, zone), words::relative(time)))
}

pub async fn echo(user: SignedIn, Query(typed): Query<Typed>) -> Response {
    fragment(|| in_words(&typed, user.zone))
}

#[component]
pub fn ExpiryPicker(zone: Tz, #[prop(optional)] has_default: bool) -> impl IntoView {
    let choices = has_default
        .then_some(("default", "This server’s default"))
        .into_iter()
        .chain(PRESETS)
        .chain([("exact", "On a date…")]);
    view! {
        <div class="expiry">
            <Choices name="expiry" label="Expires" options=options(choices) />
            <Field name="expires_at" label=format!("Date and time in {zone}") kind="datetime-local" />
            <output class="hint" data-echo="/app/expiry" data-from="expiry expires_at">{in_words(&typed(), zone)}</output>
        </div>
    }
}
