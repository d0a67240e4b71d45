//! Inviting people, to a workspace or to the server.

use axum::{extract::State, response::Response};
use leptos::prelude::*;

use super::{Here, Item, members};
use crate::{
    accounts::{
        Actor, Role,
        teams::invitations::{self, Invitation, Issued, LIFETIME_DAYS, Scope},
    },
    error::Result,
    http::{App, Form, InPath},
    web::{
        flash::Flash,
        page::Page,
        typed::Typed,
        ui::{Choices, Copyable, Field, PostButton, options, words},
    },
};

pub async fn create(
    State(app): State<App>,
    Here(user): Here,
    page: Page,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    match invite(&app, &user.actor, Scope::Workspace, &typed).await {
        Ok(flash) => Ok(flash.redirect(members::PATH)),
        Err(error) => members::show(State(app), user, page.failed(typed, error)).await,
    }
}

pub async fn revoke(
    State(app): State<App>,
    Here(user): Here,
    InPath(Item { id }): InPath<Item<i64>>,
) -> Result<Response> {
    invitations::revoke(&app.db, &user.actor, Scope::Workspace, id).await?;
    Ok(Flash::saying("The invitation is withdrawn.").redirect(members::PATH))
}

pub async fn invite(app: &App, actor: &Actor, scope: Scope, typed: &Typed) -> Result<Flash> {
    let to = typed.text("email").map(|email| email.parse()).transpose()?;
    let role = typed.choices("role")?.pop().unwrap_or(Role::Viewer);
    let Issued { url, admits_newcomer, mailed } =
        invitations::create(&app.entrance, actor, scope, role, to.as_ref()).await?;
    let message = match mailed {
        Some(Ok(())) => "The invitation is sent. You can also copy its link below.",
        Some(Err(_)) => "The mail could not be sent. Copy the link below, and send it yourself.",
        None => "Copy the link below, and send it to them.",
    };
    let limit =
        if admits_newcomer { "" } else { " They need an account here first, which an admin can invite them to." };
    Ok(Flash {
        secret: Some(url),
        is_warning: matches!(mailed, Some(Err(_))),
        ..Flash::saying(format!("{message}{limit}"))
    })
}

/// The form for an invitation, with the link of the one that was just made.
pub struct NewInvitation {
    url: Option<String>,
    can_mail: bool,
}

impl NewInvitation {
    pub fn of(app: &App, page: &Page) -> Self {
        let url = page.flash.as_ref().and_then(|flash| flash.secret.clone());
        let is_ours = |url: &String| url.starts_with(&format!("{}app/join?", app.domains.public_url()));
        Self { url: url.filter(is_ours), can_mail: app.entrance.mailer.is_some() }
    }

    pub fn form(self, action: String, scope: Scope) -> AnyView {
        let link = |url: String| {
            view! {
                <Copyable id="invitation" text=url label="Copy the invitation" />
                <p class="hint">{format!("It works once, within {LIFETIME_DAYS} days, for whoever opens it. It will not be shown again.")}</p>
            }
        };
        let hint = if self.can_mail {
            "Optional. The link is mailed there."
        } else {
            "Optional. It reminds you whom the link is for."
        };
        let roles = || view! { <Choices name="role" label="Role" options=options(Role::ALL.map(|role| (role.name(), role.title()))) /> };
        view! {
            {self.url.map(link)}
            <form class="stack" method="post" action=action>
                <Field name="email" label="Their email address" kind="email" hint />
                {matches!(scope, Scope::Workspace).then(roles)}
                <button class="primary">"Create invitation"</button>
            </form>
        }
        .into_any()
    }
}

#[component]
pub fn InvitationRows(invitations: Vec<Invitation>, #[prop(into)] base: String) -> impl IntoView {
    let row = |invitation: Invitation| {
        let whom = invitation.email.unwrap_or_else(|| "Anyone with the link".into());
        let (action, label) = (format!("{base}/{}/revoke", invitation.id), format!("Withdraw: {whom}"));
        view! {
            <li>
                <div>
                    <strong>{whom}</strong>" "
                    {invitation.workspace.map(|_| view! { <span class="badge">{invitation.role.title()}</span> })}
                    <p class="hint">{format!("Invited by {} · expires {}", invitation.invited_by, words::relative(invitation.expires_at))}</p>
                </div>
                <PostButton action label>"Withdraw"</PostButton>
            </li>
        }
    };
    (!invitations.is_empty()).then(|| view! { <ul class="rows">{invitations.into_iter().map(row).collect_view()}</ul> })
}
