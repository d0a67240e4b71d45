//! A link's own page.

use axum::{extract::State, response::Response};
use chrono::{Days, Utc};
use chrono_tz::Tz;
use leptos::prelude::*;

use super::{
    bulk::LinkAction,
    history::History,
    list::{Shown, StatusBadge},
    panels::{Qr, Recent, Sharing},
    tester::{self, Tester},
};
use crate::{
    accounts::sign_in::sessions::SignedIn,
    db::LinkId,
    error::Result,
    http::{App, Form, InPath, Query},
    links::{
        self, Link, Status, history,
        hold::{Hold, HoldKind},
    },
    stats::{self, Scope, sharing},
    web::{
        flash::Flash,
        link_form::{self, Advanced, Basics},
        page::Page,
        typed::Typed,
        ui::{Card, CopyButton, Field, Hidden, Icon, words},
    },
};

pub async fn show(
    State(app): State<App>,
    user: SignedIn,
    page: Page,
    InPath(id): InPath<LinkId>,
    Query(query): Query<Typed>,
) -> Result<Response> {
    let link = links::find_by_id(&app.catalog, &user.actor, id).await?;
    let mut typed = link_form::typed_of(&link, user.zone);
    typed.0.extend(query.only(&tester::FIELDS).0);
    render(&app, &user, page.filled(typed), link).await
}

pub async fn submit(
    State(app): State<App>,
    user: SignedIn,
    page: Page,
    InPath(id): InPath<LinkId>,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    user.actor.must_edit()?;
    let (link, typed) = (links::find_by_id(&app.catalog, &user.actor, id).await?, link_form::tidy_rows(typed));
    if typed.is_on("add") {
        return render(&app, &user, page.filled(typed), link).await;
    }
    match async { links::edit(&app.catalog, &user.actor, id, link_form::fields(&typed, user.zone, Some(&link))?).await }
        .await
    {
        Ok(_) => Ok(Flash::saying("Your changes are saved.").redirect(&super::path(id))),
        Err(mut error) if error.code == "edit_conflict" => {
            error.message.push_str(" The history shows theirs. Save again to replace them with what you see here.");
            render(&app, &user, page.failed(typed.with("version", link.version), error), link).await
        }
        Err(error) => render(&app, &user, page.failed(typed, error), link).await,
    }
}

async fn render(app: &App, user: &SignedIn, page: Page, link: Link) -> Result<Response> {
    let (zone, id, is_deleted) = (user.zone, link.id, link.deleted_at.is_some());
    let today = Utc::now().with_timezone(&zone).date_naive();
    let month = stats::Query { from: Some(today - Days::new(29)), to: Some(today), ..stats::Query::all_time(zone) };
    let report = app.stats.report(&Scope::link(&app.catalog, &link), &month, 0).await?;
    let shared_url = sharing::token(&app.catalog, &link).await?.map(|token| sharing::url(&app.catalog, &token));
    let (changes, codes) = (history::list(&app.catalog, &link).await?, history::codes(&app.catalog, &link).await?);
    let (verdict, may_edit) = (tester::verdict(&link, page.typed(), zone), user.actor.must_edit().is_ok());
    let (title, has_password, created_at) = (link.code.clone(), link.settings.password_hash.is_some(), link.created_at);
    let (hold, shown) = (link.hold.clone(), Shown::new(app, link));

    let content = move || {
        view! {
            <Summary shown codes zone may_edit />
            {hold.map(|hold| view! { <HoldNotice hold /> })}
            <div class="sides">
                <div class="stack">
                    <Recent id report />
                    {(may_edit && !is_deleted).then(|| view! { <Editor id zone has_password /> })}
                    <Tester id verdict />
                </div>
                <div class="stack">
                    <Qr id />
                    {(may_edit && !is_deleted).then(|| view! { <Sharing id shared_url /> })}
                    <History id changes created_at zone may_edit />
                </div>
            </div>
        }
    };
    Ok(page.render(title, content).await)
}

#[component]
fn Summary(shown: Shown, codes: Vec<String>, zone: Tz, may_edit: bool) -> impl IntoView {
    let Shown { link, short_url, host } = shown;
    let (id, status, settings) = (link.id, link.status(Utc::now()), link.settings);
    let when = |verb: &str, time| format!("{verb} {}", words::time(time, zone));
    let former: Vec<String> =
        codes.into_iter().filter(|code| *code != link.code).map(|code| format!("/{code}")).collect();
    let facts = [
        Some(format!("{} in all", words::count(link.clicks, "click"))),
        settings.max_clicks.map(|limit| {
            format!("{} of {} uses left", words::number((limit - link.uses).max(0)), words::number(limit))
        }),
        settings.starts_at.map(|time| when(if time > Utc::now() { "Starts" } else { "Started" }, time)),
        settings.expires_at.map(|time| when(if time > Utc::now() { "Expires" } else { "Expired" }, time)),
        (!former.is_empty()).then(|| format!("Also at {}", former.join(", "))),
    ];
    let actions = may_edit.then(|| match status {
        Status::Deleted => view! { <LinkAction link=id action="restore" label="Restore" class="primary" /> }.into_any(),
        _ => view! {
            <LinkAction link=id action=if settings.enabled { "disable" } else { "enable" } label=if settings.enabled { "Disable" } else { "Enable" } />
            <LinkAction link=id action="delete" label="Delete" class="danger" />
        }.into_any(),
    });
    view! {
        <div class="heading">
            <div>
                <div class="name">
                    <h1 class="short"><span>{format!("{host}/")}</span><bdi>{link.code}</bdi></h1>
                    <StatusBadge status />
                </div>
                <p class="destination"><Icon name="arrow" /><a href=settings.url.clone() rel="noreferrer">{words::place(&settings.url)}</a></p>
                <p class="meta">{facts.into_iter().flatten().map(|fact| view! { <span>{fact}</span> }).collect_view()}</p>
            </div>
            <div class="row"><CopyButton text=short_url label="Copy the short link" />{actions}</div>
        </div>
    }
}

#[component]
fn HoldNotice(hold: Hold) -> impl IntoView {
    let (class, effect) = match hold.kind {
        HoldKind::Flagged => ("notice warn", "Flagged, so visitors see a warning first"),
        HoldKind::TakenDown => ("notice bad", "Taken down"),
    };
    view! { <p class=class id="hold"><span><strong>{effect}". "</strong><bdi>{hold.reason}</bdi>" (Only an admin can lift this.)"</span></p> }
}

#[component]
fn Editor(id: LinkId, zone: Tz, has_password: bool) -> impl IntoView {
    view! {
        <Card title="Edit">
            <form class="stack" method="post" action=super::path(id)>
                // Enter presses a form's first button, which must not be one that adds a row.
                <button class="unseen" tabindex="-1" aria-hidden="true"></button>
                <Hidden name="version" />
                <Field name="url" label="Destination" kind="url" required=true />
                <Basics zone link=id />
                <Advanced zone has_password />
                <button class="primary">"Save changes"</button>
            </form>
        </Card>
    }
}
