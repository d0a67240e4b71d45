//! Sends each request to the application or to the redirect route.

use std::{
    future::{Ready, ready},
    time::Duration,
};

use axum::{
    Router,
    body::Body,
    http::{Request, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use futures_util::{
    FutureExt,
    future::{BoxFuture, Either},
};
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
    visits: Router,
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
        Self { application, visits: redirect::router(app.clone()), app }
    }

    pub fn answer(
        &self,
        request: Request<Incoming>,
        peer: Peer,
    ) -> Either<Ready<Response>, BoxFuture<'static, Response>> {
        let (stopwatch, (mut parts, body)) = (Stopwatch::start(), request.into_parts());
        let (domain, path) = (self.app.domains.serving(http::header(&parts.headers, header::HOST)), parts.uri.path());
        // A workspace's own domain serves only its links, and the clients of the shortener that it came from.
        let (router, stopwatch) = if code::is_application_path(path)
            && (domain.workspace.is_none() || path == "/robots.txt" || compat::owns(path))
        {
            (&self.application, None)
        } else if let Some(response) = redirect::from_cache(&self.app, domain, peer, &parts) {
            stopwatch.stop(true, response.status());
            return Either::Left(ready(response));
        } else {
            (&self.visits, Some(stopwatch))
        };
        parts.extensions.insert(peer);
        Either::Right(
            router
                .clone()
                .oneshot(Request::from_parts(parts, Body::new(body)))
                .map(|answer| answer.into_response())
                .inspect(move |answer| stopwatch.into_iter().for_each(|watch| watch.stop(false, answer.status())))
                .boxed(),
        )
    }
}
