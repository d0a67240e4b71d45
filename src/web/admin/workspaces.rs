//! All workspaces, with their quotas and owners.

use axum::{extract::State, response::Response};
use leptos::prelude::*;

use super::{
    Admin,
    frame::{self, Listing, Search},
};
use crate::{
    accounts::teams::workspaces,
    db::WorkspaceId,
    error::Result,
    http::{App, Form, InPath, Query},
    moderation::{
        directory::{self, Workspace},
        standing,
    },
    web::{
        flash::Flash,
        page::Page,
        typed::{InRow, Typed},
        ui::{Field, Fold, words},
    },
};

const PATH: &str = "/app/admin/workspaces";

pub async fn show(
    State(app): State<App>,
    Admin(user): Admin,
    page: Page,
    Query(query): Query<Typed>,
) -> Result<Response> {
    let found = directory::workspaces(&app.db, &user.actor, query.get("q"), query.number("before")?).await?;
    let listing = Listing::of(&query, found.iter().map(|workspace| workspace.id));
    let quotas =
        found.iter().filter_map(|workspace| Some((InRow(workspace.id).name("link_quota"), workspace.link_quota?)));
    let page = page.defaulting(quotas).defaulting([("q", query.get("q"))]);
    let content = move || {
        let row =
            |workspace: Workspace| view! { <Row action=query.href(&format!("{PATH}/{}", workspace.id)) workspace /> };
        view! {
            <Search action=PATH label="Name, or a member's address" />
            {listing.around("No workspace matches.", view! { <ul class="rows">{found.into_iter().map(row).collect_view()}</ul> })}
        }
        .into_any()
    };
    Ok(frame::render(page, "Workspaces", content).await)
}

pub async fn change(
    State(app): State<App>,
    admin: Admin,
    page: Page,
    InPath(id): InPath<WorkspaceId>,
    Query(query): Query<Typed>,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    let (row, actor) = (InRow(id), admin.0.actor);
    let attempt = async {
        let own = row.fields(&typed);
        if typed.get("form") == "owner" {
            standing::appoint_owner(&app.db, &actor, id, &own.get("email").parse()?)
                .await
                .map(|()| "They are an owner now.")
        } else {
            workspaces::set_quota(&app.db, &actor, id, own.number("link_quota")?).await.map(|()| "The quota is saved.")
        }
    };
    match attempt.await {
        Ok(message) => Ok(Flash::saying(message).redirect(&query.href(PATH))),
        Err(error) => show(State(app), admin, page.failed(typed, row.blame(error)), Query(query)).await,
    }
}

#[component]
fn Row(workspace: Workspace, action: String) -> impl IntoView {
    let row = InRow(workspace.id);
    let quota = match (workspace.link_quota, workspace.shared_quota) {
        (Some(own), _) => format!("up to {}", words::count(own, "link")),
        (None, Some(shared)) => format!("shares its creator's quota of {}", words::count(shared, "link")),
        (None, None) => "no quota".into(),
    };
    view! {
        <li>
            <div>
                <strong><bdi>{workspace.name}</bdi></strong>
                <p class="meta">
                    <span>{workspace.owners.join(", ")}</span>
                    <span>{words::count(workspace.members, "member")}</span>
                    <span>{quota}</span>
                    <span><a href=format!("/app/admin/links?workspace={}", workspace.id)>"Its links"</a></span>
                </p>
                <Fold title="Change">
                    <div class="columns">
                        <form class="stack" method="post" action=action.clone()>
                            <Field name=row.name("link_quota") label="Link quota" hint="It replaces a shared one. Empty for none." />
                            <button name="form" value="quota">"Save quota"</button>
                        </form>
                        <form class="stack" method="post" action=action>
                            <Field name=row.name("email") label="New owner" kind="email" hint="The address of an existing user." required=true />
                            <button name="form" value="owner">"Make owner"</button>
                        </form>
                    </div>
                </Fold>
            </div>
        </li>
    }
}
