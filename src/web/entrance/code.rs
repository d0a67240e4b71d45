//! The second step of signing in.

use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use leptos::prelude::*;
use tower_sessions::Session;

use crate::{
    accounts::sign_in::second_factor,
    db::SignInId,
    error::Result,
    http::{App, Form, Query},
    web::{
        page::Page,
        security::local_path,
        session,
        typed::Typed,
        ui::{Door, Field, Hidden},
    },
};

pub const PATH: &str = "/app/sign-in/code";

pub async fn show(
    State(app): State<App>,
    session: Session,
    page: Page,
    Query(query): Query<Typed>,
) -> Result<Response> {
    Ok(match awaited(&app, &session).await? {
        Some(_) => render(page.filled(query.only(&["next"]))).await,
        None => start_over(query),
    })
}

pub async fn submit(
    State(app): State<App>,
    session: Session,
    page: Page,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    let Some(sign_in) = awaited(&app, &session).await? else { return Ok(start_over(typed)) };
    if let Err(error) = second_factor::pass(&app.db, sign_in, typed.get("code")).await {
        return Ok(render(page.failed(typed.only(&["next"]), error)).await);
    }
    session.cycle_id().await?;
    Ok(Redirect::to(local_path(typed.get("next"))).into_response())
}

async fn awaited(app: &App, session: &Session) -> Result<Option<SignInId>> {
    let Some(sign_in) = session::held(session).await? else { return Ok(None) };
    Ok(second_factor::is_awaited(&app.db, sign_in).await?.then_some(sign_in))
}

fn start_over(typed: Typed) -> Response {
    Redirect::to(&typed.only(&["next"]).href("/app/sign-in")).into_response()
}

async fn render(page: Page) -> Response {
    let form = || {
        view! {
            <Door title="One more step" about="Enter the code from your authenticator app, or a recovery code." action=PATH>
                <Field name="code" label="Code" autocomplete="one-time-code" required=true autofocus=true />
                <Hidden name="next" />
                <button class="primary">"Continue"</button>
            </Door>
        }
    };
    page.render("Sign in", form).await
}
