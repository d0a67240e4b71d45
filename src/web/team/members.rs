//! The current workspace's members and settings.

use axum::{extract::State, response::Response};
use leptos::prelude::*;

use super::{Here, InvitationRows, Item, NewInvitation};
use crate::{
    accounts::{
        Role, audit,
        sign_in::sessions::SignedIn,
        teams::{
            invitations::{self, Scope},
            members::{self, Member},
            workspaces,
        },
    },
    db::UserId,
    error::Result,
    http::{App, Form, InPath},
    moderation,
    web::{
        flash::Flash,
        page::Page,
        typed::Typed,
        ui::{AuditRows, Card, Field, Fold, Heading, PostButton},
    },
};

pub const PATH: &str = "/app/team";

pub async fn show(State(app): State<App>, user: SignedIn, page: Page) -> Result<Response> {
    let (db, actor, base) = (&app.db, user.actor, super::base(&user));
    let members = members::list(db, &actor).await?;
    let owners_part = match actor.role {
        Role::Owner => {
            Some((invitations::list(db, &actor, Scope::Workspace).await?, audit::of_workspace(db, &actor).await?))
        }
        _ => None,
    };
    let is_home = members.iter().any(|member| member.user == actor.user && member.is_at_home);
    let is_alone = members.len() == 1;
    let page = page.defaulting([("name", &*user.workspace_name), ("role", "editor")]);
    let new = NewInvitation::of(&app, &page);
    let content = move || {
        let rows = members.into_iter().map(|member| {
            view! { <Row is_me=member.user == actor.user member is_alone may_manage=actor.role == Role::Owner base=base.clone() /> }
        });
        let rows = rows.collect_view();
        let owners_part = owners_part.map(|(invitations, entries)| {
            let action = format!("{base}/invitations");
            view! {
                <Card title="Invite someone">
                    {new.form(action.clone(), Scope::Workspace)}
                    <InvitationRows invitations base=action />
                </Card>
                <Settings base=base.clone() is_home />
                {(!entries.is_empty()).then(|| view! { <Card title="Recent changes"><AuditRows entries zone=user.zone /></Card> })}
            }
            .into_any()
        });
        view! {
            <div class="narrow stack">
                <Heading title=user.workspace_label about="Viewers see links and statistics. Editors also change links. Owners also manage members and domains." />
                <Card title="Members"><ul class="rows wrapping">{rows}</ul></Card>
                {owners_part}
            </div>
        }
    };
    Ok(page.render("Members", content).await)
}

pub async fn rename(
    State(app): State<App>,
    Here(user): Here,
    page: Page,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    match workspaces::rename(&app.db, &user.actor, typed.get("name")).await {
        Ok(()) => Ok(Flash::saying("The workspace is renamed.").redirect(PATH)),
        Err(error) => show(State(app), user, page.failed(typed, error)).await,
    }
}

pub async fn delete(
    State(app): State<App>,
    Here(user): Here,
    page: Page,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    match moderation::remove_workspace(&app.db, &user.actor, typed.get("confirm_name")).await {
        Ok(()) => Ok(Flash::saying("The workspace is deleted.").redirect("/app/")),
        Err(error) => show(State(app), user, page.failed(typed, error)).await,
    }
}

pub async fn set_role(
    State(app): State<App>,
    Here(user): Here,
    page: Page,
    InPath(Item { id }): InPath<Item<UserId>>,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    match members::set_role(&app.db, &user.actor, id, typed.choice("member_role")?).await {
        Ok(()) => Ok(Flash::saying("The role is changed.").redirect(PATH)),
        Err(error) => show(State(app), user, page.failed(typed, error)).await,
    }
}

pub async fn remove(
    State(app): State<App>,
    Here(user): Here,
    page: Page,
    InPath(Item { id }): InPath<Item<UserId>>,
) -> Result<Response> {
    match members::remove(&app.db, &user.actor, id).await {
        Ok(()) if id == user.actor.user => Ok(Flash::saying("You have left the workspace.").redirect("/app/")),
        Ok(()) => Ok(Flash::saying("They are removed, and their API keys are revoked.").redirect(PATH)),
        Err(error) => show(State(app), user, page.failed(Typed::default(), error)).await,
    }
}

#[component]
fn Row(member: Member, is_me: bool, is_alone: bool, may_manage: bool, base: String) -> impl IntoView {
    let (base, email) = (format!("{base}/members/{}", member.user), member.email);
    let choice = |role: Role| view! { <option value=role.name() selected=role == member.role>{role.title()}</option> };
    let role = if may_manage && !is_alone {
        view! {
            <form class="joined" method="post" action=format!("{base}/role")>
                <select name="member_role" aria-label=format!("Role of {email}")>{Role::ALL.map(choice)}</select>
                <button aria-label=format!("Save the role of {email}")>"Save"</button>
            </form>
        }
        .into_any()
    } else {
        view! { <span class="badge">{member.role.title()}</span> }.into_any()
    };
    let (text, label) =
        if is_me { ("Leave", "Leave this workspace".into()) } else { ("Remove", format!("Remove {email}")) };
    view! {
        <li>
            <div>
                <strong>{email}</strong>" "
                {is_me.then(|| view! { <span class="badge good">"You"</span> })}
                {(!is_me && !member.email_verified).then(|| view! { <span class="badge">"Unverified address"</span> })}
            </div>
            {role}
            {(!is_alone && (is_me || may_manage)).then(|| view! { <PostButton action=format!("{base}/remove") class="danger" label>{text}</PostButton> })}
        </li>
    }
}

#[component]
fn Settings(base: String, is_home: bool) -> impl IntoView {
    let delete = format!("{base}/delete");
    let deletion = move || {
        view! {
            <Fold title="Delete this workspace">
                <p class="muted">"Its links stop redirecting at once, and are erased with their statistics. Their codes stay reserved. This cannot be undone."</p>
                <form class="stack" method="post" action=delete>
                    <Field name="confirm_name" label="Type its name to confirm" required=true />
                    <button class="danger">"Delete workspace and links"</button>
                </form>
            </Fold>
        }
    };
    view! {
        <Card title="Settings">
            <form class="stack" method="post" action=format!("{base}/rename")>
                <Field name="name" label="Name" required=true />
                <button>"Rename"</button>
            </form>
            {(!is_home).then(deletion)}
        </Card>
    }
}
