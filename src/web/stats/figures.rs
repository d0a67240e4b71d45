//! The headline figures and the heat map.

use leptos::prelude::*;

use crate::{stats::Totals, web::ui::words};

const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const HEAT_LEVELS: u64 = 5;

#[component]
pub fn Headline(totals: Totals, previous: Option<Totals>) -> impl IntoView {
    view! {
        <dl class="headline">
            <Figure label="Clicks" value=totals.clicks before=previous.map(|previous| previous.clicks) />
            <Figure label="Daily visitors" value=totals.visitors before=previous.map(|previous| previous.visitors) is_estimate=totals.visitors_estimated />
            <Figure label="Bots" value=totals.bots before=previous.map(|previous| previous.bots) is_neutral=true />
        </dl>
    }
}

#[component]
fn Figure(
    label: &'static str,
    value: u64,
    before: Option<u64>,
    #[prop(optional)] is_estimate: bool,
    /// More of it is no good news.
    #[prop(optional)]
    is_neutral: bool,
) -> impl IntoView {
    let change = before.filter(|before| before + value > 0).map(|before| {
        let percent = (value as f64 / before as f64 - 1.0) * 100.0;
        let (class, text) = match before {
            0 => ("hint", "none before".into()),
            _ if percent.abs() < 0.5 => ("hint", "about the same".into()),
            _ if percent > 0.0 => (
                if is_neutral { "hint" } else { "hint up" },
                format!("↑ {}% from {}", words::number(percent.round()), words::number(before)),
            ),
            _ => ("hint", format!("↓ {:.0}% from {}", -percent, words::number(before))),
        };
        view! { <dd class=class title="Against as many days just before, up to the same time">{text}</dd> }
    });
    view! {
        <div>
            <dt>{label}</dt>
            <dd class="figure">
                {is_estimate.then(|| view! { <abbr title="Estimated, within 2%">"≈"</abbr> })}
                {words::number(value)}
            </dd>
            {change}
        </div>
    }
}

#[component]
pub fn HeatMap(clicks: [[u64; 24]; 7]) -> impl IntoView {
    let most = clicks.iter().flatten().copied().max().unwrap_or(0).max(1);
    let hour = |hour: usize| view! { <th scope="col"><span class=(!hour.is_multiple_of(3)).then_some("unseen")>{format!("{hour:02}")}</span></th> };
    let row = move |(day, hours): (&'static str, [u64; 24])| {
        let cell = |(hour, clicks): (usize, u64)| {
            let (class, tip) = (
                format!("h{}", (clicks * HEAT_LEVELS).div_ceil(most)),
                format!("{day} {hour:02}:00|{}", words::count(clicks, "click")),
            );
            view! { <td class=class data-tip=tip><span class="unseen">{clicks}</span></td> }
        };
        view! { <tr><th scope="row">{day}</th>{hours.into_iter().enumerate().map(cell).collect_view()}</tr> }
    };
    view! {
        <table class="heat">
            <thead><tr><th scope="col"><span class="unseen">"Day"</span></th>{(0..24).map(hour).collect_view()}</tr></thead>
            <tbody>{WEEKDAYS.into_iter().zip(clicks).map(row).collect_view()}</tbody>
        </table>
    }
}
