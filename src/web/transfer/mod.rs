//! Import and export: send a file, check how it is read, then watch it arrive.

mod preview;
mod progress;

use axum::{
    Router,
    extract::{DefaultBodyLimit, Multipart, State, multipart::MultipartRejection},
    http::header,
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};
use futures_util::TryStreamExt;
use leptos::prelude::*;

use super::{
    flash::Flash,
    page::Page,
    session::Here,
    typed::Typed,
    ui::{Card, FileField, Heading, in_workspace},
};
use crate::{
    accounts::sign_in::sessions::SignedIn,
    error::{Error, Kind, Result},
    http::{self, App, Download, InPath, Query},
    transfer::uploads::{self, Upload},
};

const PATH: &str = "/app/transfer";
/// What a form adds around its file.
const ENVELOPE_BYTES: u64 = 1 << 16;

pub fn routes() -> Router<App> {
    let limit = DefaultBodyLimit::max((uploads::MOST_BYTES + 2 * ENVELOPE_BYTES) as usize);
    Router::new()
        .route(PATH, get(show).post(receive).layer(limit))
        .route("/app/transfer/export", get(export))
        .route("/app/transfer/{id}", get(progress::show))
        .route("/app/transfer/{id}/preview", get(preview::show).post(preview::start))
        .route("/app/transfer/{id}/refused", get(progress::refusals))
        .route("/app/transfer/{id}/discard", post(discard))
}

async fn export(State(app): State<App>, user: SignedIn, Query(query): Query<Typed>) -> Result<Response> {
    Download::links(&app, user.actor, query.choices("format")?.pop().unwrap_or_default()).await
}

async fn receive(
    State(app): State<App>,
    Here(user): Here,
    page: Page,
    form: Result<Multipart, MultipartRejection>,
) -> Result<Response> {
    let cut_short = || Error::new(Kind::Malformed, "unreadable_body", "The file did not arrive whole.").at("file");
    let announced: u64 = http::header(page.headers(), header::CONTENT_LENGTH).parse().unwrap_or_default();
    let attempt = async {
        uploads::check_size(announced.saturating_sub(ENVELOPE_BYTES))?;
        let mut form = form.map_err(|_| cut_short())?;
        let file = form.next_field().await.map_err(|_| cut_short())?.ok_or_else(cut_short)?;
        let name = file.file_name().filter(|name| !name.is_empty()).map(str::to_owned);
        let name = name.ok_or_else(|| Error::invalid("file", "Choose a file."))?;
        uploads::receive(&app.db, &user.actor, &name, file.map_err(|_| cut_short())).await
    };
    match attempt.await {
        Ok(id) => Ok(Redirect::to(&format!("{PATH}/{id}/preview")).into_response()),
        Err(error) => show(State(app), user, page.failed(Typed::default(), error)).await,
    }
}

async fn discard(State(app): State<App>, user: SignedIn, InPath(id): InPath<i64>) -> Result<Response> {
    uploads::discard(&app.db, &uploads::find(&app.db, &user.actor, id).await?).await?;
    Ok(Flash::saying("The file is discarded.").redirect(PATH))
}

async fn show(State(app): State<App>, user: SignedIn, page: Page) -> Result<Response> {
    let (latest, may_edit) = (uploads::latest(&app.db, &user.actor).await?, user.actor.must_edit().is_ok());
    let content = move || {
        view! {
            <div class="narrow stack">
                <Heading title="Import and export" about="Bring your links with their codes, and take them with you." />
                {may_edit.then(|| view! { <ImportCard latest /> })}
                <Card title="Export" about="Every link of this workspace that is not deleted.">
                    <ul class="rows">
                        <ExportRow format="csv" about="For spreadsheets: codes, destinations, tags, dates and totals." />
                        <ExportRow format="json" about="Everything about each link, for moving to another Waypost." />
                    </ul>
                </Card>
            </div>
        }
    };
    Ok(page.render("Import and export", content).await)
}

#[component]
fn ImportCard(latest: Option<Upload>) -> impl IntoView {
    let about = "An export from Bitly, Chhoto URL, Dub, Kutt, Rebrandly, Shlink, Short.io, YOURLS or Waypost, \
                 or any sheet with a column of URLs.";
    let hint = format!("CSV, JSON or Excel, up to {} MB. You see a preview first.", uploads::MOST_BYTES / 1_000_000);
    let latest = latest.map(|upload| {
        view! { <p class="hint">"Your latest file: "<a href=format!("{PATH}/{}", upload.id)><bdi>{upload.name}</bdi></a></p> }
    });
    view! {
        <Card title="Import" about>
            <form class="stack" method="post" action=in_workspace(PATH) enctype="multipart/form-data">
                <FileField hint />
                <button class="primary">"Preview"</button>
            </form>
            {latest}
        </Card>
    }
}

#[component]
fn ExportRow(format: &'static str, about: &'static str) -> impl IntoView {
    let name = format.to_uppercase();
    view! {
        <li>
            <div><strong>{name.clone()}</strong><p class="hint">{about}</p></div>
            <a class="button" href=format!("{PATH}/export?format={format}")>{format!("Download {name}")}</a>
        </li>
    }
}
