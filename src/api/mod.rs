//! The JSON API. Each route is registered together with its entry in the OpenAPI document.

mod export;
mod extract;
mod health;
mod history;
mod links;
mod stats;
mod tags;
mod tls;
mod views;

use axum::{
    Router,
    extract::DefaultBodyLimit,
    middleware::from_fn_with_state,
    routing::{any, get},
};
use utoipa::{
    IntoParams, OpenApi,
    openapi::{
        self, ContentBuilder, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};
use utoipa_axum::{
    router::{OpenApiRouter, UtoipaMethodRouterExt},
    routes,
};
use utoipa_swagger_ui::SwaggerUi;

use self::extract::OnDomain;
use crate::{
    error::{Error, Kind},
    http::{self, App, Problem},
};

const MOST_BODY_BYTES: usize = 1 << 20;
const MOST_BULK_BYTES: usize = 10 << 20;

#[derive(OpenApi)]
#[openapi(
    info(title = "Waypost", description = "Send `Authorization: Bearer KEY`. Errors are RFC 9457 problem documents."),
    components(schemas(Problem)),
    security(("key" = []))
)]
struct Document;

pub fn router(app: &App) -> Router<App> {
    let guarded = OpenApiRouter::with_openapi(Document::openapi())
        .routes(routes!(links::create, links::list))
        .routes(routes!(links::create_many).layer(DefaultBodyLimit::max(MOST_BULK_BYTES)))
        .routes(routes!(links::read, links::edit, links::delete))
        // The fixed path would otherwise hide a link whose code is `bulk`.
        .route("/api/links/bulk", get(links::read).patch(links::edit).delete(links::delete))
        .routes(routes!(links::restore))
        .routes(routes!(export::links))
        .routes(routes!(history::list))
        .routes(routes!(history::revert))
        .routes(routes!(stats::of_link, stats::reset))
        .routes(routes!(stats::clicks_of_link))
        .routes(routes!(stats::share, stats::revoke_share))
        .routes(routes!(stats::of_workspace))
        .routes(routes!(stats::clicks_of_workspace))
        .routes(routes!(tags::list))
        .routes(routes!(tags::rename, tags::remove))
        .route("/api/", any(unknown))
        .route("/api/{*unknown}", any(unknown))
        .layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
        .layer(from_fn_with_state(app.clone(), http::guard));
    let (router, mut document) = guarded
        .routes(routes!(tls::ask))
        .routes(routes!(health::alive))
        .routes(routes!(health::ready))
        .split_for_parts();
    document_link_named_bulk(&mut document);
    complete(&mut document);
    // The viewer would otherwise send the document's address to a validator on another host.
    let viewer = SwaggerUi::new("/api/docs")
        .url("/api/openapi.json", document)
        .config(utoipa_swagger_ui::Config::default().validator_url("none"));
    router.method_not_allowed_fallback(wrong_method).merge(viewer)
}

async fn unknown() -> Error {
    Error::new(Kind::NotFound, "not_found", "The API has no such path. Write a / in a code as %2F.")
}

async fn wrong_method() -> Error {
    Error::new(Kind::WrongMethod, "method_not_allowed", "This path does not take this method.")
}

/// In OpenAPI too, a fixed path hides the one with a parameter.
fn document_link_named_bulk(document: &mut openapi::OpenApi) {
    let mut item = document.paths.paths["/api/links/{code}"].clone();
    for operation in [&mut item.get, &mut item.patch, &mut item.delete].into_iter().flatten() {
        operation.parameters = Some(OnDomain::into_params(|| None).into_iter().map(Into::into).collect());
        operation.operation_id.iter_mut().for_each(|id| id.push_str("_named_bulk"));
        operation.summary.iter_mut().for_each(|summary| summary.push_str(" whose code is “bulk”"));
    }
    document.paths.paths.entry("/api/links/bulk".into()).or_default().merge_operations(item);
}

/// Adds what holds for every operation.
fn complete(document: &mut openapi::OpenApi) {
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("key", bearer);
    let content = ContentBuilder::new().schema(Some(Ref::from_schema_name("Problem"))).build();
    let problem =
        ResponseBuilder::new().description("What went wrong").content("application/problem+json", content).build();
    for path in document.paths.paths.values_mut() {
        for operation in
            [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete].into_iter().flatten()
        {
            operation.responses.responses.insert("default".into(), problem.clone().into());
        }
    }
}
