//! The home page: the form on top, and the list below.

use axum::{extract::State, response::Response};
use leptos::prelude::*;

use super::{
    list::{Filters, Results, Shown},
    shorten::{Fresh, ShortenForm},
};
use crate::{
    accounts::sign_in::sessions::SignedIn,
    error::Result,
    http::{App, Query},
    links::{self, Listing, tags},
    web::{page::Page, typed::Typed},
};

const PAGE_SIZE: u32 = 25;
const MOST_TAG_CHOICES: usize = 200;

/// `url` and `title` fill the form in, for the bookmarklet.
pub async fn show(State(app): State<App>, user: SignedIn, page: Page, Query(query): Query<Typed>) -> Result<Response> {
    render(&app, &user, page.filled(query.clone().only(&["url", "title", "q", "tag", "status", "sort"])), query).await
}

pub async fn render(app: &App, user: &SignedIn, page: Page, query: Typed) -> Result<Response> {
    let query = query.only(&["q", "tag", "status", "sort", "cursor"]);
    let listing = Listing {
        q: query.text("q"),
        tag: query.text("tag"),
        status: query.choices("status")?.pop(),
        sort: query.choices("sort")?.pop(),
        limit: Some(PAGE_SIZE),
        cursor: query.text("cursor"),
    };
    let found = links::list(&app.catalog, &user.actor, &listing).await?;
    let sparklines = app.stats.sparklines(&user.actor, &found.links, user.zone).await?;
    let rows: Vec<_> = found.links.into_iter().map(|link| Shown::new(app, link)).zip(sparklines).collect();

    let created = page.flash.as_ref().map_or_default(|flash| flash.created.clone());
    let created: Vec<_> = links::find_many(&app.catalog, &user.actor, &created)
        .await?
        .into_iter()
        .map(|link| Shown::new(app, link))
        .collect();
    let tags = tags::commonest(&app.catalog, &user.actor, MOST_TAG_CHOICES).await?;
    let (zone, has_default_expiry, may_edit) =
        (user.zone, app.config.default_lifetime.is_some(), user.actor.must_edit().is_ok());
    let domains = app.domains.usable_by(user.actor.workspace);
    let content = move || {
        view! {
            <h1 class="unseen">"Links"</h1>
            {may_edit.then(|| view! { <ShortenForm zone has_default_expiry domains /> })}
            <Fresh created zone />
            <Filters tags />
            <Results rows query next_cursor=found.next_cursor zone may_edit />
        }
    };
    Ok(page.render("Links", content).await)
}
