//! A link's changes, each with a way to take it back.

use axum::{extract::State, response::Response};
use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use leptos::prelude::*;
use serde_json::Value;

use crate::{
    accounts::sign_in::sessions::SignedIn,
    db::LinkId,
    error::{Kind, Result},
    http::{App, InPath},
    links::history::{self, Entry},
    web::{
        flash::Flash,
        ui::{Card, Fold, PostButton, words},
    },
};

const UNFOLDED: usize = 5;

pub async fn revert(
    State(app): State<App>,
    user: SignedIn,
    InPath((id, version)): InPath<(LinkId, i32)>,
) -> Result<Response> {
    let flash = match history::revert(&app.catalog, &user.actor, id, version).await {
        Ok(_) => Flash::saying("The change is reverted."),
        Err(error) if matches!(error.kind, Kind::Invalid | Kind::Conflict) => {
            Flash { is_warning: true, ..Flash::saying(format!("That cannot be reverted. {error}")) }
        }
        Err(error) => return Err(error),
    };
    Ok(flash.redirect(&super::path(id)))
}

#[component]
pub fn History(
    id: LinkId,
    mut changes: Vec<Entry>,
    created_at: DateTime<Utc>,
    zone: Tz,
    may_edit: bool,
) -> impl IntoView {
    let list = move |entries: Vec<Entry>| {
        (!entries.is_empty()).then(|| view! { <ul class="rows history">{entries.into_iter().map(|entry| view! { <Change id entry zone may_edit /> }).collect_view()}</ul> })
    };
    let earlier = changes.split_off(UNFOLDED.min(changes.len()));
    view! {
        <Card title="History">
            {list(changes)}
            {list(earlier).map(|earlier| view! { <Fold title="Earlier changes">{earlier}</Fold> })}
            <p class="hint">{format!("Created on {}.", words::time(created_at, zone))}</p>
        </Card>
    }
}

#[component]
fn Change(id: LinkId, entry: Entry, zone: Tz, may_edit: bool) -> impl IntoView {
    let Entry { version, changed_at, changed_by, difference } = entry;
    let line = |(field, before): (&String, &Value)| {
        let (label, after) = (label(field), &difference.after[field]);
        if let Some(event) = event(field, after) {
            return view! { <p><strong>{event}</strong></p> }.into_any();
        }
        let (before, after) = (describe(field, before, zone), describe(field, after, zone));
        let change = if before == after {
            view! { "changed" }.into_any()
        } else {
            view! { <del><bdi>{before}</bdi></del>" → "<bdi>{after}</bdi> }.into_any()
        };
        view! { <p><strong>{label}</strong>" "{change}</p> }.into_any()
    };
    let lines = difference.before.iter().map(line).collect_view();
    let action = format!("{}/history/{version}/revert", super::path(id));
    view! {
        <li>
            <div>
                {lines}
                <p class="hint" title=words::time(changed_at, zone)>
                    {format!("{}, {}", changed_by.as_deref().unwrap_or("A former user"), words::relative(changed_at))}
                </p>
                {may_edit.then(|| view! { <PostButton action label=format!("Revert change {}", version - 1)>"Revert"</PostButton> })}
            </div>
        </li>
    }
}

/// A change that one word says.
fn event(field: &str, after: &Value) -> Option<&'static str> {
    match (field, after.as_bool()?) {
        ("deleted", true) => Some("Deleted"),
        ("deleted", false) => Some("Restored"),
        ("enabled", true) => Some("Enabled"),
        ("enabled", false) => Some("Disabled"),
        _ => None,
    }
}

fn label(field: &str) -> String {
    match field {
        "url" => "Destination".into(),
        "expired_url" => "Fallback".into(),
        "max_clicks" => "Click limit".into(),
        "has_password" => "Password".into(),
        _ => words::capitalised(&field.trim_end_matches("_at").replace('_', " ")),
    }
}

fn describe(field: &str, value: &Value, zone: Tz) -> String {
    let text = match value {
        Value::Null => "none".into(),
        Value::Bool(is_on) => if *is_on { "yes" } else { "no" }.into(),
        Value::String(time) if field.ends_with("_at") => {
            time.parse().map_or(time.clone(), |time| words::time(time, zone))
        }
        Value::String(url) if field.ends_with("url") => words::place(url),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.is_empty() => "none".into(),
        Value::Array(items) => items
            .iter()
            .map(|item| describe("url", item.get("url").unwrap_or(item), zone))
            .collect::<Vec<_>>()
            .join(", "),
        Value::Object(card) => card.values().filter_map(Value::as_str).collect::<Vec<_>>().join(", "),
        Value::Number(number) => number.to_string(),
    };
    words::clipped(&text, 120)
}
