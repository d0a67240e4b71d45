//! Renaming and removing tags.

use axum::{Router, extract::State, response::Response, routing::get};
use leptos::prelude::*;

use super::{
    flash::Flash,
    links::tagged,
    page::Page,
    session::Here,
    stats::path_of_tag,
    typed::Typed,
    ui::{Empty, Field, FormState, Heading, in_workspace, words},
};
use crate::{
    accounts::sign_in::sessions::SignedIn,
    error::Result,
    http::{App, Form, Query},
    links::{
        code::fold,
        tags::{self, Tag},
    },
};

const PATH: &str = "/app/tags";
const MOST_SHOWN: usize = 200;

pub fn routes() -> Router<App> {
    Router::new().route(PATH, get(show).post(submit))
}

async fn show(State(app): State<App>, user: SignedIn, page: Page, Query(query): Query<Typed>) -> Result<Response> {
    render(&app, &user, page.filled(query.only(&["q"]))).await
}

async fn submit(State(app): State<App>, Here(user): Here, page: Page, Form(typed): Form<Typed>) -> Result<Response> {
    let (tag, name) = (typed.get("tag"), typed.get("name").trim());
    let done = match typed.get("action") {
        "remove" => {
            tags::remove(&app.catalog, &user.actor, tag).await.map(|()| format!("“{tag}” is removed from every link."))
        }
        _ => tags::rename(&app.catalog, &user.actor, tag, name).await.map(|()| format!("“{tag}” is now “{name}”.")),
    };
    match done {
        Ok(message) => Ok(Flash::saying(message).redirect(PATH)),
        Err(error) => render(&app, &user, page.failed(typed, error)).await,
    }
}

async fn render(app: &App, user: &SignedIn, page: Page) -> Result<Response> {
    let (mut tags, search) = (tags::list(&app.catalog, &user.actor).await?, fold(page.typed().get("q").trim()));
    let is_searchable = tags.len() > 15 || !search.is_empty();
    tags.retain(|tag| fold(&tag.name).contains(&search));
    // The tag whose form failed must be among those shown.
    tags.sort_by_key(|tag| tag.name != page.typed().get("tag"));
    let hidden = tags.len().saturating_sub(MOST_SHOWN);
    let content = move || {
        view! {
            <div class="narrow stack">
                <Heading title="Tags" about="Tags group links, for filtering and for combined statistics." />
                {is_searchable.then(|| view! { <form role="search" data-live="results"><Field name="q" label="Find a tag" kind="search" /></form> })}
                <div class="card" id="results">
                    {tags.is_empty().then(|| view! { <Empty title="No tags here">"Add tags to a link under its options, or select several in "<a href="/app/">"your list"</a>"."</Empty> })}
                    <ul class="rows">{tags.into_iter().take(MOST_SHOWN).map(|tag| view! { <TagRow tag /> }).collect_view()}</ul>
                    {(hidden > 0).then(|| view! { <p class="hint">{format!("Search to find the other {}.", words::count(hidden, "tag"))}</p> })}
                </div>
            </div>
        }
    };
    Ok(page.render("Tags", content).await)
}

#[component]
fn TagRow(tag: Tag) -> impl IntoView {
    let form = expect_context::<FormState>();
    let has_failed = form.typed.get("tag") == tag.name;
    let name = if has_failed { form.typed.get("name").to_owned() } else { tag.name.clone() };
    view! {
        <li>
            <div>
                <a href=tagged(&tag.name)><strong><bdi>{tag.name.clone()}</bdi></strong></a>
                <p class="hint">{words::count(tag.links, "link")}</p>
            </div>
            <a class="button quiet" href=path_of_tag(&tag.name) aria-label=format!("Statistics of {}", tag.name)>"Statistics"</a>
            <details class="menu" open=has_failed>
                <summary class="button" aria-label=format!("Edit {}", tag.name)>"Edit"</summary>
                <form class="stack" method="post" action=in_workspace(PATH)>
                    <input type="hidden" name="tag" value=tag.name />
                    <label class="field">"New name"<input name="name" value=name autocomplete="off" /></label>
                    {has_failed.then(|| form.error_at("name"))}
                    <div class="row">
                        <button class="primary">"Rename"</button>
                        <button class="danger" name="action" value="remove">"Remove tag"</button>
                    </div>
                    <p class="hint">"Removing a tag keeps its links."</p>
                </form>
            </details>
        </li>
    }
}
