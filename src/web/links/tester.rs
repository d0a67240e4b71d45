//! Shows where a given visitor would go, by the same function that decides real visits.

use chrono::Utc;
use chrono_tz::Tz;
use leptos::prelude::*;

use crate::{
    db::LinkId,
    error::Result,
    links::{Link, Outcome, Route, Status, Visit},
    visitors::{Agent, Device, System, Traits},
    web::{
        link_form::{devices, systems, time},
        typed::Typed,
        ui::{Field, Fold, Select, typed, words},
    },
};

pub const FIELDS: [&str; 6] = ["as_device", "as_os", "as_country", "as_language", "as_query", "as_time"];

pub fn verdict(link: &Link, typed: &Typed, zone: Tz) -> String {
    try_visit(link, typed, zone).unwrap_or_else(|error| error.message)
}

fn try_visit(link: &Link, typed: &Typed, zone: Tz) -> Result<String> {
    let device = typed.choices("as_device")?.pop().unwrap_or(Device::ALL[0]);
    let agent = Agent::person(device, typed.choices("as_os")?.pop().unwrap_or(System::ALL[0]));
    let (country, now) =
        (typed.get("as_country").trim().to_uppercase(), time(typed, "as_time", zone, &[])?.unwrap_or_else(Utc::now));
    let visitor = Traits { agent, country: &country, language: typed.get("as_language").trim(), fingerprint: 0 };
    let visit = Visit {
        query: typed.get("as_query").trim().trim_start_matches('?'),
        visitor,
        confirmed: true,
        ..Visit::default()
    };

    let (route, behaviour) = (Route::from(link), &link.settings.behaviour);
    let rule = behaviour.rules.iter().position(|rule| rule.when.hold(&visitor, visit.query, now));
    let is_active = link.status(now) == Status::Active;
    let gate =
        if is_active && link.settings.password_hash.is_some() { "After the password, they go" } else { "They go" };
    Ok(match (route.decide(&visit, now), rule) {
        (Outcome::Redirect(to), _) if !is_active => format!("{gate} to the fallback, {}", to.location),
        (Outcome::Redirect(to), Some(rule)) => format!("{gate} by rule {} to {}", rule + 1, to.location),
        (Outcome::Redirect(to), None) if behaviour.split.is_empty() => format!("{gate} to {}", to.location),
        (Outcome::Redirect(_), None) => {
            let total: f64 = behaviour.split.iter().map(|variant| f64::from(variant.weight)).sum();
            let arms = behaviour
                .split
                .iter()
                .map(|variant| format!("{} ({:.0}%)", variant.url, f64::from(variant.weight) / total * 100.0));
            format!("{gate} to {}", arms.collect::<Vec<_>>().join(" or "))
        }
        (Outcome::NotYet(start), _) => format!("They are told to come back on {}.", words::time(start, zone)),
        _ => "They are told that the link no longer works.".into(),
    })
}

#[component]
pub fn Tester(id: LinkId, verdict: String) -> impl IntoView {
    view! {
        <div class="card" id="test">
            <Fold title="Test as a visitor" open=FIELDS.iter().any(|name| typed().is_on(name))>
                <form class="stack" action=format!("{}#test", super::path(id)) data-live="verdict">
                    <div class="columns">
                        <Select name="as_device" label="Their device" options=devices() />
                        <Select name="as_os" label="Their system" options=systems() />
                        <Field name="as_country" label="Their country" placeholder="DE" />
                    </div>
                    <div class="columns">
                        <Field name="as_language" label="Their language" placeholder="de" />
                        <Field name="as_query" label="Their query" placeholder="name=value" />
                        <Field name="as_time" label="Time of the visit" kind="datetime-local" />
                    </div>
                    <button class="without-script">"Test"</button>
                    <div aria-live="polite"><p class="verdict" id="verdict">{verdict}</p></div>
                    <p class="hint">"This tests the link as it is saved, and counts no click."</p>
                </form>
            </Fold>
        </div>
    }
}
