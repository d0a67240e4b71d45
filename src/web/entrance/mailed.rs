//! Asking for a mailed link, and the pages that those links open. Opening one changes nothing until its form is sent.

use axum::{extract::State, response::Response};
use leptos::prelude::*;
use tower_sessions::Session;

use crate::{
    accounts::sign_in::{
        mailed::{self, Purpose},
        policy,
        sessions::SignedIn,
        sign_up,
    },
    error::Result,
    http::{App, Client, Form, Query},
    web::{
        flash::Flash,
        page::Page,
        typed::Typed,
        ui::{Door, Field, Hidden, NewPassword},
    },
};

pub async fn ask_to_sign_up(State(app): State<App>, page: Page) -> Result<Response> {
    policy::get(&app.db).await?.must_be_open()?;
    ask_for_address(&app, page, "Create an account", "/app/sign-up").await
}

pub async fn request_sign_up(
    State(app): State<App>,
    Client(client): Client,
    page: Page,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    match async { sign_up::request(&app.entrance, &typed.get("email").parse()?, client).await }.await {
        Ok(()) => Ok(Flash::saying("Open the link that is on its way to your address.").redirect("/app/sign-in")),
        Err(error) => ask_to_sign_up(State(app), page.failed(typed, error)).await,
    }
}

pub async fn offer_sign_up(State(app): State<App>, page: Page, Query(query): Query<Typed>) -> Result<Response> {
    ask_for_password(&app, page.filled(query), Purpose::SignUp).await
}

pub async fn finish_sign_up(
    State(app): State<App>,
    session: Session,
    page: Page,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    match sign_up::complete(&app.entrance, typed.get("token"), typed.get("password")).await {
        Ok(user) => super::enter(&app, &session, &page, (user, None), &typed).await,
        Err(error) => ask_for_password(&app, page.failed(typed, error), Purpose::SignUp).await,
    }
}

pub async fn ask_to_reset(State(app): State<App>, page: Page) -> Result<Response> {
    ask_for_address(&app, page, "Reset your password", "/app/reset").await
}

pub async fn request_reset(
    State(app): State<App>,
    Client(client): Client,
    page: Page,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    match async { mailed::request_reset(&app.entrance, &typed.get("email").parse()?, client).await }.await {
        Ok(()) => {
            Ok(Flash::saying("If an account has verified that address, a link is on its way.").redirect("/app/sign-in"))
        }
        Err(error) => ask_to_reset(State(app), page.failed(typed, error)).await,
    }
}

pub async fn offer_reset(State(app): State<App>, page: Page, Query(query): Query<Typed>) -> Result<Response> {
    ask_for_password(&app, page.filled(query), Purpose::Reset).await
}

pub async fn finish_reset(State(app): State<App>, page: Page, Form(typed): Form<Typed>) -> Result<Response> {
    match mailed::reset(&app.entrance, typed.get("token"), typed.get("password")).await {
        Ok(()) => Ok(Flash::saying("Your password is changed. Sign in with it.").redirect("/app/sign-in")),
        Err(error) => ask_for_password(&app, page.failed(typed, error), Purpose::Reset).await,
    }
}

pub async fn offer_verification(
    State(app): State<App>,
    _: SignedIn,
    page: Page,
    Query(query): Query<Typed>,
) -> Result<Response> {
    let about = mailed::address(&app.db, Purpose::Verify, query.get("token")).await?.to_string();
    let form = || {
        view! {
            <Door title="Confirm your address" about action="/app/verify">
                <Hidden name="token" />
                <button class="primary">"Confirm"</button>
            </Door>
        }
    };
    Ok(page.filled(query).render("Confirm your address", form).await)
}

pub async fn verify(State(app): State<App>, user: SignedIn, Form(typed): Form<Typed>) -> Result<Response> {
    mailed::verify(&app.db, user.actor.user, typed.get("token")).await?;
    Ok(Flash::saying("Your address is verified.").redirect("/app/"))
}

async fn ask_for_address(app: &App, page: Page, title: &'static str, action: &'static str) -> Result<Response> {
    app.entrance.must_take_passwords()?;
    app.entrance.must_mail()?;
    let form = move || {
        view! {
            <Door title about="You will get a link by mail, and choose a password there." action>
                <Field name="email" label="Email address" kind="email" autocomplete="username" required=true autofocus=true />
                <button class="primary">"Send the link"</button>
            </Door>
        }
    };
    Ok(page.render(title, form).await)
}

async fn ask_for_password(app: &App, page: Page, purpose: Purpose) -> Result<Response> {
    let about = format!("For {}.", mailed::address(&app.db, purpose, page.typed().get("token")).await?);
    let (action, button) = match purpose {
        Purpose::SignUp => ("/app/sign-up/finish", "Create account"),
        _ => ("/app/reset/finish", "Change password"),
    };
    let form = move || {
        view! {
            <Door title="Choose a password" about action>
                <NewPassword />
                <Hidden name="token" />
                <Hidden name="zone" />
                <button class="primary">{button}</button>
            </Door>
        }
    };
    Ok(page.render("Choose a password", form).await)
}
