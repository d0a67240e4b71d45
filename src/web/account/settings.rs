//! A user's own settings.

use axum::{extract::State, response::Response};
use chrono_tz::TZ_VARIANTS;
use leptos::prelude::*;

use crate::{
    accounts::sign_in::{
        profile,
        sessions::{self, Session, SignedIn},
    },
    db::SignInId,
    error::{Error, Result},
    http::{App, Form, InPath},
    moderation,
    web::{
        flash::Flash,
        page::Page,
        typed::Typed,
        ui::{Card, Choices, CurrentPassword, Field, Fold, Heading, NewPassword, PostButton, Select, options, words},
    },
};

const PATH: &str = "/app/settings";

pub async fn show(State(app): State<App>, user: SignedIn, page: Page) -> Result<Response> {
    render(&app, page, user).await
}

/// Each of the page's forms names itself with its button.
pub async fn submit(State(app): State<App>, user: SignedIn, page: Page, Form(typed): Form<Typed>) -> Result<Response> {
    match save(&app, &user, &typed).await {
        Ok(response) => Ok(response),
        Err(error) => render(&app, page.failed(typed, error), user).await,
    }
}

async fn save(app: &App, user: &SignedIn, typed: &Typed) -> Result<Response> {
    let message = match typed.get("form") {
        "preferences" => {
            let zone = typed
                .get("time_zone")
                .parse()
                .map_err(|_| Error::invalid("time_zone", "Choose a time zone from the list."))?;
            profile::set_preferences(&app.db, user.actor.user, zone, typed.choices("theme")?.pop().unwrap_or_default())
                .await?;
            "Your preferences are saved."
        }
        "email" => {
            profile::change_email(&app.db, user, &typed.get("email").parse()?, typed.get("email_password")).await?;
            "Your email address is changed."
        }
        "password" => {
            app.entrance.must_take_passwords()?;
            profile::change_password(&app.db, user, typed.get("current_password"), typed.get("password")).await?;
            "Your password is changed, and your other sessions have ended."
        }
        "delete" => {
            profile::confirm_password(&app.db, user, "delete_password", typed.get("delete_password")).await?;
            moderation::remove_account(&app.db, user.actor.user).await?;
            return Ok(Flash::saying("Your account is deleted.").redirect("/app/sign-in"));
        }
        _ => return Err(Error::not_found("form")),
    };
    Ok(Flash::saying(message).redirect(PATH))
}

pub async fn end_session(State(app): State<App>, user: SignedIn, InPath(id): InPath<SignInId>) -> Result<Response> {
    sessions::end(&app.db, user.actor.user, id).await?;
    Ok(Flash::saying("That session has ended.").redirect(PATH))
}

async fn render(app: &App, page: Page, user: SignedIn) -> Result<Response> {
    let (sessions, home) =
        (sessions::list(&app.db, user.actor.user).await?, format!("{}app/", app.domains.public_url()));
    let theme = format!("{:?}", user.theme).to_lowercase();
    let page = page.defaulting([("email", user.email.as_str()), ("time_zone", user.zone.name()), ("theme", &theme)]);
    let content = move || {
        view! {
            <div class="narrow stack">
                <Heading title="Settings" />
                <Preferences />
                <Bookmarklet home />
                <Credentials has_password=user.has_password />
                <Sessions sessions current=user.id />
                <Deletion has_password=user.has_password />
            </div>
        }
    };
    Ok(page.render("Settings", content).await)
}

#[component]
fn Preferences() -> impl IntoView {
    view! {
        <Card title="Preferences">
            <form class="stack" method="post" action=PATH>
                <Select name="time_zone" label="Time zone" options=options(TZ_VARIANTS.map(|zone| (zone, zone))) hint="For charts, schedules and expiry times." />
                <Choices name="theme" label="Theme" options=options([("system", "Like my device"), ("light", "Light"), ("dark", "Dark")]) />
                <button name="form" value="preferences">"Save preferences"</button>
            </form>
        </Card>
    }
}

#[component]
fn Bookmarklet(home: String) -> impl IntoView {
    let script =
        format!("javascript:void open('{home}?'+new URLSearchParams({{url:location.href,title:document.title}}))");
    view! {
        <Card title="Bookmarklet" about="Drag this to your bookmarks bar. It opens Waypost filled in with the page that you are reading.">
            <p><a class="button" href=script data-bookmarklet>"Shorten with Waypost"</a></p>
        </Card>
    }
}

#[component]
fn Credentials(has_password: bool) -> impl IntoView {
    view! {
        <Card title="Email address">
            <form class="stack" method="post" action=PATH>
                <div class="columns">
                    <Field name="email" label="Email address" kind="email" autocomplete="username" required=true />
                    <CurrentPassword name="email_password" label="Your password" has_password />
                </div>
                <button name="form" value="email">"Change address"</button>
            </form>
        </Card>
        <Card title="Password" about="Changing it ends your other sessions.">
            <form class="stack" method="post" action=PATH>
                <div class="columns">
                    <CurrentPassword name="current_password" label="Current password" has_password />
                    <NewPassword label="New password" />
                </div>
                <button name="form" value="password">"Change password"</button>
            </form>
        </Card>
    }
}

#[component]
fn Sessions(sessions: Vec<Session>, current: SignInId) -> impl IntoView {
    let row = move |session: Session| {
        let (action, label) =
            (format!("{PATH}/sessions/{}/end", session.id), format!("End session: {}", session.device));
        let is_current = session.id == current;
        view! {
            <li>
                <div>
                    <strong>{session.device}</strong>
                    <p class="hint">{format!("Signed in {} · active {}", words::relative(session.created_at), words::relative(session.seen_at))}</p>
                </div>
                {is_current.then(|| view! { <span class="badge good">"This browser"</span> })}
                {(!is_current).then(|| view! { <PostButton action label>"End session"</PostButton> })}
            </li>
        }
    };
    view! { <Card title="Active sessions"><ul class="rows">{sessions.into_iter().map(row).collect_view()}</ul></Card> }
}

#[component]
fn Deletion(has_password: bool) -> impl IntoView {
    view! {
        <Card
            title="Delete account"
            about="Workspaces that nobody else is in are erased, with their links and statistics. Their codes stay reserved, so nobody else can take over a printed link. Teams keep theirs. This cannot be undone."
        >
            <Fold title="I want to delete my account">
                <form class="stack" method="post" action=PATH>
                    <CurrentPassword name="delete_password" label="Confirm with your password" has_password />
                    <button class="danger" name="form" value="delete">"Delete my account and links"</button>
                </form>
            </Fold>
        </Card>
    }
}
