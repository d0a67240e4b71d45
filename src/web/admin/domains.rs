//! Requests for domains, and the domains that were approved.

use axum::{extract::State, response::Response};
use leptos::prelude::*;

use super::{Admin, frame};
use crate::{
    accounts::teams::domains::{self, OwnDomain, Reach, Request},
    db::DomainId,
    error::Result,
    http::{App, InPath},
    web::{
        flash::Flash,
        page::Page,
        ui::{Card, Empty, Fold, PostButton},
    },
};

const PATH: &str = "/app/admin/domains";

/// Hosts are shown in Punycode, which gives a look-alike away.
pub async fn show(State(app): State<App>, Admin(user): Admin, page: Page) -> Result<Response> {
    let waiting = domains::requests(&app.db, &user.actor, Reach::Server).await?;
    let approved = domains::list(&app.db, &user.actor, Reach::Server).await?;
    let content = move || {
        view! {
            <Card title="Waiting for approval" about="Approve a domain only if you know that the workspace controls it.">
                {waiting.is_empty().then(|| view! { <Empty title="No requests">"Owners ask for a domain on their workspace's Domains page."</Empty> })}
                <ul class="rows wrapping">{waiting.into_iter().map(|request| view! { <Waiting request /> }).collect_view()}</ul>
            </Card>
            {(!approved.is_empty()).then(|| view! {
                <Card title="Approved"><ul class="rows">{approved.into_iter().map(|domain| view! { <Approved domain /> }).collect_view()}</ul></Card>
            })}
        }
        .into_any()
    };
    Ok(frame::render(page, "Domains", content).await)
}

pub async fn approve(State(app): State<App>, Admin(user): Admin, InPath(id): InPath<i64>) -> Result<Response> {
    domains::approve(&app.db, &app.domains, &user.actor, id).await?;
    Ok(Flash::saying("The domain is approved.").redirect(PATH))
}

pub async fn decline(State(app): State<App>, Admin(user): Admin, InPath(id): InPath<i64>) -> Result<Response> {
    domains::drop_request(&app.db, &user.actor, Reach::Server, id).await?;
    Ok(Flash::saying("The request is declined.").redirect(PATH))
}

pub async fn remove(State(app): State<App>, Admin(user): Admin, InPath(id): InPath<DomainId>) -> Result<Response> {
    domains::remove(&app.db, &user.actor, Reach::Server, id).await?;
    Ok(Flash::saying("The domain is removed.").redirect(PATH))
}

#[component]
fn Waiting(request: Request) -> impl IntoView {
    let base = format!("/app/admin/domain-requests/{}", request.id);
    view! {
        <li>
            <div>
                <strong>{request.host.clone()}</strong>
                <p class="meta"><span><bdi>{request.workspace_name}</bdi></span><span>{request.requested_by}</span></p>
            </div>
            <PostButton action=format!("{base}/approve") class="primary" label=format!("Approve {}", request.host)>"Approve"</PostButton>
            <PostButton action=format!("{base}/decline") label=format!("Decline {}", request.host)>"Decline"</PostButton>
        </li>
    }
}

#[component]
fn Approved(domain: OwnDomain) -> impl IntoView {
    let (action, label) = (format!("{PATH}/{}/remove", domain.id), format!("Remove {}", domain.host));
    view! {
        <li>
            <div>
                <strong>{domain.host}</strong>
                <p class="meta">
                    <span><a href=format!("/app/admin/links?workspace={}", domain.workspace)><bdi>{domain.workspace_name}</bdi></a></span>
                    {domain.root_url.map(|url| view! { <span>{format!("front page: {url}")}</span> })}
                    {domain.not_found_url.map(|url| view! { <span>{format!("unknown codes: {url}")}</span> })}
                </p>
                <Fold title="Remove this domain">
                    <p class="muted">"Every link on it stops working."</p>
                    <PostButton action label class="danger">"Remove"</PostButton>
                </Fold>
            </div>
        </li>
    }
}
