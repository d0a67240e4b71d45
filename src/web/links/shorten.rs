//! The form that shortens one address or several.

use axum::{extract::State, response::Response};
use chrono_tz::Tz;
use leptos::prelude::*;
use sha2::{Digest, Sha256};

use super::{home, list::Shown, pasted};
use crate::{
    accounts::sign_in::sessions::SignedIn,
    db::LinkId,
    error::{Error, Result},
    http::{App, Form, Query},
    links::{self, Fields, Idempotency},
    text,
    web::{
        flash::Flash,
        link_form::{self, Advanced, Basics},
        page::{Page, fragment},
        session::Here,
        typed::Typed,
        ui::{CopyButton, Field, Fold, Select, in_workspace, options, typed, words},
    },
};

const MOST_PASTED: usize = 100;

pub async fn submit(
    State(app): State<App>,
    Here(user): Here,
    page: Page,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    let typed = link_form::tidy_rows(typed);
    let page = if typed.is_on("add") {
        page.filled(typed)
    } else {
        match create(&app, &user, &typed).await {
            Ok(flash) => return Ok(flash.redirect("/app/")),
            Err(error) => page.failed(typed, error),
        }
    };
    home::render(&app, &user, page, Typed::default()).await
}

async fn create(app: &App, user: &SignedIn, typed: &Typed) -> Result<Flash> {
    let (fields, urls) = (link_form::fields(typed, user.zone, None)?, pasted::addresses(typed.get("url")));
    if urls.len() > MOST_PASTED {
        return Err(Error::invalid("url", format!("Paste at most {MOST_PASTED} addresses at once.")));
    }
    if urls.len() > 1 {
        if fields.alias.is_some() {
            return Err(Error::invalid("alias", "An alias fits only one link, and you pasted several addresses."));
        }
        // Checked first, so that the form can be corrected and sent again as a whole.
        for (index, url) in urls.iter().enumerate() {
            let numbered =
                |error: Error| Error { message: format!("Address {}: {}", index + 1, error.message), ..error };
            app.catalog.destinations.check("url", url).map_err(numbered)?;
        }
    }
    let items = urls.iter().map(|url| Ok(Fields { url: Some(Some((*url).to_owned())), ..fields.clone() })).collect();
    // The same form sent twice is one request. Changed and sent again, it is another.
    let once = typed.is_on("once").then(|| Idempotency::new(&Sha256::digest(typed.href("")), &[])).transpose()?;
    let domain = app.domains.chosen(&user.actor, Some(typed.get("domain")))?;
    let results = links::create_many(&app.catalog, &user.actor, domain, items, once).await?;
    let created: Vec<LinkId> = results.iter().flatten().map(|created| created.link.id).collect();
    let message = match results.into_iter().find_map(Result::err) {
        Some(error) if created.is_empty() => return Err(error),
        error => {
            error.map(|error| format!("Only {} of {} addresses were shortened. {error}", created.len(), urls.len()))
        }
    };
    Ok(Flash { is_warning: message.is_some(), message, created, ..Flash::default() })
}

pub async fn check_alias(State(app): State<App>, user: SignedIn, Query(query): Query<Typed>) -> Result<Response> {
    let Some(alias) = query.text("alias") else { return Ok(fragment(|| ())) };
    let (domain, link) = match query.number("link")?.map(LinkId) {
        Some(id) => (links::find_by_id(&app.catalog, &user.actor, id).await?.domain, Some(id)),
        None => (app.domains.chosen(&user.actor, Some(query.get("domain")))?, None),
    };
    let (class, message) = match links::check_alias(&app.catalog, &user.actor, domain, &alias, link).await {
        Ok(()) => ("available", format!("{}/{alias} is available.", words::host(&app.domains.name(domain)))),
        Err(error) => ("error", error.message),
    };
    Ok(fragment(|| view! { <span class=class>{message}</span> }))
}

#[component]
pub fn ShortenForm(zone: Tz, has_default_expiry: bool, domains: Vec<String>) -> impl IntoView {
    let domains = (domains.len() > 1).then(|| options(domains.iter().map(|name| (name, words::host(name)))));
    let has_options = typed().is_on("title")
        || typed().is_on("once")
            && typed().0.iter().any(|(name, value)| {
                !value.is_empty() && !["url", "once", "expiry", "domain"].contains(&name.as_str())
            });
    view! {
        <form class="card shorten" method="post" action=in_workspace("/app/") data-shorten>
            <input type="hidden" name="once" value=text::random(16) />
            <div class="lead">
                <Field name="url" label="Address to shorten" kind="url" placeholder="Paste a long link" required=true autofocus=!typed().is_on("add") && !typed().is_on("q") />
                <button class="primary">"Shorten"</button>
            </div>
            <Fold title="Options" open=has_options>
                {domains.map(|options| view! { <Select name="domain" label="Domain" options /> })}
                <Basics zone has_default_expiry />
                <Advanced zone is_new=true />
                <button class="primary">"Shorten with these options"</button>
            </Fold>
        </form>
    }
}

/// The links that were just created.
#[component]
pub fn Fresh(created: Vec<Shown>, zone: Tz) -> impl IntoView {
    let all = created.iter().map(|shown| shown.short_url.as_str()).collect::<Vec<_>>().join("\n");
    let (title, label) = match created.len() {
        0 => return None,
        1 => ("Your short link is ready".into(), "Copy the new link"),
        count => (format!("{count} short links are ready"), "Copy the new links"),
    };
    let expiry = created[0].link.settings.expires_at.map(|time| format!("Expires on {}.", words::time(time, zone)));
    let qr = (created.len() == 1).then(|| format!("{}#qr", super::path(created[0].link.id)));
    Some(view! {
        <section class="card fresh copyable" id="fresh" role="status">
            <div>
                <h2>{title}</h2>
                <p class="made">{all.clone()}</p>
                {expiry.map(|expiry| view! { <p class="hint">{expiry}</p> })}
            </div>
            <div class="row">
                <CopyButton text=all label />
                {qr.map(|href| view! { <a class="button" href=href>"QR code"</a> })}
            </div>
        </section>
    })
}
