//! Who may sign up, and invitations to the server.

use axum::{extract::State, response::Response};
use leptos::prelude::*;

use super::{Admin, frame};
use crate::{
    accounts::{
        sign_in::policy::{self, Policy},
        teams::invitations::{self, Scope},
    },
    error::Result,
    http::{App, Form, InPath},
    web::{
        flash::Flash,
        page::Page,
        team::{self, InvitationRows, NewInvitation},
        typed::Typed,
        ui::{Card, Choices, Field, options},
    },
};

const PATH: &str = "/app/admin/sign-up";
const INVITATIONS: &str = "/app/admin/invitations";

pub async fn show(State(app): State<App>, Admin(user): Admin, page: Page) -> Result<Response> {
    let (policy, new) = (policy::get(&app.db).await?, NewInvitation::of(&app, &page));
    let invitations = invitations::list(&app.db, &user.actor, Scope::Server).await?;
    let page = page.defaulting([
        ("is_open", policy.is_open.to_string()),
        ("owners_invite", policy.owners_invite.to_string()),
        ("mail_domains", policy.mail_domains.join(", ")),
        ("link_quota", policy.link_quota.map_or_default(|quota| quota.to_string())),
    ]);
    let content = move || {
        view! {
            <Card title="Sign-up">
                <form class="stack" method="post" action=PATH>
                    <Choices name="is_open" label="Who may create an account" options=options([(false, "Invited people"), (true, "Anyone with a verified address")]) />
                    <Choices name="owners_invite" label="Who may invite people who have no account" options=options([(false, "Admins"), (true, "Every user")]) />
                    <div class="columns">
                        <Field name="mail_domains" label="Only at these mail domains" hint="Separated by commas. Empty for any. Invitations are not bound by this." />
                        <Field name="link_quota" label="Link quota" hint="For each account created from now on, over all the workspaces that it creates. Empty for none." />
                    </div>
                    <button>"Save"</button>
                </form>
            </Card>
            <Card title="Invite someone to the server" about="They get a personal workspace, and join no other.">
                {new.form(INVITATIONS.into(), Scope::Server)}
                <InvitationRows invitations base=INVITATIONS />
            </Card>
        }
        .into_any()
    };
    Ok(frame::render(page, "Sign-up", content).await)
}

pub async fn save(State(app): State<App>, admin: Admin, page: Page, Form(typed): Form<Typed>) -> Result<Response> {
    let attempt = async {
        let policy = Policy {
            is_open: typed.get("is_open") == "true",
            owners_invite: typed.get("owners_invite") == "true",
            mail_domains: typed.list("mail_domains"),
            link_quota: typed.number("link_quota")?,
        };
        policy::set(&app.entrance, &admin.0.actor, policy).await
    };
    match attempt.await {
        Ok(()) => Ok(Flash::saying("The sign-up settings are saved.").redirect(PATH)),
        Err(error) => show(State(app), admin, page.failed(typed, error)).await,
    }
}

pub async fn invite(State(app): State<App>, admin: Admin, page: Page, Form(typed): Form<Typed>) -> Result<Response> {
    match team::invite(&app, &admin.0.actor, Scope::Server, &typed).await {
        Ok(flash) => Ok(flash.redirect(PATH)),
        Err(error) => show(State(app), admin, page.failed(typed, error)).await,
    }
}

pub async fn revoke(State(app): State<App>, Admin(user): Admin, InPath(id): InPath<i64>) -> Result<Response> {
    invitations::revoke(&app.db, &user.actor, Scope::Server, id).await?;
    Ok(Flash::saying("The invitation is withdrawn.").redirect(PATH))
}
