//! A user's API keys.

use axum::{extract::State, response::Response};
use leptos::prelude::*;

use crate::{
    accounts::{
        keys::{self, Key, NewKey},
        sign_in::sessions::SignedIn,
    },
    db::KeyId,
    error::Result,
    http::{App, Form, InPath},
    web::{
        flash::Flash,
        link_form::{ExpiryPicker, expiry},
        page::Page,
        session::Here,
        typed::Typed,
        ui::{Card, Choices, Copyable, Empty, Field, Heading, PostButton, in_workspace, options, words},
    },
};

const PATH: &str = "/app/keys";

pub async fn show(State(app): State<App>, user: SignedIn, page: Page) -> Result<Response> {
    render(&app, &user, page).await
}

pub async fn create(
    State(app): State<App>,
    Here(user): Here,
    page: Page,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    let attempt = async {
        let expires_at = expiry(&typed, user.zone, &[])?.flatten();
        keys::create(
            &app.db,
            &user.actor,
            NewKey { name: typed.get("name").into(), read_only: typed.get("scope") == "read", expires_at },
        )
        .await
    };
    match attempt.await {
        Ok((_, secret)) => Ok(Flash { secret: Some(secret), ..Flash::default() }.redirect(PATH)),
        Err(error) => render(&app, &user, page.failed(typed, error)).await,
    }
}

pub async fn revoke(State(app): State<App>, user: SignedIn, InPath(id): InPath<KeyId>) -> Result<Response> {
    keys::revoke(&app.db, &user.actor, id).await?;
    Ok(Flash::saying("The key is revoked.").redirect(PATH))
}

async fn render(app: &App, user: &SignedIn, page: Page) -> Result<Response> {
    let (keys, zone, base) = (keys::list(&app.db, &user.actor).await?, user.zone, app.domains.public_url().to_string());
    let secret = page
        .flash
        .as_ref()
        .and_then(|flash| flash.secret.clone())
        .filter(|secret| secret.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
    let new =
        secret.and_then(|secret| Some((keys.iter().find(|key| secret.starts_with(&key.prefix))?.read_only, secret)));
    let content = move || {
        view! {
            <div class="narrow stack">
                <Heading title="API keys" about="A key lets a program manage this workspace's links, with your role in it.">
                    <a class="button" href="/api/docs/">"API reference"</a>
                </Heading>
                {new.map(|(read_only, secret)| view! { <NewSecret secret read_only base /> })}
                <Card title="Create a key">
                    <form class="stack" method="post" action=in_workspace(PATH)>
                        <Field name="name" label="Name" placeholder="The program that will use it" required=true />
                        <Choices name="scope" label="Access" options=options([("write", "Read and write"), ("read", "Read only")]) />
                        <ExpiryPicker zone />
                        <button class="primary">"Create key"</button>
                    </form>
                </Card>
                <Card title="Keys">
                    {keys.is_empty().then(|| view! { <Empty title="No keys yet">"Create one above to use the API."</Empty> })}
                    <ul class="rows">{keys.into_iter().map(|key| view! { <KeyRow key /> }).collect_view()}</ul>
                </Card>
            </div>
        }
    };
    Ok(page.render("API keys", content).await)
}

#[component]
fn NewSecret(secret: String, read_only: bool, base: String) -> impl IntoView {
    let create = " \\\n  -H 'Content-Type: application/json' \\\n  -d '{\"url\": \"https://example.com/\"}'";
    let example = format!(
        "curl {base}api/links \\\n  -H 'Authorization: Bearer {secret}'{}",
        if read_only { "" } else { create }
    );
    view! {
        <section class="card stack fresh">
            <div>
                <h2>"Your new key"</h2>
                <p class="muted">"Copy it now. It will not be shown again."</p>
            </div>
            <Copyable id="secret" text=secret label="Copy the key" />
            <Copyable id="example" text=example label="Copy the example" />
        </section>
    }
}

#[component]
fn KeyRow(key: Key) -> impl IntoView {
    let used = key.last_used_at.map_or("never used".into(), |time| format!("last used {}", words::relative(time)));
    let tense = |time| if time > chrono::Utc::now() { "expires" } else { "expired" };
    let expiry =
        key.expires_at.map_or("never expires".into(), |time| format!("{} {}", tense(time), words::relative(time)));
    let label = format!("Revoke {}", key.name);
    view! {
        <li>
            <div>
                <strong><bdi>{key.name}</bdi></strong>" "
                <span class="badge">{if key.read_only { "Read only" } else { "Read and write" }}</span>
                {key.colleague.map(|email| view! { <p class="hint">{format!("Created by {email}")}</p> })}
                <p class="hint">{format!("{}… · {used} · {expiry}", key.prefix)}</p>
            </div>
            <PostButton action=format!("{PATH}/{}/revoke", key.id) class="danger" label>"Revoke"</PostButton>
        </li>
    }
}
