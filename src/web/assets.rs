//! Styles and scripts, embedded in the binary and served under their fingerprint.

use std::sync::LazyLock;

use axum::{
    Router,
    http::{StatusCode, header},
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use rust_embed::Embed;

use crate::http::{App, InPath};

#[derive(Embed)]
#[folder = "public"]
struct Public;

/// Joined into one sheet, in the order of their names.
#[derive(Embed)]
#[folder = "style/dashboard"]
struct Styles;

static STYLE_SHEET: LazyLock<Vec<u8>> = LazyLock::new(|| {
    Styles::iter().filter_map(|name| Styles::get(&name)).flat_map(|file| file.data.into_owned()).collect()
});

/// One for all files, so that a script's relative imports are fingerprinted too.
static FINGERPRINT: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&STYLE_SHEET);
    Public::iter().filter_map(|name| Public::get(&name)).for_each(|file| hasher.update(&file.data));
    format!("{:08x}", hasher.finalize())
});

pub fn url(name: &str) -> String {
    format!("/app/assets/{}/{name}", *FINGERPRINT)
}

pub fn routes() -> Router<App> {
    Router::new()
        .route("/app/assets/{fingerprint}/{name}", get(serve))
        .route("/favicon.ico", get(Redirect::to(&url("icon.svg"))))
}

async fn serve(InPath((fingerprint, name)): InPath<(String, String)>) -> Response {
    // During a rolling upgrade, a page from one release may ask a node of another.
    let caching = if fingerprint == *FINGERPRINT { "public, max-age=31536000, immutable" } else { "no-store" };
    let headers = |media_type: &str| {
        [
            (header::CONTENT_TYPE, media_type.to_owned()),
            (header::CACHE_CONTROL, caching.into()),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
        ]
    };
    match Public::get(&name) {
        Some(file) => (headers(file.metadata.mimetype()), file.data).into_response(),
        None if name == "app.css" => (headers("text/css; charset=utf-8"), STYLE_SHEET.as_slice()).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
