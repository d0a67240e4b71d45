//! An answer in each of the formats of YOURLS.

use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::error::{Error, Kind};

#[derive(Serialize)]
pub struct Reply {
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "numbered")]
    links: Vec<Value>,
    #[serde(flatten)]
    fields: Value,
    /// All that the `simple` format says.
    #[serde(skip)]
    simple: String,
    #[serde(skip)]
    failure: Option<(StatusCode, Error)>,
}

impl Reply {
    pub fn new(simple: impl Into<String>, fields: Value) -> Self {
        Self { links: Vec::new(), fields, simple: simple.into(), failure: None }
    }

    pub fn with_links(self, links: Vec<Value>) -> Self {
        Self { links, ..self }
    }

    pub fn written_as(self, format: Option<&str>) -> Response {
        let body = match format {
            Some("json" | "jsonp") => Json(&self).into_response(),
            Some("simple") => self.simple.clone().into_response(),
            _ => match quick_xml::se::to_string_with_root("result", &self) {
                Ok(xml) => {
                    let document = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{xml}\n");
                    ([(header::CONTENT_TYPE, "application/xml; charset=utf-8")], document).into_response()
                }
                Err(cause) => return Error::internal(cause).into_response(),
            },
        };
        match self.failure {
            Some((status, error)) => (status, error.with_body(body)).into_response(),
            None => body,
        }
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        let (status, code) = match (error.kind, error.field.as_deref()) {
            (Kind::Unauthenticated | Kind::Forbidden, _) => (StatusCode::FORBIDDEN, "error:auth"),
            (Kind::NotFound, _) => (StatusCode::NOT_FOUND, "error:notfound"),
            (_, Some("alias")) => (StatusCode::BAD_REQUEST, "error:keyword"),
            (_, Some("url")) if error.code == "short_link" => (StatusCode::BAD_REQUEST, "error:noloop"),
            (_, Some("url")) => (StatusCode::BAD_REQUEST, "error:nourl"),
            (Kind::Invalid | Kind::Malformed | Kind::Conflict, _) => (StatusCode::BAD_REQUEST, "error:invalid"),
            _ => (error.status(), "error:unavailable"),
        };
        // Clients cut this one at its colon.
        let message = if error.kind == Kind::NotFound { "Error: short URL not found" } else { &error.message };
        let number = status.as_str();
        let fields =
            json!({"status": "fail", "code": code, "message": message, "errorCode": number, "statusCode": number});
        let reply = Self::new(message, fields);
        Self { failure: Some((status, error)), ..reply }
    }
}

/// `link_1`, `link_2` and so on, in that order.
fn numbered<S: Serializer>(links: &[Value], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(links.iter().zip(1..).map(|(link, number)| (format!("link_{number}"), link)))
}
