//! Lists with bars, in which every row is a filter, and the latest clicks.

use leptos::prelude::*;

use super::{labels, view::View};
use crate::{
    clicks::Dimension,
    error::Result,
    http::App,
    links,
    stats::{Latest, NONE, OTHER, Query, Report},
    web::ui::{Card, Empty, words},
};

const UNFOLDED_ROWS: usize = 7;
const LATEST_CLICKS: usize = 10;

struct Bar {
    label: String,
    clicks: u64,
    filter: Option<String>,
}

#[component]
pub fn Breakdowns<'a>(view: &'a View, report: &'a Report) -> impl IntoView + use<> {
    use Dimension::*;
    let mut lists = Vec::new();
    if view.link.is_none() {
        let bars = report.links.iter().map(|link| Bar {
            label: link.link.as_ref().map_or("All others".into(), |(_, label)| label.clone()),
            clicks: link.clicks,
            filter: link.link.as_ref().map(|(id, _)| view.with(&[("link", &id.to_string())])),
        });
        lists.push(("Top links", bars.collect::<Vec<_>>()));
    }
    for dimension in [
        Referrer,
        Country,
        Region,
        City,
        Destination,
        Browser,
        Os,
        Language,
        Device,
        Via,
        UtmSource,
        UtmMedium,
        UtmCampaign,
    ] {
        let rows = report.breakdown(dimension);
        let says_nothing = !matches!(dimension, Referrer | Country) && rows.iter().all(|row| row.value == NONE);
        if says_nothing || (view.is_shared && dimension == Destination) {
            continue;
        }
        let bars = rows.iter().map(|row| Bar {
            label: labels::value(dimension, &row.value),
            clicks: row.clicks,
            filter: (row.value != OTHER).then(|| view.with(&[(dimension.name(), &row.value)])),
        });
        lists.push((labels::dimension(dimension).1, bars.collect()));
    }
    let total = report.totals.clicks;
    view! { <div class="lists">{lists.into_iter().map(|(title, bars)| view! { <BarList title bars total /> }).collect_view()}</div> }
}

#[component]
fn BarList(title: &'static str, mut bars: Vec<Bar>, total: u64) -> impl IntoView {
    let longest = bars.iter().filter(|bar| bar.filter.is_some()).map(|bar| bar.clicks).max().unwrap_or(total);
    let row = move |bar: Bar| {
        let width = if bar.filter.is_some() { bar.clicks as f64 / longest as f64 * 100.0 } else { 0.0 };
        let share = bar.clicks as f64 / total as f64 * 100.0;
        view! {
            <li>
                <a href=bar.filter title=(bar.label.len() > 24).then(|| bar.label.clone())>
                    <svg aria-hidden="true"><rect width=format!("{width:.1}%") height="100%" rx="5" /></svg>
                    <bdi>{bar.label.clone()}</bdi>
                    <b>{words::number(bar.clicks)}</b>
                    <small>{if share < 1.0 { "<1%".into() } else { format!("{share:.0}%") }}</small>
                </a>
            </li>
        }
    };
    let more = bars.split_off(if bars.len() > UNFOLDED_ROWS + 1 { UNFOLDED_ROWS } else { bars.len() });
    let list = move |bars: Vec<Bar>| view! { <ul class="bars">{bars.into_iter().map(row).collect_view()}</ul> };
    view! {
        <section class="card">
            <h2>{title}</h2>
            {list(bars)}
            {(!more.is_empty()).then(|| view! { <details class="more"><summary>{format!("{} more", more.len())}</summary>{list(more)}</details> })}
        </section>
    }
}

/// A recent click with its link's code.
pub struct Recent(Latest, String, chrono_tz::Tz);

pub async fn latest(app: &App, view: &View, query: &Query) -> Result<Vec<Recent>> {
    let clicks = app.stats.latest(&view.scope, query, LATEST_CLICKS).await?;
    let names = links::names_of(app.db.pool(), &clicks.iter().map(|click| click.link).collect::<Vec<_>>()).await?;
    let recent = |click: Latest| {
        let code = names.get(&click.link).map_or("A purged link".into(), links::Name::label);
        Recent(click, code, query.zone)
    };
    Ok(clicks.into_iter().map(recent).collect())
}

pub fn latest_rows(clicks: Vec<Recent>) -> AnyView {
    if clicks.is_empty() {
        return view! { <Empty title="No clicks in this view">"Share a link, or choose a longer range. New clicks appear here within seconds."</Empty> }.into_any();
    }
    let row = |Recent(click, code, zone)| {
        let label = |dimension: Dimension| {
            labels::value(
                dimension,
                Some(click.values[dimension as usize].as_str()).filter(|value| !value.is_empty()).unwrap_or(NONE),
            )
        };
        let source =
            if click.values[Dimension::Via as usize].is_empty() { Dimension::Referrer } else { Dimension::Via };
        view! {
            <li>
                <strong><bdi>{code}</bdi></strong>
                <span>{label(Dimension::Country)}</span>
                <span>{format!("{} on {}", label(Dimension::Browser), label(Dimension::Os))}</span>
                <span>{label(source)}</span>
                <time datetime=click.at.to_rfc3339() title=words::time(click.at, zone)>{words::relative(click.at)}</time>
            </li>
        }
    };
    view! { <ul class="latest">{clicks.into_iter().map(row).collect_view()}</ul> }.into_any()
}

#[component]
pub fn LatestClicks(clicks: Vec<Recent>, source: String) -> impl IntoView {
    view! { <Card title="Latest clicks"><div data-refresh=source>{latest_rows(clicks)}</div></Card> }
}
