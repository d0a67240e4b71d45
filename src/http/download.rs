//! An answer that a browser saves as a file.

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::Stream;

use super::App;
use crate::{
    accounts::Actor,
    error::Result,
    transfer::export::{self, Format},
};

pub struct Download {
    pub file_name: String,
    pub media_type: &'static str,
}

impl Download {
    pub fn csv(name: &str) -> Self {
        Self { file_name: format!("{name}.csv"), media_type: "text/csv; charset=utf-8" }
    }

    /// All links of the actor's workspace.
    pub async fn links(app: &App, actor: Actor, format: Format) -> Result<Response> {
        // Once the download has begun, it is too late to answer 503.
        app.db.catch_up().await?;
        let name = format!("waypost-links-{}", chrono::Utc::now().date_naive());
        let download = match format {
            Format::Csv => Self::csv(&name),
            Format::Json => Self { file_name: format!("{name}.json"), media_type: "application/json" },
        };
        Ok(download.stream(export::links(app.catalog.clone(), actor, format)?))
    }

    pub fn whole(self, content: impl Into<Body>) -> Response {
        let name = percent_encoding::utf8_percent_encode(&self.file_name, percent_encoding::NON_ALPHANUMERIC);
        let disposition = format!("attachment; filename*=UTF-8''{name}").replace("%2E", ".");
        ([(header::CONTENT_TYPE, self.media_type), (header::CONTENT_DISPOSITION, &disposition)], content.into())
            .into_response()
    }

    /// A failure half-way breaks the connection, so that a cut file is never taken for a whole one.
    pub fn stream(self, chunks: impl Stream<Item = Result<Vec<u8>>> + Send + 'static) -> Response {
        self.whole(Body::from_stream(chunks))
    }
}
