//! What a successful post tells the page that it redirects to.
//!
//! It travels in a cookie that the page deletes, so that a new API key never reaches the database.

use axum::{
    http::{HeaderMap, HeaderValue, header},
    response::{IntoResponse, Redirect, Response},
};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use tower_sessions::cookie::Cookie;

use crate::{db::LinkId, http};

const NAME: &str = "waypost_flash";
pub const CLEARED: HeaderValue = HeaderValue::from_static("waypost_flash=; Path=/app; Max-Age=0");

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Flash {
    pub message: Option<String>,
    pub is_warning: bool,
    /// Links that the message offers to restore.
    pub undo: Vec<LinkId>,
    pub created: Vec<LinkId>,
    /// Shown once.
    pub secret: Option<String>,
}

impl Flash {
    pub fn saying(message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..Self::default() }
    }

    pub fn redirect(&self, path: &str) -> Response {
        let json = serde_json::to_string(self).unwrap_or_default();
        let cookie = format!(
            "{NAME}={}; Path=/app; Max-Age=30; HttpOnly; SameSite=Lax",
            utf8_percent_encode(&json, NON_ALPHANUMERIC)
        );
        ([(header::SET_COOKIE, cookie)], Redirect::to(path)).into_response()
    }

    pub fn read(headers: &HeaderMap) -> Option<Self> {
        let cookie = Cookie::split_parse(http::header(headers, header::COOKIE))
            .flatten()
            .find(|cookie| cookie.name() == NAME)?;
        serde_json::from_str(&percent_decode_str(cookie.value()).decode_utf8().ok()?).ok()
    }
}
