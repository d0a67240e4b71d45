//! An error as an RFC 9457 problem document.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::error::{Error, Kind};

#[derive(Serialize, ToSchema)]
pub struct Problem {
    /// Always `about:blank`. Match on `code`.
    r#type: &'static str,
    title: &'static str,
    status: u16,
    /// Stable, such as `alias_taken`.
    code: String,
    /// A sentence for people.
    detail: String,
    /// The input at fault, such as `url` or `rules[1].url`.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = error.status();
        let title = status.canonical_reason().unwrap_or_default();
        Self {
            r#type: "about:blank",
            title,
            status: status.as_u16(),
            code: error.code.into(),
            detail: error.message,
            field: error.field,
        }
    }
}

impl Error {
    pub fn status(&self) -> StatusCode {
        match self.kind {
            Kind::Malformed => StatusCode::BAD_REQUEST,
            Kind::Unauthenticated => StatusCode::UNAUTHORIZED,
            Kind::Forbidden => StatusCode::FORBIDDEN,
            Kind::NotFound => StatusCode::NOT_FOUND,
            Kind::WrongMethod => StatusCode::METHOD_NOT_ALLOWED,
            Kind::Conflict => StatusCode::CONFLICT,
            Kind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Kind::Invalid => StatusCode::UNPROCESSABLE_ENTITY,
            Kind::Throttled { .. } => StatusCode::TOO_MANY_REQUESTS,
            Kind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Kind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    /// `body` with this error's status, and with `Retry-After` if waiting would help.
    pub fn with_body(&self, body: impl IntoResponse) -> Response {
        let mut response = (self.status(), body).into_response();
        let seconds = match self.kind {
            Kind::Throttled { retry_after } => retry_after.as_secs(),
            Kind::Unavailable => 5,
            _ => return response,
        };
        response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
        response
    }
}

impl IntoResponse for Error {
    /// The error stays in the extensions, for an adapter that shows errors in a form of its own.
    fn into_response(self) -> Response {
        let mut response =
            self.with_body(([(header::CONTENT_TYPE, "application/problem+json")], Json(Problem::from(self.clone()))));
        if self.kind == Kind::Unauthenticated {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response.extensions_mut().insert(self);
        response
    }
}
