//! Line icons on a grid of 16.

use leptos::prelude::*;

#[component]
pub fn Icon(name: &'static str) -> impl IntoView {
    let path = match name {
        "arrow" => "M3 3v4a3 3 0 0 0 3 3h7M10 7l3 3-3 3",
        "check" => "M3 8.5l3.5 3.5L13 4.5",
        "close" => "M4 4l8 8M12 4l-8 8",
        "copy" => "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
        "download" => "M8 2v8M4.5 7L8 10.5 11.5 7M3 13.5h10",
        "lock" => "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
        "open" => "M4 6l4 4 4-4",
        "split" => "M8 14V9L3 3M8 9l5-6M3 6V3h3M13 6V3h-3",
        _ => "M8 8a2.7 2.7 0 1 0 0-5.4A2.7 2.7 0 0 0 8 8zM2.7 14a5.4 4 0 0 1 10.6 0",
    };
    view! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=path /></svg> }
}
