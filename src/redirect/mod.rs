//! Visits to short links. This route sits outside every layer, sets no cookie and never waits for click recording.

mod pages;
mod request;

use std::time::Duration;

use axum::{
    body::{Body, to_bytes},
    extract::{Request, State},
    handler::Handler,
    http::{HeaderMap, HeaderValue, Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use chrono::Utc;
use futures_util::future::BoxFuture;
use serde::Deserialize;

use self::request::Arrival;
use crate::{
    accounts::Domain,
    error::Result,
    http::{App, Client, Peer},
    links::{self, Found, Outcome, Redirect, Status},
};

const GUESSERS_WAIT: Duration = Duration::from_millis(500);
const MOST_FORM_BYTES: usize = 8192;
const FORM_PATIENCE: Duration = Duration::from_secs(10);

/// The route takes every path and method, so it is called without a router.
pub fn route(app: App, peer: Peer, request: Request) -> BoxFuture<'static, Response> {
    Handler::call(move |State(app), request| visit(app, peer, request), request, app)
}

/// Answers a visit that needs nothing but the cache. The server tries this before the route.
/// An answer takes the request's headers out of `parts`.
pub fn from_cache(app: &App, domain: Domain, peer: Peer, parts: &mut Parts) -> Option<Response> {
    if parts.method != Method::GET || domain.removed {
        return None;
    }
    let found = app.lookup.cached(domain.id, parts.uri.path().get(1..)?).filter(|found| !found.wants_preview)?;
    let arrival = Arrival::new(app, parts, Client::behind(peer, &parts.headers, &app.config.trusted_proxies), None);
    let departure = match found.route().decide(&arrival.visit(&found), arrival.now) {
        Outcome::Redirect(redirect) if !redirect.spends => depart(app, &arrival, &found, redirect)?,
        _ => return None,
    };
    // hyper reads the next request into the answer's map, so one map serves a connection with no allocation.
    Some(departure.into_response_reusing(std::mem::take(&mut parts.headers)))
}

async fn visit(app: App, peer: Peer, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let client = Client::behind(peer, &parts.headers, &app.config.trusted_proxies);
    answer(&app, client, &parts, body).await.unwrap_or_else(|error| pages::failure(&error))
}

/// The form on the page that asks for a password or a press of a button.
#[derive(Deserialize)]
struct Confirmation {
    /// The referrer of the visit that was shown the form. Its presence tells this form from a post meant for the destination.
    waypost_from: String,
    #[serde(default)]
    password: String,
}

async fn answer(app: &App, client: Client, parts: &Parts, body: Body) -> Result<Response> {
    let domain = app.domains.serving(crate::http::header(&parts.headers, header::HOST));
    if domain.removed {
        return Ok(pages::gone(Status::Deleted));
    }
    let path = parts.uri.path().get(1..).unwrap_or_default();
    let Some(found) = find(app, domain, client, path).await? else { return not_found(app, domain, client, path) };
    if found.wants_preview {
        let report_at = format!("{}app/report?link={}", app.domains.public_url(), app.domains.name(domain.id));
        return Ok(pages::preview(found.route(), &path.replace("%2B", "+"), &report_at, Utc::now()));
    }
    let (route, form) = (found.route(), confirmation(parts, body).await);
    let arrival = Arrival::new(app, parts, client, form.as_ref().map(|form| form.waypost_from.as_str()));
    // The rare steps are boxed, which keeps the future of every other visit small.
    if let Some(form) = &form
        && route.status(arrival.now) == Status::Active
        && !Box::pin(app.db.unless_down(links::check_password(&app.db, route, &form.password, client.0))).await??
    {
        return Ok(pages::ask_for_password(arrival.referrer(), true));
    }
    let visit = arrival.visit(&found);
    let mut outcome = route.decide(&visit, arrival.now);
    if matches!(outcome, Outcome::Redirect(Redirect { spends: true, .. }))
        && !Box::pin(app.db.unless_down(links::spend(&app.db, route.link))).await??
    {
        outcome = route.ended(Status::UsedUp, &visit);
    }
    if matches!(outcome, Outcome::Card(_) | Outcome::AskToContinue | Outcome::AskForPassword) && arrival.is_by_program()
    {
        arrival.record(route, None);
    }
    Ok(match outcome {
        Outcome::Redirect(redirect) => depart(app, &arrival, &found, redirect)
            .map_or_else(pages::not_found, |departure| departure.into_response_reusing(HeaderMap::new())),
        Outcome::Card(card) => pages::card(card),
        Outcome::AskForPassword => pages::ask_for_password(arrival.referrer(), false),
        Outcome::AskToContinue => pages::ask_to_continue(arrival.referrer()),
        Outcome::Warn { has_password } => pages::warning(arrival.referrer(), has_password),
        Outcome::NotYet(start) => pages::not_yet(start),
        Outcome::Gone(status) => pages::gone(status),
    })
}

async fn find<'p>(app: &App, domain: Domain, client: Client, path: &'p str) -> Result<Option<Found<'p>>> {
    if let Some(found) = app.lookup.cached(domain.id, path) {
        return Ok(Some(found));
    }
    // Slowed but never refused, since many visitors can share one address.
    if app.limits.is_guessing(client) {
        tokio::time::sleep(GUESSERS_WAIT).await;
    }
    app.lookup.find(domain.id, path).await
}

fn not_found(app: &App, domain: Domain, client: Client, path: &str) -> Result<Response> {
    if path == "app" && domain.workspace.is_none() {
        return Ok(axum::response::Redirect::to("/app/").into_response());
    }
    app.limits.count_unknown_code(client)?;
    Ok(match links::domain_redirect(&app.catalog, domain, path) {
        Some(url) => (StatusCode::FOUND, [(header::LOCATION, &*url), (header::CACHE_CONTROL, "private, no-store")])
            .into_response(),
        None => pages::not_found(),
    })
}

async fn confirmation(parts: &Parts, body: Body) -> Option<Confirmation> {
    if parts.method != Method::POST {
        return None;
    }
    let form = Box::pin(tokio::time::timeout(FORM_PATIENCE, to_bytes(body, MOST_FORM_BYTES))).await.ok()?.ok()?;
    serde_html_form::from_bytes(&form).ok()
}

struct Departure {
    status: StatusCode,
    location: HeaderValue,
    caching: HeaderValue,
}

impl Departure {
    fn into_response_reusing(self, mut headers: HeaderMap) -> Response {
        headers.clear();
        headers.insert(header::LOCATION, self.location);
        headers.insert(header::CACHE_CONTROL, self.caching);
        respond(self.status, headers, Body::empty())
    }
}

/// Counts the click, unless the destination cannot be a header's value.
fn depart(app: &App, arrival: &Arrival<'_>, found: &Found<'_>, redirect: Redirect<'_>) -> Option<Departure> {
    let location = HeaderValue::from_str(&redirect.location).ok()?;
    arrival.record(found.route(), redirect.alternative);
    // A CDN that leaves the query out of its key would pass what one visitor added on to the next.
    let is_unaltered = matches!(redirect.location, std::borrow::Cow::Borrowed(_)) && redirect.status != 303;
    let shared = Some(app.config.cdn_seconds).filter(|seconds| *seconds > 0 && is_unaltered);
    let caching = match (shared.and_then(|seconds| found.route().shareable_for(seconds, arrival.now)), redirect.max_age)
    {
        (Some(shared), own) => Some(format!("public, s-maxage={shared}, max-age={}", own.unwrap_or(0))),
        (None, own) => own.map(|seconds| format!("private, max-age={seconds}")),
    };
    let caching = caching.and_then(|caching| HeaderValue::try_from(caching).ok());
    Some(Departure {
        status: StatusCode::from_u16(redirect.status).unwrap_or(StatusCode::FOUND),
        location,
        caching: caching.unwrap_or(const { HeaderValue::from_static("private, no-store") }),
    })
}

fn respond(status: StatusCode, headers: HeaderMap, body: Body) -> Response {
    let mut response = Response::new(body);
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    response
}
