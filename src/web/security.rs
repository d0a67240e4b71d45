//! Keeps other sites from acting in a user's name, and users' text from running.

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, header},
    middleware::Next,
    response::Response,
};

use crate::{
    error::{Error, Result},
    http::{self, App},
};

/// Browsers say where a request comes from, and a page cannot forge that.
pub async fn refuse_other_sites(State(app): State<App>, request: Request, next: Next) -> Result<Response> {
    let headers = request.headers();
    let is_from_here = match (http::header(headers, "sec-fetch-site"), http::header(headers, header::ORIGIN)) {
        // Not a browser, so it holds no cookie but its own.
        ("", "") => true,
        // Browsers send only `Origin` over plain HTTP.
        ("", origin) => {
            origin == app.domains.public_url().origin().ascii_serialization()
                || origin.split_once("://").is_some_and(|(_, host)| host == http::header(headers, header::HOST))
        }
        (site, _) => matches!(site, "same-origin" | "none"),
    };
    if !request.method().is_safe() && !is_from_here {
        return Err(Error::forbidden("This form was sent from another site, so nothing was changed."));
    }
    Ok(next.run(request).await)
}

pub fn protect(headers: &mut HeaderMap, nonce: &str) {
    let policy = format!(
        "default-src 'none'; script-src 'self' 'nonce-{nonce}'; style-src 'self'; img-src 'self' data:; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    headers.extend(HeaderValue::try_from(policy).map(|policy| (header::CONTENT_SECURITY_POLICY, policy)));
    headers.insert(header::X_FRAME_OPTIONS, HeaderValue::from_static("DENY"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("private, no-store"));
}

/// `wanted` if it is a page of the dashboard, and otherwise its home page.
pub fn local_path(wanted: &str) -> &str {
    let is_plain = wanted.bytes().all(|byte| byte.is_ascii_graphic());
    let path = wanted.split('?').next().unwrap_or_default();
    // Dots could climb out of /app/ to a short link, which leads anywhere.
    if is_plain && path.starts_with("/app/") && !path.contains(['.', '%', '\\']) { wanted } else { "/app/" }
}
