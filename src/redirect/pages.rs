//! The few pages that visitors see. Each is whole in itself, so it works on any short domain.

use std::sync::LazyLock;

use axum::{
    body::Bytes,
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::Response,
};
use chrono::{DateTime, Utc};
use leptos::prelude::*;

use crate::{
    error::{Error, Kind},
    links::{self, Card, Route, Status},
    visitors,
};

const STYLE: &str = include_str!("../../style/visitor.css");

fn document(title: &str, head: impl IntoView, content: impl IntoView) -> Bytes {
    let page = view! {
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width,initial-scale=1" />
                <meta name="robots" content="noindex" />
                <link rel="icon" href="data:," />
                <title>{title.to_owned()}</title>
                {head}
                <style inner_html=STYLE />
            </head>
            <body>
                <main>
                    <h1>{title.to_owned()}</h1>
                    {content}
                </main>
            </body>
        </html>
    };
    format!("<!DOCTYPE html>{}", page.to_html()).into()
}

fn notice(title: &str, text: &str) -> Bytes {
    document(title, (), view! { <p>{text.to_owned()}</p> })
}

fn respond(status: StatusCode, page: Bytes) -> Response {
    // No form-action: browsers would apply it to the redirect that answers the form.
    const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'";
    let headers = HeaderMap::from_iter([
        (header::CONTENT_TYPE, const { HeaderValue::from_static("text/html; charset=utf-8") }),
        (header::CACHE_CONTROL, const { HeaderValue::from_static("private, no-store") }),
        (header::CONTENT_SECURITY_POLICY, const { HeaderValue::from_static(POLICY) }),
    ]);
    super::respond(status, headers, page.into())
}

pub fn not_found() -> Response {
    static PAGE: LazyLock<Bytes> = LazyLock::new(|| {
        notice("Link not found", "No link has this address. Check it for typing mistakes: capitals can matter.")
    });
    respond(StatusCode::NOT_FOUND, PAGE.clone())
}

pub fn gone(status: Status) -> Response {
    let title = match status {
        Status::TakenDown => {
            let text =
                "It was stopped by the people who run this service. Do not trust a message that brought you here.";
            return respond(StatusCode::GONE, notice("This link was taken down", text));
        }
        Status::Expired => "This link has expired",
        Status::UsedUp => "This link has been used up",
        Status::Disabled => "This link is switched off",
        _ => "This link was removed",
    };
    respond(StatusCode::GONE, notice(title, "Ask whoever gave it to you for a new one."))
}

pub fn not_yet(start: DateTime<Utc>) -> Response {
    let text = format!("Come back on {}.", start.format("%-d %B %Y at %H:%M UTC"));
    respond(StatusCode::FORBIDDEN, notice("This link is not open yet", &text))
}

pub fn failure(error: &Error) -> Response {
    let page = match error.kind {
        Kind::Throttled { .. } => notice("Please slow down", &error.message),
        _ => notice("This link cannot be opened just now", "The fault is ours. Please try again in a moment."),
    };
    error.with_body(respond(StatusCode::OK, page))
}

#[component]
fn Confirm(#[prop(into)] referrer: String, #[prop(optional)] children: Option<Children>) -> impl IntoView {
    view! {
        <form method="post">
            <input type="hidden" name="waypost_from" value=format!("https://{}", visitors::referrer_host(&referrer)) />
            {children.map(|children| children())}
            <button>"Continue"</button>
        </form>
    }
}

#[component]
fn Password() -> impl IntoView {
    view! {
        <label for="password">"Password"</label>
        <input id="password" name="password" type="password" maxlength="256" autocomplete="off" required autofocus />
    }
}

pub fn warning(referrer: &str, has_password: bool) -> Response {
    let referrer = referrer.to_owned();
    let content = view! {
        <p>"The people who run this service have flagged it. The page behind it may try to deceive you, or to harm your device."</p>
        <p>"Go on only if you trust whoever sent it."</p>
        <Confirm referrer>{has_password.then(Password)}</Confirm>
    };
    respond(StatusCode::OK, document("This link may be unsafe", (), content))
}

pub fn ask_for_password(referrer: &str, was_wrong: bool) -> Response {
    let referrer = referrer.to_owned();
    let form = view! {
        <Confirm referrer>
            <Password />
            {was_wrong.then(|| view! { <p role="alert">"That password is not right."</p> })}
        </Confirm>
    };
    respond(
        if was_wrong { StatusCode::FORBIDDEN } else { StatusCode::OK },
        document("This link needs a password", (), form),
    )
}

pub fn ask_to_continue(referrer: &str) -> Response {
    let content = view! {
        <p>"It can be opened only a limited number of times."</p>
        <Confirm referrer />
    };
    respond(StatusCode::OK, document("Open this link?", (), content))
}

pub fn card(card: &Card) -> Response {
    let size = if card.image_url.is_some() { "summary_large_image" } else { "summary" };
    let properties = [("og:title", &card.title), ("og:description", &card.description), ("og:image", &card.image_url)];
    let tags = properties.into_iter().filter_map(|(property, content)| {
        Some(leptos::html::meta().attr("property", property).content(content.clone()?))
    });
    let head = (tags.collect_view(), view! { <meta name="twitter:card" content=size /> });
    respond(
        StatusCode::OK,
        document(card.title.as_deref().unwrap_or("A shared link"), head, view! { <p>{card.description.clone()}</p> }),
    )
}

/// `path` is the visited one, with its `+`. `report_at` is the address of the report form, up to the code.
pub fn preview(route: &Route, path: &str, report_at: &str, now: DateTime<Utc>) -> Response {
    match route.status(now) {
        Status::Active => {}
        Status::Scheduled => return not_yet(route.starts_at().unwrap_or(now)),
        ended => return gone(ended),
    }
    let destinations = route.public_destinations(now);
    let text = match destinations.len() {
        0 => "Its destination is private. It needs a password, or can be opened only a limited number of times.",
        1 => "It leads to:",
        _ => "Depending on the visitor, it leads to one of these:",
    };
    let code = path.trim_end_matches(links::code::is_trailing).trim_start_matches(['/', '\\']);
    let report = format!("{report_at}/{}", url::form_urlencoded::byte_serialize(code.as_bytes()).collect::<String>());
    let content = view! {
        <p>{text}</p>
        {destinations.into_iter().map(|url| view! { <p><code>{url.to_owned()}</code></p> }).collect_view()}
        <a href=format!("/{code}") rel="nofollow">"Continue"</a>
        <p><a href=report rel="nofollow">"Report this link"</a></p>
    };
    respond(StatusCode::OK, document("Where this link leads", (), content))
}
