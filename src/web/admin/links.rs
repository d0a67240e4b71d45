//! The queue of reports, and the search over all links.

use axum::{extract::State, response::Response};
use chrono::Utc;
use leptos::prelude::*;

use super::{
    Admin,
    frame::{self, Listing, Search},
};
use crate::{
    accounts::Actor,
    db::{LinkId, UserId, WorkspaceId},
    error::{Kind, Result},
    http::{App, Form, InPath, Query},
    links::{Link, Status},
    moderation::{
        directory::{self, FoundLink, LinkSearch},
        reports::{self, Report, Verdict},
    },
    web::{
        flash::Flash,
        links::{FlagBadge, StatusBadge},
        page::Page,
        typed::{InRow, Typed},
        ui::{Check, Empty, Field, Fold, Hidden, Icon, PostButton, words},
    },
};

const QUEUE: &str = "/app/admin/reports";
const SEARCH: &str = "/app/admin/links";

pub async fn queue(State(app): State<App>, Admin(user): Admin, page: Page) -> Result<Response> {
    let waiting = reports::queue(&app.catalog, &user.actor).await?;
    let card = |(reports, found): (Vec<Report>, Option<FoundLink>)| {
        let (first, link) = (reports[0].clone(), found.as_ref().map(|found| found.link.clone()));
        let more = first.in_case - reports.len() as i64;
        let url_shown = link
            .as_ref()
            .map(|link| link.settings.url.clone())
            .or_else(|| first.link.is_none().then(|| first.url.clone()));
        let rows =
            reports.into_iter().map(|report| view! { <Complaint report url_shown=url_shown.clone() /> }).collect_view();
        let decision = match link {
            Some(link) => view! { <Decision action=format!("{QUEUE}/{}", link.id) link is_reported=true /> }.into_any(),
            None => view! { <PostButton action=format!("/app/admin/cases/{}/close", first.case)>"Close reports"</PostButton> }
                .into_any(),
        };
        view! {
            <section class="card stack">
                {found.map_or_else(|| view! { <WithoutLink first /> }.into_any(), |found| view! { <About found /> }.into_any())}
                <ul class="stack">{rows}</ul>
                {(more > 0).then(|| view! { <p class="hint">{format!("And {}.", words::count(more, "later report"))}</p> })}
                {decision}
            </section>
        }
    };
    let content = move || {
        let empty = || view! { <div class="card"><Empty title="No open reports">"Anyone can send one with "<a href="/app/report">"the report form"</a>"."</Empty></div> };
        (waiting.is_empty().then(empty), waiting.into_iter().map(card).collect_view()).into_any()
    };
    Ok(frame::render(page, "Reports", content).await)
}

pub async fn search(
    State(app): State<App>,
    Admin(user): Admin,
    mut page: Page,
    Query(query): Query<Typed>,
) -> Result<Response> {
    let query = query.only(&["q", "creator", "workspace", "held", "before"]);
    let search = LinkSearch {
        text: query.get("q"),
        creator: query.number("creator")?.map(UserId),
        workspace: query.number("workspace")?.map(WorkspaceId),
        only_held: query.is_on("held"),
        before: query.number("before")?,
    };
    let found = match directory::links(&app.catalog, &app.lookup, &user.actor, search).await {
        Err(error) if error.kind == Kind::Invalid => {
            page = page.failed(Typed::default(), error);
            Vec::new()
        }
        found => found?,
    };
    let listing = Listing::of(&query, found.iter().map(|found| found.link.id));
    let page = page.defaulting(query.0.iter().map(|(name, value)| (&**name, &**value)));
    let content = move || {
        let row = |found: FoundLink| {
            let (link, action) = (found.link.clone(), query.href(&format!("{SEARCH}/{}", found.link.id)));
            view! { <li><div><About found /><Fold title="Moderate"><Decision action link is_reported=false /></Fold></div></li> }
        };
        let rows = view! { <ul class="rows">{found.into_iter().map(row).collect_view()}</ul> };
        let is_narrowed = query.is_on("creator") || query.is_on("workspace");
        view! {
            <Search action=SEARCH label="Short link, destination or title">
                <Hidden name="creator" /><Hidden name="workspace" />
                <Check name="held" label="Only flagged or taken down" />
            </Search>
            {is_narrowed.then(|| view! { <p class="hint">"These are the links of one user or workspace. "<a href=SEARCH>"Show all"</a></p> })}
            {listing.around("No link matches. Try other words.", rows)}
        }
        .into_any()
    };
    Ok(frame::render(page, "Links", content).await)
}

pub async fn decide_report(
    State(app): State<App>,
    admin: Admin,
    page: Page,
    InPath(id): InPath<LinkId>,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    match decide(&app, &admin.0.actor, id, &typed).await {
        Ok(flash) => Ok(flash.redirect(QUEUE)),
        Err(error) => queue(State(app), admin, page.failed(typed, error)).await,
    }
}

pub async fn close_case(State(app): State<App>, Admin(user): Admin, InPath(case): InPath<i64>) -> Result<Response> {
    reports::close(&app.db, &user.actor, case).await?;
    Ok(Flash::saying("The reports are closed.").redirect(QUEUE))
}

pub async fn decide_found(
    State(app): State<App>,
    admin: Admin,
    page: Page,
    InPath(id): InPath<LinkId>,
    Query(query): Query<Typed>,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    match decide(&app, &admin.0.actor, id, &typed).await {
        Ok(flash) => Ok(flash.redirect(&query.href(SEARCH))),
        Err(error) => search(State(app), admin, page.failed(typed, error), Query(query)).await,
    }
}

async fn decide(app: &App, admin: &Actor, id: LinkId, typed: &Typed) -> Result<Flash> {
    let (row, verdict) = (InRow(id), typed.choice("verdict")?);
    let hold = reports::decide(&app.catalog, admin, id, verdict, typed.get(&row.name("reason")))
        .await
        .map_err(|error| row.blame(error))?;
    Ok(Flash::saying(match (verdict, hold) {
        (Verdict::Flag, _) => "The link is flagged.".into(),
        (Verdict::TakeDown, _) => "The link is taken down.".into(),
        (Verdict::Dismiss, _) => "The reports are dismissed.".into(),
        (Verdict::Release, None) => "The link is released.".into(),
        (Verdict::Release, Some(hold)) => format!("The link stays down. {}", hold.reason),
    }))
}

/// Text and not a link, so that a slip of the hand opens nothing.
fn destination(url: String) -> impl IntoView {
    view! { <p class="destination whole"><Icon name="arrow" /><span>{url}</span></p> }
}

#[component]
fn About(found: FoundLink) -> impl IntoView {
    let FoundLink { link, short_url, workspace, creator } = found;
    let (status, hold) = (link.status(Utc::now()), link.hold.clone());
    let creator = creator.map(|(_, email)| view! { <Account email /> });
    view! {
        <div>
            <div class="name">
                <strong>{words::place(&short_url)}</strong>
                {(status != Status::Active).then(|| view! { <StatusBadge status /> })}
                <FlagBadge hold=link.hold />
            </div>
            {link.settings.urls().into_iter().map(destination).collect_view()}
            <p class="meta">
                <span><a href=format!("{SEARCH}?workspace={}", link.workspace)><bdi>{workspace}</bdi></a></span>
                {creator}
                <span>{words::relative(link.created_at)}</span>
                <span>{words::count(link.clicks, "click")}</span>
                {hold.map(|hold| view! { <span>{hold.reason}</span> })}
            </p>
        </div>
    }
}

#[component]
fn Account(email: String) -> impl IntoView {
    view! { <span><a href=Typed::from([("q", &*email)]).href("/app/admin/users")>{email.clone()}</a></span> }
}

#[component]
fn WithoutLink(first: Report) -> impl IntoView {
    let is_redirect = first.link.is_none();
    let advice = || view! { <p class="hint">"It led there when it was reported. To stop it, "<a href="/app/admin/domains">"remove the domain"</a>". Closing only clears the reports."</p> };
    view! {
        <div>
            <div class="name">
                <strong>{words::place(&first.short_url)}</strong>
                <span class="badge">{if is_redirect { "Domain redirect" } else { "Erased" }}</span>
            </div>
            {is_redirect.then(|| destination(first.url))}
            <p class="meta">{first.account.map(|email| view! { <Account email /> })}</p>
            {is_redirect.then(advice)}
        </div>
    }
}

#[component]
fn Complaint(report: Report, url_shown: Option<String>) -> impl IntoView {
    view! {
        <li>
            <pre>{report.details}</pre>
            <p class="meta">
                <span>{report.contact.unwrap_or_else(|| "Anonymous".into())}</span>
                <span>{words::relative(report.created_at)}</span>
                {(Some(&report.url) != url_shown.as_ref()).then(|| view! { <span>{format!("then led to {}", report.url)}</span> })}
            </p>
        </li>
    }
}

#[component]
fn Decision(action: String, link: Link, is_reported: bool) -> impl IntoView {
    view! {
        <form class="stack" method="post" action=action>
            // Enter presses a form's first button, which must not be a verdict.
            <button hidden disabled></button>
            <Field name=InRow(link.id).name("reason") label="Reason" hint="The link's workspace sees this." />
            <div class="row">
                <button name="verdict" value="flag">"Flag"</button>
                <button class="danger" name="verdict" value="take_down">"Take down"</button>
                {link.hold.map(|_| view! { <button name="verdict" value="release">"Release"</button> })}
                {is_reported.then(|| view! { <button class="quiet" name="verdict" value="dismiss">"Dismiss"</button> })}
            </div>
        </form>
    }
}
