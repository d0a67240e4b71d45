//! The user's workspaces, and the form for a new one.

use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use leptos::prelude::*;

use crate::{
    accounts::{
        sign_in::sessions::{self, SignedIn},
        teams::workspaces::{self, Workspace},
    },
    db::WorkspaceId,
    error::Result,
    http::{App, Form, InPath},
    web::{
        flash::Flash,
        page::Page,
        typed::Typed,
        ui::{Card, Field, Heading, PostButton, words},
    },
};

pub async fn show(State(app): State<App>, user: SignedIn, page: Page) -> Result<Response> {
    let all = workspaces::of_user(&app.db, user.actor.user).await?;
    let row = move |workspace: Workspace| view! { <Row is_current=workspace.id == user.actor.workspace workspace /> };
    let content = move || {
        view! {
            <div class="narrow stack">
                <Heading title="Workspaces" about="Links, tags, API keys and domains belong to a workspace, and its members share them." />
                <Card title="Yours"><ul class="rows">{all.into_iter().map(row).collect_view()}</ul></Card>
                <Card title="New workspace">
                    <form class="stack" method="post" action="/app/workspaces">
                        <Field name="name" label="Name" placeholder="Your team or project" required=true />
                        <button class="primary">"Create workspace"</button>
                    </form>
                </Card>
            </div>
        }
    };
    Ok(page.render("Workspaces", content).await)
}

pub async fn create(State(app): State<App>, user: SignedIn, page: Page, Form(typed): Form<Typed>) -> Result<Response> {
    match workspaces::create(&app.db, &user.actor, typed.get("name")).await {
        Ok(workspace) => {
            sessions::switch(&app.db, user.id, workspace).await?;
            Ok(Flash::saying("The workspace is ready. Invite your team below.").redirect("/app/team"))
        }
        Err(error) => show(State(app), user, page.failed(typed, error)).await,
    }
}

pub async fn switch(
    State(app): State<App>,
    user: SignedIn,
    InPath(workspace): InPath<WorkspaceId>,
) -> Result<Response> {
    sessions::switch(&app.db, user.id, workspace).await?;
    Ok(Redirect::to("/app/").into_response())
}

#[component]
fn Row(workspace: Workspace, is_current: bool) -> impl IntoView {
    let shared = if workspace.shares_quota { ", shared with its creator's other workspaces" } else { "" };
    let quota = workspace.link_quota.map(|quota| format!(" · up to {}{shared}", words::count(quota, "link")));
    let (action, label) = (format!("/app/workspaces/{}/switch", workspace.id), format!("Open {}", workspace.name));
    view! {
        <li>
            <div>
                <strong><bdi>{workspace.name}</bdi></strong>
                <p class="hint">{format!("You are {}{}", workspace.role.with_article(), quota.unwrap_or_default())}</p>
            </div>
            {is_current.then(|| view! { <span class="badge good">"Current"</span> })}
            {(!is_current).then(|| view! { <PostButton action label>"Open"</PostButton> })}
        </li>
    }
}
