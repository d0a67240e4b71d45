//! The current workspace's domains.

use axum::{extract::State, response::Response};
use leptos::prelude::*;

use super::{Here, Item};
use crate::{
    accounts::{
        sign_in::sessions::SignedIn,
        teams::domains::{self, OwnDomain, Reach, Request},
    },
    db::DomainId,
    error::Result,
    http::{App, Form, InPath},
    links,
    web::{
        flash::Flash,
        page::Page,
        typed::{InRow, Typed},
        ui::{Card, Empty, Field, Fold, Heading, PostButton, words},
    },
};

const PATH: &str = "/app/domains";

pub async fn show(State(app): State<App>, user: SignedIn, mut page: Page) -> Result<Response> {
    let own = domains::list(&app.db, &user.actor, Reach::Workspace).await?;
    let waiting = domains::requests(&app.db, &user.actor, Reach::Workspace).await?;
    for domain in &own {
        for (name, url) in [("root_url", &domain.root_url), ("not_found_url", &domain.not_found_url)] {
            page = page.defaulting([(&*InRow(domain.id).name(name), url.as_deref().unwrap_or_default())]);
        }
    }
    // Only an owner gets the forms.
    let base = user.actor.must_own().is_ok().then(|| super::base(&user));
    let hint = format!(
        "Point its DNS at {}. An admin has to approve it.",
        app.domains.public_url().host_str().unwrap_or_default()
    );
    let content = move || {
        let is_empty = own.is_empty() && waiting.is_empty();
        view! {
            <div class="narrow stack">
                <Heading title="Domains" about="A domain of your own has its own codes, and serves only this workspace's links." />
                {is_empty.then(|| view! { <div class="card"><Empty title="No domains yet">"An owner can add one, such as go.example.com."</Empty></div> })}
                {own.into_iter().map(|domain| view! { <Approved domain base=base.clone() /> }).collect_view()}
                {waiting.into_iter().map(|request| view! { <Waiting request base=base.clone() /> }).collect_view()}
                {base.map(|base| view! {
                    <Card title="Add a domain">
                        <form class="stack" method="post" action=format!("{base}/domains")>
                            <Field name="host" label="Host name" placeholder="go.example.com" hint required=true />
                            <button class="primary">"Add domain"</button>
                        </form>
                    </Card>
                })}
            </div>
        }
    };
    Ok(page.render("Domains", content).await)
}

pub async fn request(
    State(app): State<App>,
    Here(user): Here,
    page: Page,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    match domains::request(&app.db, &app.domains, &user.actor, typed.get("host")).await {
        Ok(true) => Ok(Flash::saying("The domain is ready for links.").redirect(PATH)),
        Ok(false) => Ok(Flash::saying("The domain can be used once an admin has approved it.").redirect(PATH)),
        Err(error) => show(State(app), user, page.failed(typed, error)).await,
    }
}

pub async fn set_redirects(
    State(app): State<App>,
    Here(user): Here,
    page: Page,
    InPath(Item { id }): InPath<Item<DomainId>>,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    let row = InRow(id);
    let [root, not_found] = ["root_url", "not_found_url"].map(|name| typed.get(&row.name(name)));
    match links::set_domain_redirects(&app.catalog, &user.actor, id, root, not_found).await {
        Ok(()) => Ok(Flash::saying("The redirects are saved.").redirect(PATH)),
        Err(error) => show(State(app), user, page.failed(typed, row.blame(error))).await,
    }
}

pub async fn remove(
    State(app): State<App>,
    Here(user): Here,
    InPath(Item { id }): InPath<Item<DomainId>>,
) -> Result<Response> {
    domains::remove(&app.db, &user.actor, Reach::Workspace, id).await?;
    Ok(Flash::saying("The domain is removed.").redirect(PATH))
}

pub async fn withdraw(
    State(app): State<App>,
    Here(user): Here,
    InPath(Item { id }): InPath<Item<i64>>,
) -> Result<Response> {
    domains::drop_request(&app.db, &user.actor, Reach::Workspace, id).await?;
    Ok(Flash::saying("The request is withdrawn.").redirect(PATH))
}

#[component]
fn Approved(domain: OwnDomain, base: Option<String>) -> impl IntoView {
    let row = InRow(domain.id);
    let forms = move |base: String| {
        let [save, remove] = ["redirects", "remove"].map(|action| format!("{base}/domains/{}/{action}", domain.id));
        view! {
            <form class="stack" method="post" action=save>
                <div class="columns">
                    <Field name=row.name("root_url") label="Send its front page to" kind="url" hint="Empty treats it as an unknown code." />
                    <Field name=row.name("not_found_url") label="Send unknown codes to" kind="url" hint="Empty shows “Link not found”." />
                </div>
                <button>"Save redirects"</button>
            </form>
            <Fold title="Remove this domain">
                <p class="muted">"Its links stop working. They are kept, and work again if you add the domain back."</p>
                <PostButton action=remove class="danger">"Remove domain"</PostButton>
            </Fold>
        }
    };
    view! { <Card title=words::host(&domain.host) about="Choose it under Options when you shorten a link.">{base.map(forms)}</Card> }
}

#[component]
fn Waiting(request: Request, base: Option<String>) -> impl IntoView {
    let withdraw = base.map(|base| format!("{base}/domain-requests/{}/withdraw", request.id));
    view! {
        <Card title=words::host(&request.host) about="Waiting for an admin's approval.">
            {withdraw.map(|action| view! { <PostButton action>"Withdraw request"</PostButton> })}
        </Card>
    }
}
