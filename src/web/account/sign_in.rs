//! Signing in and out.

use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use leptos::prelude::*;
use tower_sessions::Session;

use crate::{
    accounts::sign_in::{
        self,
        sessions::{self, SignedIn},
        set_up,
    },
    error::Result,
    http::{App, Client, Form, Query},
    web::{
        flash::Flash,
        page::Page,
        security::local_path,
        session,
        typed::Typed,
        ui::{Field, Hidden},
    },
};

pub async fn show(
    State(app): State<App>,
    user: Result<SignedIn>,
    page: Page,
    Query(query): Query<Typed>,
) -> Result<Response> {
    if user.is_ok() {
        Ok(Redirect::to(local_path(query.get("next"))).into_response())
    } else if set_up::is_needed(&app.db).await? {
        Ok(Redirect::to("/app/set-up").into_response())
    } else {
        Ok(render(page.filled(query.only(&["next"]))).await)
    }
}

pub async fn submit(
    State(app): State<App>,
    Client(client): Client,
    session: Session,
    page: Page,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    match sign_in::check(&app.db, typed.get("email"), typed.get("password"), client).await {
        Ok(user) => {
            session::sign_in(&app, &session, &page, user, typed.get("zone").parse().ok()).await?;
            Ok(Redirect::to(local_path(typed.get("next"))).into_response())
        }
        Err(error) => Ok(render(page.failed(typed, error)).await),
    }
}

pub async fn sign_out(State(app): State<App>, user: SignedIn, session: Session) -> Result<Response> {
    sessions::end(&app.db, user.actor.user, user.id).await?;
    session.flush().await?;
    Ok(Flash::saying("You are signed out.").redirect("/app/sign-in"))
}

async fn render(page: Page) -> Response {
    let form = || {
        view! {
            <form class="card stack door" method="post" action="/app/sign-in">
                <h1>"Sign in"</h1>
                <Field name="email" label="Email address" kind="email" autocomplete="username" required=true autofocus=true />
                <Field name="password" label="Password" kind="password" autocomplete="current-password" required=true />
                <Hidden name="next" />
                <Hidden name="zone" />
                <button class="primary">"Sign in"</button>
                <p class="hint">"Forgot your password? Whoever runs this server can reset it."</p>
            </form>
        }
    };
    page.render("Sign in", form).await
}
