//! The list of links, with its filters.

use chrono::Utc;
use chrono_tz::Tz;
use leptos::prelude::*;

use super::bulk::BulkBar;
use crate::{
    http::App,
    links::{
        Link, Status,
        hold::{Hold, HoldKind},
    },
    web::{
        stats::{Sparkline, path_of_link, path_of_tag},
        typed::Typed,
        ui::{CopyButton, Empty, Icon, Select, options, typed, words},
    },
};

/// A link with its address.
#[derive(Clone)]
pub struct Shown {
    pub link: Link,
    pub short_url: String,
    pub host: String,
}

impl Shown {
    pub fn new(app: &App, link: Link) -> Self {
        let host = words::host(&app.domains.name(link.domain));
        Self { short_url: app.catalog.short_url(&link), host, link }
    }
}

const STATUSES: [(Status, &str, &str); 7] = [
    (Status::Active, "active", "Active"),
    (Status::Scheduled, "scheduled", "Scheduled"),
    (Status::Expired, "expired", "Expired"),
    (Status::UsedUp, "used_up", "Used up"),
    (Status::Disabled, "disabled", "Disabled"),
    (Status::TakenDown, "taken_down", "Taken down"),
    (Status::Deleted, "deleted", "Deleted"),
];

#[component]
pub fn StatusBadge(status: Status) -> impl IntoView {
    let class = match status {
        Status::Active => "badge good",
        Status::Deleted | Status::TakenDown => "badge bad",
        _ => "badge warn",
    };
    let label = STATUSES.iter().find(|(other, ..)| *other == status).map(|(.., label)| *label);
    view! { <span class=class>{label}</span> }
}

#[component]
pub fn FlagBadge(hold: Option<Hold>) -> impl IntoView {
    hold.filter(|hold| hold.kind == HoldKind::Flagged).map(|_| view! { <span class="badge warn">"Flagged"</span> })
}

#[component]
pub fn Filters(mut tags: Vec<String>) -> impl IntoView {
    tags.extend(typed().text("tag").filter(|chosen| !tags.contains(chosen)));
    let tags = options([("", "All tags")].into_iter().chain(tags.iter().map(|tag| (tag.as_str(), tag.as_str()))));
    let statuses = options([("", "Any status")].into_iter().chain(STATUSES.map(|(_, value, label)| (value, label))));
    view! {
        <form class="filters" role="search" action="/app/" data-live="results">
            <input type="search" id="q" name="q" value=typed().get("q").to_owned() aria-label="Search links" placeholder="Search links" autocomplete="off" />
            <Select name="tag" label="Tag" options=tags bare=true />
            <Select name="status" label="Status" options=statuses bare=true />
            <Select name="sort" label="Sort" options=options([("", "Newest"), ("clicks", "Most clicks"), ("last_click", "Last clicked")]) bare=true />
            <button class="without-script">"Apply"</button>
        </form>
    }
}

#[component]
pub fn Results(
    rows: Vec<(Shown, Vec<u64>)>,
    query: Typed,
    next_cursor: Option<String>,
    zone: Tz,
    may_edit: bool,
) -> impl IntoView {
    if rows.is_empty() {
        let empty = if ["q", "tag", "status", "cursor"].iter().any(|name| query.is_on(name)) {
            view! { <Empty title="No links match">"Try other words, or "<a href="/app/">"show all links"</a>"."</Empty> }.into_any()
        } else {
            view! { <Empty title="No links yet">"Paste an address above and press Enter. Its short link is copied for you."</Empty> }.into_any()
        };
        return view! { <div id="results" class="card">{empty}</div> }.into_any();
    }
    let first = query.is_on("cursor").then(|| query.clone().with("cursor", "").href("/app/"));
    let next = next_cursor.map(|cursor| query.clone().with("cursor", cursor).href("/app/"));
    let are_deleted = query.get("status") == "deleted";
    view! {
        <form id="results" method="post" action="/app/links/bulk">
            <input type="hidden" name="back" value=query.href("/app/") />
            {query.text("tag").map(|tag| view! { <p class="onward"><a href=path_of_tag(&tag)>"Statistics of the tag "<bdi>{tag.clone()}</bdi></a></p> })}
            <ul class="card links">{rows.into_iter().map(|(shown, days)| view! { <Row shown days zone may_edit /> }).collect_view()}</ul>
            {may_edit.then(|| view! { <BulkBar are_deleted /> })}
            <div class="pager">
                {first.map(|href| view! { <a class="button" href=href>"First page"</a> })}
                {next.map(|href| view! { <a class="button" href=href rel="next">"Next page"</a> })}
            </div>
        </form>
    }
    .into_any()
}

#[component]
fn Row(shown: Shown, days: Vec<u64>, zone: Tz, may_edit: bool) -> impl IntoView {
    let Shown { link, short_url, host } = shown;
    let (status, settings) = (link.status(Utc::now()), link.settings);
    let tag = |tag: String| view! { <a class="tag" href=super::tagged(&tag)><bdi>{tag.clone()}</bdi></a> };
    let expiry = settings
        .expires_at
        .filter(|_| status == Status::Active)
        .map(|time| format!("expires {}", words::relative(time)));
    let mark = |name, label| view! { <span class="mark" role="img" aria-label=label title=label><Icon name /></span> };
    let destination = words::clipped(&words::place(&settings.url), 200);
    view! {
        <li>
            <input type="checkbox" name="id" value=link.id.0 aria-label=format!("Select {}", link.code) disabled=!may_edit />
            <div class="about">
                <div class="name">
                    <a class="short" href=super::path(link.id)><span>{format!("{host}/")}</span><bdi>{link.code.clone()}</bdi></a>
                    <CopyButton text=short_url label=format!("Copy {}", link.code) compact=true />
                    {settings.password_hash.is_some().then(|| mark("lock", "Has a password"))}
                    {settings.behaviour.varies().then(|| mark("split", "Has rules or a split"))}
                    {(status != Status::Active).then(|| view! { <StatusBadge status /> })}
                    <FlagBadge hold=link.hold />
                    {settings.title.map(|title| view! { <bdi class="title">{title}</bdi> })}
                </div>
                <p class="destination"><Icon name="arrow" /><span>{destination}</span></p>
                <p class="meta">
                    <time datetime=link.created_at.to_rfc3339() title=words::time(link.created_at, zone)>{words::relative(link.created_at)}</time>
                    {expiry.map(|expiry| view! { <span>{expiry}</span> })}
                    {settings.tags.into_iter().map(tag).collect_view()}
                </p>
            </div>
            <a class="clicks" href=path_of_link(link.id)>
                <Sparkline days />
                <span><strong>{words::number(link.clicks)}</strong>{if link.clicks == 1 { " click" } else { " clicks" }}</span>
            </a>
        </li>
    }
}
