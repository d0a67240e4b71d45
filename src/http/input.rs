//! Bodies, queries and paths, read with errors that name their cause.

use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Path, Request},
    http::{StatusCode, request::Parts},
};
use serde::{Deserialize, de::DeserializeOwned};

use crate::error::{Error, Kind, Result};

/// A request's whole body, within the route's limit.
pub struct Body(pub Bytes);

impl<S: Send + Sync> FromRequest<S> for Body {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        Bytes::from_request(request, state).await.map(Self).map_err(|rejection| match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => Error::new(
                Kind::TooLarge,
                "body_too_large",
                "The request is too large. The limit is 1 MB, or 10 MB for links in bulk.",
            ),
            _ => Error::new(Kind::Malformed, "unreadable_body", "The request's body did not arrive whole."),
        })
    }
}

pub struct Query<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        parse_form(parts.uri.query().unwrap_or_default().as_bytes()).map(Self)
    }
}

pub struct Form<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Form<T> {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        parse_form(&Body::from_request(request, state).await?.0).map(Self)
    }
}

/// The parameters in a route's path. One that cannot be read names nothing that exists.
pub struct InPath<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for InPath<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        Path::from_request_parts(parts, state)
            .await
            .map(|Path(value)| Self(value))
            .map_err(|_| Error::not_found("page"))
    }
}

pub fn not_utf8() -> Error {
    Error::new(Kind::Malformed, "not_utf8", "A value is not UTF-8 text. Write é as %C3%A9, for example.")
}

pub fn parse_form<T: DeserializeOwned>(form: &[u8]) -> Result<T> {
    // The parser would put U+FFFD in place of such bytes.
    percent_encoding::percent_decode(form).decode_utf8().map_err(|_| not_utf8())?;
    serde_path_to_error::deserialize(serde_html_form::Deserializer::from_bytes(form))
        .map_err(|fault| invalid(fault.path(), &fault.inner().to_string()))
}

pub fn parse_json<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T> {
    let malformed =
        |fault| Error::new(Kind::Malformed, "malformed_json", format!("The body is not valid JSON: {fault}."));
    let mut json = serde_json::Deserializer::from_slice(body);
    let value = serde_path_to_error::deserialize(&mut json).map_err(|fault| {
        if fault.inner().is_data() {
            invalid(fault.path(), &fault.inner().to_string())
        } else {
            malformed(fault.into_inner())
        }
    })?;
    json.end().map_err(malformed)?;
    // serde would also read a list as a struct, field by field.
    if !body.trim_ascii_start().starts_with(b"{") {
        return Err(Error::new(Kind::Invalid, "invalid_body", "This must be a JSON object."));
    }
    Ok(value)
}

fn invalid(path: &serde_path_to_error::Path, reason: &str) -> Error {
    let reason = reason.rsplit_once(" at line ").map_or(reason, |(reason, _)| reason);
    let (field, reason) = (path.to_string(), &reason[..reason.floor_char_boundary(400)]);
    if field == "." {
        return Error::new(Kind::Invalid, "invalid_body", format!("This cannot be read: {reason}."));
    }
    let field = &field[..field.floor_char_boundary(100)];
    if reason.starts_with("unknown field") {
        return Error::new(Kind::Invalid, "unknown_field", format!("There is an {reason}.")).at(field);
    }
    let is_time = field.ends_with("_at") || field.ends_with(".from") || field.ends_with(".until");
    let hint = if is_time { " Write a time like 2030-01-31T09:00:00Z." } else { "" };
    Error::invalid(field, format!("“{field}” cannot be read: {reason}.{hint}"))
}
