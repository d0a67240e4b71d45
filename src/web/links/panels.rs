//! The chart, the QR code and the sharing of statistics on a link's page.

use axum::{extract::State, response::Response};
use leptos::prelude::*;

use super::path;
use crate::{
    accounts::sign_in::sessions::SignedIn,
    db::LinkId,
    error::Result,
    http::{App, InPath},
    links,
    stats::{Report, sharing},
    web::{
        flash::Flash,
        stats::{Chart, Headline, path_of_link},
        ui::{Card, CopyButton, Fold, Icon, PostButton},
    },
};

pub async fn share(State(app): State<App>, user: SignedIn, InPath(id): InPath<LinkId>) -> Result<Response> {
    sharing::share(&app.catalog, &user.actor, &links::find_by_id(&app.catalog, &user.actor, id).await?).await?;
    Ok(Flash::saying("Anyone with the shared address can now read this link’s statistics.").redirect(&path(id)))
}

pub async fn unshare(State(app): State<App>, user: SignedIn, InPath(id): InPath<LinkId>) -> Result<Response> {
    sharing::revoke(&app.catalog, &user.actor, &links::find_by_id(&app.catalog, &user.actor, id).await?).await?;
    Ok(Flash::saying("The statistics are private again.").redirect(&path(id)))
}

pub async fn reset(State(app): State<App>, user: SignedIn, InPath(id): InPath<LinkId>) -> Result<Response> {
    app.stats.reset(&user.actor, id).await?;
    Ok(Flash::saying("This link’s clicks are erased.").redirect(&path(id)))
}

#[component]
pub fn Recent(id: LinkId, report: Report) -> impl IntoView {
    view! {
        <section class="card stack">
            <div class="row apart">
                <h2>"Last 30 days"</h2>
                <a href=path_of_link(id)>"All statistics"</a>
            </div>
            <Headline totals=report.totals previous=report.previous />
            <Chart series=report.series interval=report.interval />
        </section>
    }
}

#[component]
pub fn Qr(id: LinkId) -> impl IntoView {
    let file = move |extension| format!("{}/qr.{extension}", path(id));
    view! {
        <Card id="qr" title="QR code" about="Scans are told apart from other clicks.">
            <img class="qr" src=file("svg") alt="QR code of the short link" width="200" height="200" />
            <div class="row centred">
                <a class="button" href=file("svg") download><Icon name="download" />"SVG"</a>
                <a class="button" href=file("png") download><Icon name="download" />"PNG"</a>
            </div>
        </Card>
    }
}

#[component]
pub fn Sharing(id: LinkId, shared_url: Option<String>) -> impl IntoView {
    let action = move |name| format!("{}/{name}", path(id));
    let about = if shared_url.is_some() {
        "Anyone with this address can read them."
    } else {
        "They are private. A shared page needs no sign-in, and shows no destination."
    };
    let controls = match shared_url {
        Some(url) => view! {
            <a class="shared" href=url.clone()>{url.clone()}</a>
            <div class="row">
                <CopyButton text=url label="Copy the shared address" />
                <PostButton action=action("unshare")>"Stop sharing"</PostButton>
            </div>
        }
        .into_any(),
        None => view! { <PostButton action=action("share")>"Share statistics"</PostButton> }.into_any(),
    };
    view! {
        <Card id="sharing" title="Statistics" about>
            {controls}
            <Fold title="Reset statistics">
                <p class="hint">"This erases every click of this link so far, and cannot be undone."</p>
                <PostButton action=action("reset") class="danger">"Erase all clicks"</PostButton>
            </Fold>
        </Card>
    }
}
