//! The page behind an invitation's link.

use axum::{extract::State, response::Response};
use leptos::prelude::*;
use tower_sessions::Session;

use super::ProviderButton;
use crate::{
    accounts::{
        sign_in::{
            sessions::{self, SignedIn},
            sign_up,
        },
        teams::invitations,
    },
    error::Result,
    http::{App, Form, Query},
    web::{
        flash::Flash,
        page::Page,
        typed::Typed,
        ui::{Door, Field, Hidden, NewPassword},
    },
};

const PATH: &str = "/app/join";

pub async fn show(
    State(app): State<App>,
    user: Result<SignedIn>,
    page: Page,
    Query(query): Query<Typed>,
) -> Result<Response> {
    render(&app, user.ok(), page.filled(query.only(&["token"]))).await
}

pub async fn sign_up(
    State(app): State<App>,
    session: Session,
    page: Page,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    let attempt = async {
        sign_up::invited(&app.entrance, typed.get("token"), &typed.get("email").parse()?, typed.get("password")).await
    };
    match attempt.await {
        Ok(joined) => super::enter(&app, &session, &page, joined, &typed).await,
        Err(error) => render(&app, None, page.failed(typed, error)).await,
    }
}

pub async fn accept(State(app): State<App>, user: SignedIn, Form(typed): Form<Typed>) -> Result<Response> {
    let workspace = invitations::accept(&app.db, user.actor.user, typed.get("token")).await?;
    sessions::switch(&app.db, user.id, workspace).await?;
    Ok(Flash::saying("You have joined the workspace.").redirect("/app/"))
}

async fn render(app: &App, user: Option<SignedIn>, page: Page) -> Result<Response> {
    let token = Typed::from([("token", page.typed().get("token"))]);
    let invitation = invitations::find(&app.db, token.get("token")).await?;
    let (title, about) = match &invitation.workspace_name {
        Some(name) => (
            format!("Join {name}"),
            format!("{} invites you as {}.", invitation.invited_by, invitation.role.with_article()),
        ),
        None => ("Join Waypost".into(), format!("{} invites you to create an account.", invitation.invited_by)),
    };
    let page = page.defaulting([("email", invitation.email.as_deref().unwrap_or_default())]);
    if let Some(user) = user {
        let form = move || {
            view! {
                <Door title about action="/app/join/accept">
                    <Hidden name="token" />
                    <button class="primary">"Accept invitation"</button>
                    <p class="hint">{format!("You are signed in as {}.", user.email)}</p>
                </Door>
            }
        };
        return Ok(page.render("Invitation", form).await);
    }
    let (here, admits_newcomer) = (token.href(PATH), invitation.admits_newcomer);
    let (takes_passwords, sign_in) =
        (app.entrance.takes_passwords && admits_newcomer, Typed::from([("next", &*here)]).href("/app/sign-in"));
    let provider = ProviderButton::of(app, token);
    let form = move || {
        let credentials = || {
            view! {
                <Field name="email" label="Email address" kind="email" autocomplete="username" required=true />
                <NewPassword />
                <Hidden name="token" />
                <Hidden name="zone" />
                <button class="primary">"Create account"</button>
            }
        };
        view! {
            <Door title about action=PATH>
                {takes_passwords.then(credentials)}
                {(!admits_newcomer).then(|| view! { <p>"You need an account on this server first. An admin can invite you to one."</p> })}
                {provider.map(ProviderButton::view)}
                <p class="hint">"Have an account? "<a href=sign_in>"Sign in to accept"</a>"."</p>
            </Door>
        }
    };
    Ok(page.render("Invitation", form).await)
}
