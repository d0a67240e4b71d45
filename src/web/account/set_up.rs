//! The first account, created through the link that the server printed.

use axum::{extract::State, response::Response};
use leptos::prelude::*;
use tower_sessions::Session;

use crate::{
    accounts::sign_in::set_up,
    error::Result,
    http::{App, Form, Query},
    web::{
        entrance,
        page::Page,
        typed::Typed,
        ui::{Door, Field, Hidden, NewPassword},
    },
};

pub async fn show(State(app): State<App>, page: Page, Query(query): Query<Typed>) -> Result<Response> {
    if set_up::is_valid(&app.db, query.get("token")).await? {
        Ok(render(page.filled(query.only(&["token"]))).await)
    } else if set_up::is_needed(&app.db).await? {
        Ok(page.render("Almost ready", Directions).await)
    } else {
        Err(set_up::spent())
    }
}

pub async fn submit(
    State(app): State<App>,
    session: Session,
    page: Page,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    if !set_up::is_valid(&app.db, typed.get("token")).await? {
        return Err(set_up::spent());
    }
    let attempt = async {
        set_up::complete(&app.db, typed.get("token"), &typed.get("email").parse()?, typed.get("password")).await
    };
    match attempt.await {
        Ok(user) => entrance::enter(&app, &session, &page, (user.id, None), &typed).await,
        Err(error) => Ok(render(page.failed(typed, error)).await),
    }
}

async fn render(page: Page) -> Response {
    let form = || {
        view! {
            <Door title="Welcome to Waypost" about="Create the first account. It will administer this server." action="/app/set-up">
                <Field name="email" label="Email address" kind="email" autocomplete="username" required=true autofocus=true />
                <NewPassword />
                <Hidden name="token" />
                <Hidden name="zone" />
                <button class="primary">"Create account"</button>
            </Door>
        }
    };
    page.render("Set up", form).await
}

#[component]
fn Directions() -> impl IntoView {
    view! {
        <div class="card stack door">
            <h1>"Almost ready"</h1>
            <p>"This server has no account yet. When it started, it printed a one-time set-up link. Look in its terminal or log for:"</p>
            <pre>"Create the first account at …"</pre>
            <p>"Restarting the server prints a new link. You can also run:"</p>
            <pre>"waypost user add EMAIL --admin"</pre>
        </div>
    }
}
