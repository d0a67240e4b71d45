//! `/yourls-api.php`.

mod actions;
mod reply;

use std::collections::HashMap;

use axum::{
    Router,
    extract::{FromRequest, Multipart, Request, State},
    http::{HeaderMap, header},
    middleware::{Next, from_fn, from_fn_with_state},
    response::Response,
    routing::get,
};

use self::reply::Reply;
use crate::{
    accounts::Actor,
    error::{Error, Kind, Result},
    http::{self, App, Body},
};

pub const PATH: &str = "/yourls-api.php";

pub fn router(app: &App) -> Router<App> {
    Router::new()
        .route(PATH, get(answer).post(answer))
        .layer(from_fn_with_state(app.clone(), http::guard))
        .layer(from_fn(restate_error))
        .layer(super::from_any_origin())
}

/// Those of the query and the form together, as PHP has them.
struct Parameters(HashMap<String, String>);

impl Parameters {
    fn add(&mut self, encoded: &[u8]) -> Result<()> {
        http::parse_form::<Vec<(String, String)>>(encoded).map(|pairs| self.0.extend(pairs))
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }
}

impl FromRequest<App> for Parameters {
    type Rejection = Error;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let mut parameters = Self(HashMap::new());
        parameters.add(request.uri().query().unwrap_or_default().as_bytes())?;
        // This is what PHP's curl sends for an array of fields.
        if http::header(request.headers(), header::CONTENT_TYPE).starts_with("multipart/") {
            let unreadable = || Error::new(Kind::Malformed, "unreadable_body", "This is not a form of up to 1 MB.");
            let mut form = Multipart::from_request(request, app).await.map_err(|_| unreadable())?;
            while let Some(field) = form.next_field().await.map_err(|_| unreadable())? {
                let name = field.name().unwrap_or_default().to_owned();
                let bytes = field.bytes().await.map_err(|_| unreadable())?;
                parameters.0.insert(name, String::from_utf8(bytes.into()).map_err(|_| http::not_utf8())?);
            }
        } else {
            parameters.add(&Body::from_request(request, app).await?.0)?;
        }
        Ok(parameters)
    }
}

async fn answer(State(app): State<App>, headers: HeaderMap, parameters: Parameters) -> Response {
    let reply = async {
        let actor = sign_in(&app, &parameters).await?;
        actions::Call { app: &app, actor, home: super::home(&app, &actor, &headers), parameters: &parameters }
            .run()
            .await
    };
    reply.await.unwrap_or_else(Reply::from).written_as(parameters.get("format"))
}

async fn sign_in(app: &App, parameters: &Parameters) -> Result<Actor> {
    let refuse = |reason: &str| Err(Error::forbidden(format!("{reason} Send a Waypost API key as “signature”.")));
    if parameters.get("format") == Some("jsonp") {
        let reason = "JSONP is not supported, since it would put the key into a web page. Use format=json.";
        return Err(Error::invalid("format", reason));
    }
    match parameters.get("signature") {
        Some(_) if parameters.get("timestamp").is_some() => {
            refuse("Time-limited signatures need a recoverable secret, and Waypost stores only a hash of each key.")
        }
        Some(key) => http::authenticate(app, key).await,
        None if parameters.get("username").is_some() => refuse("A user name and password are not accepted here."),
        None => refuse("Please log in."),
    }
}

/// An error from before the parameters were read, such as a rate limit.
async fn restate_error(request: Request, next: Next) -> Response {
    let query = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    let format = query.filter(|(name, _)| name == "format").last().map(|(_, format)| format.into_owned());
    let mut response = next.run(request).await;
    match response.extensions_mut().remove::<Error>() {
        Some(error) => Reply::from(error).written_as(format.as_deref().or(Some("json"))),
        None => response,
    }
}
