//! A user's second factor, single sign-on and address verification.

use axum::{extract::State, response::Response};
use fast_qr::{QRBuilder, convert::svg::SvgBuilder};
use leptos::prelude::*;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tower_sessions::Session;

use super::sso;
use crate::{
    accounts::sign_in::{
        identities, mailed, profile,
        second_factor::{self, State as Factor},
        sessions::SignedIn,
    },
    error::{Error, Result},
    http::{App, Client, Form},
    web::{
        flash::Flash,
        page::Page,
        typed::Typed,
        ui::{Card, Copyable, CurrentPassword, Field, Heading, words},
    },
};

const PATH: &str = "/app/security";

pub async fn show(State(app): State<App>, user: SignedIn, page: Page) -> Result<Response> {
    let factor = second_factor::state(&app.db, &user).await?;
    let provider = app.entrance.provider.as_ref().map(|provider| provider.name.clone());
    let is_connected = identities::is_connected(&app.entrance, user.actor.user).await?;
    let codes = page.flash.as_ref().and_then(|flash| flash.secret.clone());
    let (can_mail, has_password) = (app.entrance.mailer.is_some(), user.has_password);
    let content = move || {
        view! {
            <div class="narrow stack">
                <Heading title="Security" />
                {codes.map(|codes| view! { <RecoveryCodes codes /> })}
                <TwoStep factor has_password />
                {provider.map(|name| view! { <SingleSignOn name is_connected has_password /> })}
                {can_mail.then(|| view! { <Address email=user.email is_verified=user.email_verified /> })}
            </div>
        }
    };
    Ok(page.render("Security", content).await)
}

/// Each of the page's forms names itself with its button.
pub async fn submit(
    State(app): State<App>,
    user: SignedIn,
    Client(client): Client,
    session: Session,
    page: Page,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    let (db, code, password) = (&app.db, typed.get("code"), typed.get("sso_password"));
    let saying = |message| move |()| Flash::saying(message);
    let outcome = match typed.get("form") {
        "offer" => second_factor::offer(db, &user, typed.get("totp_password")).await.map(|()| Flash::default()),
        "turn_on" => second_factor::turn_on(db, &user, code).await.map(|codes| Flash {
            secret: Some(codes.join("\n")),
            ..Flash::saying("Two-step sign-in is on, and your other sessions have ended.")
        }),
        "cancel" => second_factor::withdraw_offer(db, &user).await.map(|()| Flash::default()),
        "turn_off" => second_factor::turn_off(db, &user, code).await.map(saying("Two-step sign-in is off.")),
        "verify" => {
            mailed::request_verification(&app.entrance, &user, client).await.map(saying("A link is on its way."))
        }
        "disconnect" => {
            identities::disconnect(&app.entrance, &user, password).await.map(saying("Single sign-on is disconnected."))
        }
        "connect" => match profile::confirm_password(db, &user, "sso_password", password).await {
            Ok(()) => return sso::begin_connecting(&app, &session, &user, page).await,
            Err(error) => Err(error),
        },
        _ => Err(Error::not_found("form")),
    };
    match outcome {
        Ok(flash) => Ok(flash.redirect(PATH)),
        Err(error) => show(State(app), user, page.failed(Typed::default(), error)).await,
    }
}

#[component]
fn RecoveryCodes(codes: String) -> impl IntoView {
    view! {
        <Card title="Your recovery codes" about="Keep them somewhere safe. Each stands in for the app once. They will not be shown again.">
            <Copyable id="recovery-codes" text=codes label="Copy the recovery codes" />
        </Card>
    }
}

#[component]
fn TwoStep(factor: Factor, has_password: bool) -> impl IntoView {
    let code = || view! { <Field name="code" label="Code" autocomplete="one-time-code" required=true /> };
    let (about, fields) = match factor {
        Factor::Off => (
            "Off. With it on, signing in also takes a code from an authenticator app.".to_owned(),
            view! { <CurrentPassword name="totp_password" label="Your password" has_password /><button name="form" value="offer">"Set up"</button> }.into_any(),
        ),
        Factor::Offered { secret, url } => (
            "Scan this with your authenticator app, or type the key into it. Then enter the code that it shows.".to_owned(),
            view! {
                <img class="qr" src=qr_image(&url) alt="QR code of the key below" width="200" height="200" />
                <Copyable id="secret" text=secret label="Copy the key" />
                {code()}
                <div class="row">
                    <button class="primary" name="form" value="turn_on">"Turn on"</button>
                    <button name="form" value="cancel" formnovalidate>"Cancel"</button>
                </div>
            }
            .into_any(),
        ),
        Factor::On { recovery_codes_left } => (
            format!("On, with {} left. For a new app or new codes, turn it off and on again.", words::count(recovery_codes_left, "recovery code")),
            view! { {code()}<button class="danger" name="form" value="turn_off">"Turn off"</button> }.into_any(),
        ),
    };
    view! { <Card title="Two-step sign-in" about><form class="stack" method="post" action=PATH>{fields}</form></Card> }
}

fn qr_image(text: &str) -> Option<String> {
    let svg = SvgBuilder::default().to_str(&QRBuilder::new(text).build().ok()?);
    Some(format!("data:image/svg+xml,{}", utf8_percent_encode(&svg, NON_ALPHANUMERIC)))
}

#[component]
fn SingleSignOn(name: String, is_connected: bool, has_password: bool) -> impl IntoView {
    let (about, form, button) = if is_connected {
        (format!("You can sign in with {name}."), "disconnect", "Disconnect")
    } else {
        (format!("Connect {name} to this account, to sign in with it."), "connect", "Connect")
    };
    let form = move || {
        view! {
            <form class="stack" method="post" action=PATH>
                <CurrentPassword name="sso_password" label="Confirm with your password" has_password />
                <button name="form" value=form>{button}</button>
            </form>
        }
    };
    view! { <Card title="Single sign-on" about>{(has_password || !is_connected).then(form)}</Card> }
}

#[component]
fn Address(email: String, is_verified: bool) -> impl IntoView {
    let state = if is_verified { "is verified" } else { "is not verified, so your password cannot be reset by mail" };
    let form = || view! { <form method="post" action=PATH><button name="form" value="verify">"Send a verification link"</button></form> };
    view! { <Card title="Email address" about=format!("{email} {state}.")>{(!is_verified).then(form)}</Card> }
}
