//! Composes the statistics page.

use axum::response::Response;
use leptos::prelude::*;

use super::{
    Chart, Headline,
    figures::HeatMap,
    lists::{self, Breakdowns, LatestClicks},
    toolbar::{Chips, Export, Intervals, Ranges},
    view::View,
};
use crate::{
    error::{Kind, Result},
    http::App,
    web::{
        page::Page,
        ui::{Card, Empty, Heading, words},
    },
};

const MOST_ROWS: usize = 40;

pub async fn render(app: &App, page: Page, view: View) -> Result<Response> {
    let title = match (&view.link, view.parameters.text("tag")) {
        (Some(link), _) => format!("{}/{}", words::host(&app.domains.name(link.domain)), link.code),
        (None, Some(tag)) => format!("Tag: {tag}"),
        (None, None) => "Statistics".into(),
    };
    let loading = async {
        let query = view.query()?;
        let report = app.stats.report(&view.scope, &query, MOST_ROWS).await?;
        let latest = if view.is_shared { None } else { Some(lists::latest(app, &view, &query).await?) };
        Result::<_>::Ok((query.zone, report, latest))
    };
    let (zone, report, latest) = match loading.await {
        Ok(loaded) => loaded,
        Err(error) if error.kind == Kind::Invalid || error.code == "query_timeout" => {
            let (page, heading, start) = (
                page.failed(view.parameters.clone(), error),
                title.clone(),
                view.parameters.clone().only(&["link", "tag"]).href(&view.path),
            );
            let content = move || {
                view! {
                    <Heading title=heading><Ranges view=&view /></Heading>
                    <Empty title="This view cannot be shown"><a href=start>"Start again from the last 30 days"</a></Empty>
                }
            };
            return Ok(page.render(title, content).await);
        }
        Err(error) => return Err(error),
    };

    let dates = [report.from, report.to].map(|date| date.format("%-d %b %Y").to_string());
    let about = format!("{} · {zone}", if report.from == report.to { dates[0].clone() } else { dates.join(" to ") });
    let page = page.filled(view.parameters.clone().with("from", report.from).with("to", report.to).with("tz", zone));
    let (heading, has_clicks) = (title.clone(), report.totals.clicks > 0);
    let cut_off = report.filtered_since.map(|since| {
        format!("Filters reach back only to {}. Older clicks are kept as totals.", words::time(since, zone))
    });
    let content = move || {
        let actions = view! { <Ranges view=&view />{(!view.is_shared).then(|| view! { <Export view=&view /> })} };
        let details = has_clicks.then(|| {
            let heat_map = report.heat_map;
            view! {
                <Breakdowns view=&view report=&report />
                <Card title="By weekday and hour"><HeatMap clicks=heat_map /></Card>
            }
        });
        let days = (report.to - report.from).num_days() + 1;
        view! {
            <Heading title=heading about>{actions}</Heading>
            <Chips view=&view />
            {cut_off.map(|text| view! { <p class="notice warn">{text}</p> })}
            <section class="card stack" aria-label="Clicks over time">
                <div class="row apart">
                    <Headline totals=report.totals previous=report.previous />
                    <Intervals view=&view chosen=report.interval days />
                </div>
                <Chart series=report.series.clone() interval=report.interval />
            </section>
            {details}
            {latest.map(|clicks| view! { <LatestClicks clicks source=view.parameters.href("/app/stats/latest") /> })}
        }
    };
    Ok(page.render(title, content).await)
}
