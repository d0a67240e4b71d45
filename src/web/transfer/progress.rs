//! An import while it runs, and its report.

use axum::{
    extract::State,
    http::{HeaderValue, header},
    response::{IntoResponse, Redirect, Response},
};
use leptos::prelude::*;

use super::PATH;
use crate::{
    accounts::sign_in::sessions::SignedIn,
    error::Result,
    http::{App, Download, InPath},
    transfer::{
        Refusal,
        uploads::{self, State as Stage},
    },
    web::{
        page::Page,
        ui::{Card, Heading, words},
    },
};

const REFUSALS_SHOWN: i64 = 100;

pub async fn show(State(app): State<App>, user: SignedIn, page: Page, InPath(id): InPath<i64>) -> Result<Response> {
    let (upload, preview) = (uploads::find(&app.db, &user.actor, id).await?, format!("{PATH}/{id}/preview"));
    let refusals = uploads::first_refusals(&app.db, &upload, REFUSALS_SHOWN).await?;
    let Some(report) = upload.report else { return Ok(Redirect::to(&preview).into_response()) };
    let (title, failure) = match (&upload.state, report.is_dry_run) {
        (Stage::Failed(reason), _) => ("Import stopped", Some(format!("{reason} Run it again to add the rest."))),
        (Stage::Running, true) => ("Checking", None),
        (Stage::Running, false) => ("Importing", None),
        (_, true) => ("Check finished", None),
        (_, false) => ("Import finished", None),
    };
    let is_running = upload.state == Stage::Running;
    let can_go_back = !is_running && (failure.is_some() || !report.is_complete());
    let content = move || {
        let done =
            format!("{} of {}. You can leave this page.", words::number(report.done), words::count(report.rows, "row"));
        view! {
            <div class="narrow stack">
                <Heading title about=upload.name />
                {failure.map(|reason| view! { <p class="notice bad" role="alert">{reason}</p> })}
                <Card title=report.summary()>
                    {is_running.then(|| view! { <progress value=report.done max=report.rows aria-label="Rows read"></progress><p class="hint">{done}</p> })}
                    <ul class="rows">{report.notes.sentences().map(|note| view! { <li><p>{note}</p></li> }).collect_view()}</ul>
                    <div class="row">
                        <a class="button" href="/app/">"See your links"</a>
                        {can_go_back.then(|| view! { <a class="button" href=preview>"Back to the preview"</a> })}
                        {(!is_running).then(|| view! { <a class="button quiet" href=PATH>"Import another file"</a> })}
                    </div>
                </Card>
                {(!refusals.is_empty()).then(|| view! { <Refusals id unit=report.unit.clone() count=report.refused refusals /> })}
            </div>
        }
    };
    let mut response = page.render(title, content).await;
    if is_running {
        response.headers_mut().insert(header::REFRESH, HeaderValue::from_static("2"));
    }
    Ok(response)
}

#[component]
fn Refusals(id: i64, unit: String, count: u64, refusals: Vec<Refusal>) -> impl IntoView {
    let row =
        |Refusal { line, reason }| view! { <li><p><strong>{format!("{unit} {line}: ")}</strong>{reason}</p></li> };
    let rows = refusals.into_iter().map(row).collect_view();
    view! {
        <Card title="Refused rows" about="Correct them and import the file again. What is already here is not added twice.">
            <ul class="rows refusals">{rows}</ul>
            <div class="row"><a class="button" href=format!("{PATH}/{id}/refused")>{format!("Download {} as CSV", words::count(count, "refusal"))}</a></div>
        </Card>
    }
}

pub async fn refusals(State(app): State<App>, user: SignedIn, InPath(id): InPath<i64>) -> Result<Response> {
    let upload = uploads::find(&app.db, &user.actor, id).await?;
    Ok(Download::csv("refused-rows").stream(uploads::refusals_csv(app.db.clone(), &upload)))
}
