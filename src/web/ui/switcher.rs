//! The menu that names the current workspace, and leads to the others.

use leptos::prelude::*;

use super::{Icon, PostButton};
use crate::{accounts::sign_in::sessions::SignedIn, db::WorkspaceId};

#[component]
pub fn Switcher(user: SignedIn) -> impl IntoView {
    let other = |(id, name): (WorkspaceId, String)| {
        view! { <PostButton action=format!("/app/workspaces/{id}/switch")>"Switch to "<bdi>{name}</bdi></PostButton> }
    };
    let label = format!("Workspace: {}", user.workspace_label);
    view! {
        <details class="menu switcher">
            <summary class="button quiet" aria-label=label><bdi>{user.workspace_label.clone()}</bdi><Icon name="open" /></summary>
            <div>
                <p class="hint"><bdi>{user.workspace_label}</bdi></p>
                <a href="/app/team">"Members and invitations"</a>
                <a href="/app/domains">"Domains"</a>
                <hr />
                {user.other_workspaces.into_iter().map(other).collect_view()}
                <a href="/app/workspaces">"All workspaces"</a>
            </div>
        </details>
    }
}
