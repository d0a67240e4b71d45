//! Charts as SVG. Positions are percentages, so that text keeps its size on any screen.

use leptos::prelude::*;

use crate::{
    stats::{Bucket, Interval},
    web::ui::words,
};

const MOST_DATE_LABELS: usize = 7;

#[component]
pub fn Chart(series: Vec<Bucket>, interval: Interval) -> impl IntoView {
    let ticks = ticks(series.iter().map(|bucket| bucket.clicks).max().unwrap_or(0));
    let (top, slot) = (ticks.last().copied().unwrap_or(1) as f64, 100.0 / series.len() as f64);
    let percent = |value: f64| format!("{value:.2}%");
    let (short, long) = match interval {
        Interval::Hour if series.len() <= 25 => ("%H:%M", "%a %-d %b, %H:%M"),
        Interval::Hour => ("%-d %b %Hh", "%a %-d %b, %H:%M"),
        Interval::Day => ("%-d %b", "%a %-d %b %Y"),
        Interval::Week => ("%-d %b", "Week from %-d %b %Y"),
        Interval::Month => ("%b %Y", "%B %Y"),
    };

    let grid = ticks.iter().map(|tick| {
        let y = percent(100.0 - *tick as f64 / top * 100.0);
        view! { <line x2="100%" y1=y.clone() y2=y.clone() /><text class="count" x="-8" y=y dy="4">{compact(*tick)}</text> }
    });
    let bars = series.iter().enumerate().map(|(index, bucket)| {
        let (left, height) = (index as f64 * slot, bucket.clicks as f64 / top * 100.0);
        let width = (slot * 0.72).min(7.0);
        view! {
            <g data-tip=format!("{}|{}", bucket.start.format(long), words::count(bucket.clicks, "click"))>
                <rect class="slot" x=percent(left) width=percent(slot) height="100%" />
                <rect x=percent(left + (slot - width) / 2.0) y=percent(100.0 - height) width=percent(width) height=percent(height) rx="2" />
            </g>
        }
    });
    let step = series.len().div_ceil(MOST_DATE_LABELS).max(1);
    let dates = series.iter().enumerate().skip(step / 3).step_by(step).map(|(index, bucket)| {
        view! { <text x=percent((index as f64 + 0.5) * slot) y="100%" dy="18">{bucket.start.format(short).to_string()}</text> }
    });
    let rows = series.iter().map(|bucket| view! { <tr><th scope="row">{bucket.start.format(long).to_string()}</th><td>{bucket.clicks}</td></tr> });
    let caption = format!("Clicks per {}", interval.name());
    view! {
        <div class="chart">
            <svg role="img" aria-label=caption.clone()>
                <g class="grid">{grid.collect_view()}</g>
                <g class="dates">{dates.collect_view()}</g>
                {bars.collect_view()}
            </svg>
            <div class="unseen"><table><caption>{caption}</caption><tbody>{rows.collect_view()}</tbody></table></div>
        </div>
    }
}

/// From zero to at least `highest`, in at most five steps of 1, 2 or 5 times a power of ten.
fn ticks(highest: u64) -> Vec<u64> {
    let mut steps = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
    let step = steps.find(|step| highest <= step * 5).unwrap_or(highest);
    (0..=highest.max(2).div_ceil(step)).map(|count| count * step).collect()
}

fn compact(value: u64) -> String {
    match value {
        ..1000 => value.to_string(),
        1000..1_000_000 => format!("{}k", value as f64 / 1e3),
        _ => format!("{}M", value as f64 / 1e6),
    }
}

#[component]
pub fn Sparkline(days: Vec<u64>) -> impl IntoView {
    let (total, most) = (days.iter().sum::<u64>(), days.iter().copied().max().unwrap_or(0).max(1));
    let points: Vec<String> = days
        .iter()
        .enumerate()
        .map(|(day, clicks)| format!("{},{}", day * 3, 25 - (clicks * 23).div_ceil(most)))
        .collect();
    view! {
        <svg class=if total == 0 { "spark flat" } else { "spark" } viewBox="0 0 87 26" role="img" aria-label=format!("{total} in the last 30 days,")>
            <polyline points=points.join(" ") />
        </svg>
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_reach_the_highest_bar() {
        assert_eq!([ticks(0), ticks(7), ticks(1001)], [vec![0, 1, 2], vec![0, 2, 4, 6, 8], vec![0, 500, 1000, 1500]]);
    }
}
