//! Signing in and out.

use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use leptos::prelude::*;
use tower_sessions::Session;

use crate::{
    accounts::sign_in::{
        self, policy,
        sessions::{self, SignedIn},
        set_up,
    },
    error::Result,
    http::{App, Client, Form, Query},
    web::{
        entrance::{self, ProviderButton},
        flash::Flash,
        page::Page,
        security::local_path,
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
        render(&app, page.filled(query.only(&["next"]))).await
    }
}

pub async fn submit(
    State(app): State<App>,
    Client(client): Client,
    session: Session,
    page: Page,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    let attempt = async {
        app.entrance.must_take_passwords()?;
        let user = sign_in::check(&app.db, typed.get("email"), typed.get("password"), client).await?;
        entrance::enter(&app, &session, &page, (user, None), &typed).await
    };
    match attempt.await {
        Ok(response) => Ok(response),
        Err(error) => render(&app, page.failed(typed, error)).await,
    }
}

pub async fn sign_out(State(app): State<App>, user: SignedIn, session: Session) -> Result<Response> {
    sessions::end(&app.db, user.actor.user, user.id).await?;
    session.flush().await?;
    Ok(Flash::saying("You are signed out.").redirect("/app/sign-in"))
}

async fn render(app: &App, page: Page) -> Result<Response> {
    let (takes_passwords, can_mail) = (app.entrance.takes_passwords, app.entrance.mailer.is_some());
    let can_sign_up = takes_passwords && can_mail && policy::get(&app.db).await?.is_open;
    let provider = ProviderButton::of(app, page.typed().clone().only(&["next"]));
    let credentials = || {
        view! {
            <Field name="email" label="Email address" kind="email" autocomplete="username" required=true autofocus=true />
            <Field name="password" label="Password" kind="password" autocomplete="current-password" required=true />
            <Hidden name="next" />
            <Hidden name="zone" />
            <button class="primary">"Sign in"</button>
        }
    };
    let form = move || {
        view! {
            <form class="card stack door" method="post" action="/app/sign-in">
                <h1>"Sign in"</h1>
                {takes_passwords.then(credentials)}
                {provider.map(ProviderButton::view)}
                {(takes_passwords && !can_mail).then(|| view! { <p class="hint">"Forgot your password? Whoever runs this server can reset it."</p> })}
                <p class="row apart hint">
                    {(takes_passwords && can_mail).then(|| view! { <a href="/app/reset">"Forgot your password?"</a> })}
                    {can_sign_up.then(|| view! { <a href="/app/sign-up">"Create an account"</a> })}
                    <a href="/app/report">"Report a link"</a>
                </p>
            </form>
        }
    };
    Ok(page.render("Sign in", form).await)
}
