//! Entries of the audit log.

use chrono_tz::Tz;
use leptos::prelude::*;

use super::words;
use crate::accounts::audit::Entry;

#[component]
pub fn AuditRows(entries: Vec<Entry>, zone: Tz) -> impl IntoView {
    let row = |entry: Entry| {
        view! {
            <li>
                <div>
                    <p>{entry.action}</p>
                    <p class="meta">
                        <span>{entry.actor.unwrap_or_else(|| "Command line".into())}</span>
                        {entry.workspace.map(|name| view! { <span><bdi>{name}</bdi></span> })}
                        <span title=words::time(entry.at, zone)>{words::relative(entry.at)}</span>
                    </p>
                </div>
            </li>
        }
    };
    view! { <ul class="rows">{entries.into_iter().map(row).collect_view()}</ul> }
}
