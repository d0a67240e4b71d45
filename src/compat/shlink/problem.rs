//! Errors as Shlink's problem documents, whose `type` clients match on.

use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::{Map, Value, json};

use crate::error::{Error, Kind};

pub struct Problem {
    error: Box<Error>,
    status: StatusCode,
    name: &'static str,
    /// What the error is about, such as `shortCode`.
    subjects: Map<String, Value>,
}

impl Problem {
    pub fn new(status: StatusCode, name: &'static str, error: Error) -> Self {
        Self { error: Box::new(error), status, name, subjects: Map::new() }
    }

    pub fn about(mut self, subject: &str, value: impl Into<Value>) -> Self {
        self.subjects.insert(subject.into(), value.into());
        self
    }

    /// Gives a missing thing its own `type`, and leaves other errors as they are.
    pub fn if_missing(error: Error, name: &'static str, subject: &str, value: &str) -> Self {
        match error.kind {
            Kind::NotFound => Self::new(StatusCode::NOT_FOUND, name, error).about(subject, value),
            _ => error.into(),
        }
    }
}

pub fn unsupported() -> Problem {
    let message = "This operation of Shlink's API is not supported. Waypost offers its health, short-urls and tags.";
    Problem::new(StatusCode::NOT_IMPLEMENTED, "not-supported", Error::new(Kind::NotFound, "not_supported", message))
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let name = match error.kind {
            Kind::Invalid | Kind::Malformed => {
                let elements: Vec<String> = error.field.iter().map(|field| element(field).to_owned()).collect();
                return Self::new(StatusCode::BAD_REQUEST, "invalid-data", error).about("invalidElements", elements);
            }
            Kind::Unauthenticated if error.code == "missing_key" => "missing-authentication",
            Kind::Unauthenticated => "invalid-api-key",
            Kind::Forbidden => "forbidden",
            Kind::NotFound => "not-found",
            Kind::Throttled { .. } => "too-many-requests",
            Kind::Conflict => "conflict",
            Kind::TooLarge => "payload-too-large",
            Kind::WrongMethod => "method-not-allowed",
            Kind::Unavailable | Kind::Internal => "internal-server-error",
        };
        Self::new(error.status(), name, error)
    }
}

/// Shlink's name for one of Waypost's fields.
fn element(field: &str) -> &str {
    match field {
        "url" => "longUrl",
        "alias" => "customSlug",
        "starts_at" => "validSince",
        "expires_at" => "validUntil",
        "max_clicks" => "maxVisits",
        "limit" => "itemsPerPage",
        "q" => "searchTerm",
        "name" => "newName",
        other => other,
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut document = json!({
            "type": format!("https://shlink.io/api/error/{}", self.name), "title": self.status.canonical_reason(),
            "status": self.status.as_u16(), "detail": self.error.message,
        });
        self.subjects.into_iter().for_each(|(subject, value)| document[subject] = value);
        let body = ([(header::CONTENT_TYPE, "application/problem+json")], Json(document));
        (self.status, self.error.with_body(body)).into_response()
    }
}

/// An error from an extractor or a limit.
pub async fn restate(mut response: Response) -> Response {
    response.extensions_mut().remove::<Error>().map_or(response, |error| Problem::from(error).into_response())
}
