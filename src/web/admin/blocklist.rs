//! Blocked hosts, and the lists that they were loaded from.

use axum::{
    extract::{Multipart, State, multipart::MultipartError},
    response::Response,
};
use leptos::prelude::*;

use super::{
    Admin,
    frame::{self, Listing, Search},
};
use crate::{
    error::{Error, Kind, Result},
    http::{App, Form, Query},
    links::blocklist::{self, Editor, Entry, MOST_FILE_BYTES, Source},
    web::{
        flash::Flash,
        page::Page,
        typed::Typed,
        ui::{Card, Field, FileField, words},
    },
};

const PATH: &str = "/app/admin/blocklist";

pub async fn show(
    State(app): State<App>,
    Admin(user): Admin,
    mut page: Page,
    Query(query): Query<Typed>,
) -> Result<Response> {
    let entries = match blocklist::entries(&app.db, &user.actor, query.get("q"), query.get("before")).await {
        Err(error) if error.kind == Kind::Invalid => {
            page = page.failed(Typed::default(), error);
            Vec::new()
        }
        entries => entries?,
    };
    let (sources, is_sweeping) =
        (blocklist::sources(&app.db, &user.actor).await?, blocklist::is_sweeping(&app.db).await?);
    let listing = Listing::of(&query, entries.iter().map(|entry| &entry.host));
    let if_empty =
        if query.is_on("q") { "That host is not blocked." } else { "Hosts that you block one by one are listed here." };
    let content = move || {
        view! {
            {is_sweeping.then(|| view! { <p class="notice warn">"Existing links are being compared with the blocklist."</p> })}
            <div class="columns">
                <Card title="Block a host" about="No link can lead to it or its subdomains, and those that do are taken down.">
                    <form class="stack" method="post" action=PATH>
                        <Field name="host" label="Host" placeholder="phishing.example" required=true />
                        <button class="primary" name="form" value="add">"Block"</button>
                    </form>
                </Card>
                <Lists sources />
            </div>
            <Search action=PATH label="Look up a host or URL" />
            {listing.around(if_empty, view! { <ul class="rows">{entries.into_iter().map(|entry| view! { <Row entry /> }).collect_view()}</ul> })}
        }
        .into_any()
    };
    Ok(frame::render(page.defaulting([("q", query.get("q"))]), "Blocklist", content).await)
}

pub async fn submit(State(app): State<App>, admin: Admin, page: Page, Form(typed): Form<Typed>) -> Result<Response> {
    let (db, editor, host, source) = (&app.db, Editor::Admin(&admin.0.actor), typed.get("host"), typed.get("source"));
    let outcome = match typed.get("form") {
        "add" => blocklist::add(db, editor, host).await.map(|host| format!("{host} is blocked.")),
        "remove" => blocklist::remove(db, editor, host, source).await.map(|()| "The entry is removed.".into()),
        "unload" => blocklist::unload(db, editor, source).await.map(|()| "The list is removed.".into()),
        _ => Err(Error::not_found("form")),
    };
    match outcome {
        Ok(message) => Ok(Flash::saying(message).redirect(PATH)),
        Err(error) => show(State(app), admin, page.failed(typed, error), Query(Typed::default())).await,
    }
}

pub async fn load(State(app): State<App>, admin: Admin, page: Page, upload: Multipart) -> Result<Response> {
    let unreadable = |_| {
        Error::invalid("file", format!("The file did not arrive whole, or has more than {} MB.", MOST_FILE_BYTES >> 20))
    };
    let attempt = async {
        let (name, content) = read(upload).await.map_err(unreadable)?;
        blocklist::load(&app.db, Editor::Admin(&admin.0.actor), &name, content).await
    };
    match attempt.await {
        Ok(loaded) => Ok(Flash::saying(loaded.to_string()).redirect(PATH)),
        Err(error) => show(State(app), admin, page.failed(Typed::default(), error), Query(Typed::default())).await,
    }
}

/// The file's name and content.
async fn read(mut upload: Multipart) -> Result<(String, Vec<u8>), MultipartError> {
    let Some(file) = upload.next_field().await? else { return Ok(Default::default()) };
    Ok((file.file_name().unwrap_or_default().to_owned(), file.bytes().await?.into()))
}

#[component]
fn Lists(sources: Vec<Source>) -> impl IntoView {
    let row = |Source { name, hosts }| {
        view! {
            <li>
                <div><strong><bdi>{name.clone()}</bdi></strong><p class="hint">{words::count(hosts, "host")}</p></div>
                <form method="post" action=PATH>
                    <input type="hidden" name="source" value=name.clone() />
                    <button name="form" value="unload" aria-label=format!("Remove the list {name}")>"Remove"</button>
                </form>
            </li>
        }
    };
    view! {
        <Card title="Load a list" about="A hosts file, or one host or URL on each line. It replaces a list of the same name.">
            <form class="stack" method="post" action="/app/admin/blocklist/load" enctype="multipart/form-data">
                <FileField hint=format!("Up to {} MB.", MOST_FILE_BYTES >> 20) />
                <button>"Load"</button>
            </form>
            <ul class="rows">{sources.into_iter().map(row).collect_view()}</ul>
        </Card>
    }
}

#[component]
fn Row(entry: Entry) -> impl IntoView {
    let Entry { host, source } = entry;
    view! {
        <li>
            <div>
                <strong>{host.clone()}</strong>
                {(!source.is_empty()).then(|| view! { <p class="hint">{format!("From {source}. Loading that again brings it back.")}</p> })}
            </div>
            <form method="post" action=PATH>
                <input type="hidden" name="host" value=host.clone() />
                <input type="hidden" name="source" value=source.clone() />
                <button name="form" value="remove" aria-label=format!("Unblock {host}")>"Unblock"</button>
            </form>
        </li>
    }
}
