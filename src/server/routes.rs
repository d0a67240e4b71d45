//! Sends each request to the application or to the redirect route.

use std::{future::ready, time::Duration};

use axum::{
    Router,
    body::Body,
    http::{Request, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use futures_util::{FutureExt, future::Either};
use hyper::body::Incoming;
use tower::ServiceExt;
use tower_http::{catch_panic::CatchPanicLayer, timeout::RequestBodyTimeoutLayer};

use super::metrics::Stopwatch;
use crate::{
    api, compat,
    error::Error,
    http::{self, App, Peer},
    links::code,
    redirect, web,
};

const BODY_PATIENCE: Duration = Duration::from_secs(30);

pub struct Routes {
    app: App,
    application: Router,
}

impl Routes {
    pub fn new(app: App) -> Self {
        let application = Router::new()
            .merge(api::router(&app))
            .merge(compat::router(&app))
            .merge(web::router(&app))
            .route("/robots.txt", get("User-agent: *\nDisallow: /app/\nDisallow: /api/\n"))
            .fallback(StatusCode::NOT_FOUND)
            .layer(RequestBodyTimeoutLayer::new(BODY_PATIENCE))
            .layer(CatchPanicLayer::custom(|_| Error::internal("a handler panicked").into_response()))
            .with_state(app.clone());
        // The test of access reads the routes from this.
        tracing::trace!(router = ?application);
        Self { application, app }
    }

    pub fn answer(&self, request: Request<Incoming>, peer: Peer) -> impl Future<Output = Response> + use<> {
        let (stopwatch, (mut parts, body)) = (Stopwatch::start(), request.into_parts());
        let (domain, path) = (self.app.domains.serving(http::header(&parts.headers, header::HOST)), parts.uri.path());
        // A workspace's own domain serves only its links, and the clients of the shortener that it came from.
        if code::is_application_path(path)
            && (domain.workspace.is_none() || path == "/robots.txt" || compat::owns(path))
        {
            parts.extensions.insert(peer);
            let answer = self.application.clone().oneshot(Request::from_parts(parts, Body::new(body)));
            Either::Right(Either::Left(answer.map(IntoResponse::into_response).boxed()))
        } else if let Some(response) = redirect::from_cache(&self.app, domain, peer, &mut parts) {
            stopwatch.stop(true, response.status());
            Either::Left(ready(response))
        } else {
            let answer = redirect::route(self.app.clone(), peer, Request::from_parts(parts, Body::new(body)));
            Either::Right(Either::Right(answer.inspect(move |answer| stopwatch.stop(false, answer.status()))))
        }
    }
}
