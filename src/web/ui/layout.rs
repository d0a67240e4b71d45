//! The frame around every page.

use leptos::prelude::*;
use leptos_router::components::{A, Router};

use super::{FormState, Icon, PostButton, switcher::Switcher};
use crate::{
    accounts::sign_in::{profile::Theme, sessions::SignedIn},
    web::{assets, flash::Flash},
};

#[component]
pub fn Layout(
    title: String,
    user: Option<SignedIn>,
    flash: Option<Flash>,
    here: String,
    children: Children,
) -> impl IntoView {
    let theme = user.as_ref().and_then(|user| match user.theme {
        Theme::System => None,
        Theme::Light => Some("light"),
        Theme::Dark => Some("dark"),
    });
    // Built first, since that tells whether a field has shown the error.
    let content = children();
    let error = expect_context::<FormState>().unshown_error();
    view! {
        <!DOCTYPE html>
        <html lang="en" data-theme=theme>
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <title>{format!("{title} · Waypost")}</title>
                <link rel="icon" href=assets::url("icon.svg") />
                <link rel="stylesheet" href=assets::url("app.css") />
                <script type="module" src=assets::url("main.js")></script>
            </head>
            <body>
                <header class="top">
                    <a class="skip" href="#main">"Skip to content"</a>
                    <a class="brand" href="/app/">
                        <img src=assets::url("icon.svg") alt="" width="26" height="26" />
                        <span>"Waypost"</span>
                    </a>
                    {user.map(|user| view! { <Navigation user /> })}
                </header>
                <main id="main">
                    {error.map(|message| view! { <p class="notice bad" role="alert">{message}</p> })}
                    {flash.map(|flash| view! { <Notice flash here /> })}
                    {content}
                </main>
            </body>
        </html>
    }
}

#[component]
fn Navigation(user: SignedIn) -> impl IntoView {
    let queues = [(user.has_reports, "/app/admin/reports"), (user.has_domain_requests, "/app/admin/domains")];
    let to_review = queues.into_iter().find_map(|(is_waiting, href)| is_waiting.then_some(href));
    view! {
        <Switcher user=user.clone() />
        <nav aria-label="Main">
            <Router>
                <A href="/app/" exact=true>"Links"</A>
                <A href="/app/stats">"Statistics"</A>
                <A href="/app/tags">"Tags"</A>
                <A href="/app/keys">"API keys"</A>
                {to_review.map(|href| view! { <a href=href><span class="badge warn">"To review"</span></a> })}
            </Router>
        </nav>
        <details class="menu account">
            <summary class="button quiet" aria-label=format!("Account: {}", user.email)>
                <Icon name="user" />
                <span>{user.email.clone()}</span>
            </summary>
            <div>
                <a href="/app/settings">"Settings"</a>
                <a href="/app/transfer">"Import and export"</a>
                <a href="/app/security">"Security"</a>
                {user.actor.is_admin.then(|| view! { <a href="/app/admin/reports">"Administration"</a> })}
                <a href="/api/docs/">"API reference"</a>
                <PostButton action="/app/sign-out">"Sign out"</PostButton>
            </div>
        </details>
    }
}

#[component]
fn Notice(flash: Flash, here: String) -> impl IntoView {
    let Flash { message, is_warning, undo, .. } = flash;
    let undo = (!undo.is_empty()).then(|| {
        view! {
            <form method="post" action="/app/links/bulk">
                {undo.iter().map(|id| view! { <input type="hidden" name="id" value=id.0 /> }).collect_view()}
                <input type="hidden" name="back" value=here />
                <button name="action" value="restore">"Undo"</button>
            </form>
        }
    });
    message.map(|message| view! { <div class=if is_warning { "notice warn" } else { "notice" } role="status">{(!is_warning).then(|| view! { <Icon name="check" /> })}<span>{message}</span>{undo}</div> })
}
