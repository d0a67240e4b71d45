//! The controls that change the view. Each is a plain link or form.

use leptos::prelude::*;

use super::{
    labels,
    view::{RANGES, View},
};
use crate::{
    clicks::Dimension,
    stats::Interval,
    web::{
        links,
        ui::{Field, FormState, Icon, words},
    },
};

/// More bars than this cannot be told apart.
const MOST_BARS: i64 = 750;

#[component]
pub fn Ranges<'a>(view: &'a View) -> impl IntoView + use<> {
    let preset = |(name, label, _): (&str, &'static str, _)| {
        let href = view.with(&[("range", name), ("from", ""), ("to", ""), ("interval", "")]);
        view! { <a href=href aria-current=(view.range() == Some(name)).then_some("true")>{label}</a> }
    };
    let kept = view
        .parameters
        .0
        .iter()
        .filter(|(name, _)| !["range", "from", "to", "tz", "interval"].contains(&name.as_str()));
    let kept =
        kept.cloned().map(|(name, value)| view! { <input type="hidden" name=name value=value /> }).collect_view();
    let is_at_fault = ["from", "to", "tz"].iter().any(|name| expect_context::<FormState>().is_at_fault(name));
    view! {
        <nav class="segments" aria-label="Range" data-wants-zone=view.wants_zone.then_some("")>{RANGES.map(preset)}</nav>
        <details class="menu" open=is_at_fault>
            <summary class=if view.range().is_none() { "button chosen" } else { "button" }>"Custom"</summary>
            <form class="stack" action=view.path.clone()>
                {kept}
                <Field name="from" label="From" kind="date" required=true />
                <Field name="to" label="To" kind="date" required=true />
                <Field name="tz" label="Time zone" placeholder="Europe/Berlin" />
                <button class="primary">"Apply range"</button>
            </form>
        </details>
    }
}

#[component]
pub fn Intervals<'a>(view: &'a View, chosen: Interval, days: i64) -> impl IntoView + use<> {
    let fitting: Vec<Interval> = Interval::ALL
        .into_iter()
        .filter(|interval| *interval == chosen || (2..=MOST_BARS).contains(&interval.count_in(days)))
        .collect();
    let link = |interval: Interval| {
        view! { <a href=view.with(&[("interval", interval.name())]) aria-current=(interval == chosen).then_some("true")>{words::capitalised(interval.name())}</a> }
    };
    (fitting.len() > 1).then(
        || view! { <nav class="segments" aria-label="Interval">{fitting.into_iter().map(link).collect_view()}</nav> },
    )
}

#[component]
pub fn Export<'a>(view: &'a View) -> impl IntoView + use<> {
    view! {
        <details class="menu">
            <summary class="button"><Icon name="download" />"Export"</summary>
            <div>
                <a href=view.parameters.href("/app/stats/figures.csv") download>"These figures as CSV"</a>
                <a href=view.parameters.href("/app/stats/clicks.csv") download>"Every click as CSV"</a>
            </div>
        </details>
    }
}

/// The filters in force, each a link that removes it.
#[component]
pub fn Chips<'a>(view: &'a View) -> impl IntoView + use<> {
    let link = view.link.as_ref().filter(|_| !view.is_shared).map(|link| ("link", "Link", link.code.clone()));
    let tag = view.parameters.text("tag").map(|tag| ("tag", "Tag", tag));
    let filters = Dimension::ALL.into_iter().filter_map(|dimension| {
        Some((
            dimension.name(),
            labels::dimension(dimension).0,
            labels::value(dimension, &view.parameters.text(dimension.name())?),
        ))
    });
    let chip = |(name, kind, value): (&str, &'static str, String)| {
        let label = format!("Remove filter {kind} {value}");
        view! { <a class="chip" href=view.with(&[(name, "")]) aria-label=label>{kind}" "<strong><bdi>{value}</bdi></strong><Icon name="close" /></a> }
    };
    let chips: Vec<_> = tag.into_iter().chain(link).chain(filters).map(chip).collect();
    (!chips.is_empty()).then(|| view! { <div class="row apart"><div class="row">{chips}</div><Subject view /></div> })
}

/// Leads to the link or the tag that the figures are about.
#[component]
fn Subject<'a>(view: &'a View) -> impl IntoView + use<> {
    let onward = match (&view.link, view.parameters.text("tag")) {
        _ if view.is_shared => vec![],
        (Some(link), _) if view.may_edit && link.deleted_at.is_none() => {
            vec![("Share statistics", format!("{}#sharing", links::path(link.id))), ("Edit link", links::path(link.id))]
        }
        (Some(link), _) => vec![("View link", links::path(link.id))],
        (None, Some(tag)) => vec![("Links with this tag", links::tagged(&tag))],
        (None, None) => vec![],
    };
    let link = |(label, href): (&'static str, String)| view! { <a href=href>{label}</a> };
    (!onward.is_empty()).then(|| view! { <p class="onward">{onward.into_iter().map(link).collect_view()}</p> })
}
