//! The dashboard: Leptos components rendered on the server. Every page and form works without JavaScript.

mod account;
mod admin;
mod assets;
mod entrance;
mod flash;
mod link_form;
mod links;
mod page;
mod report;
mod security;
mod session;
mod session_store;
mod stats;
mod tags;
mod team;
mod transfer;
mod typed;
mod ui;

use axum::{
    Router,
    extract::DefaultBodyLimit,
    middleware::from_fn_with_state,
    response::Redirect,
    routing::{any, get},
};
use tower_http::compression::CompressionLayer;

use crate::{
    error::Error,
    http::{self, App},
};

const MOST_FORM_BYTES: usize = 1 << 20;

pub fn router(app: &App) -> Router<App> {
    // leptos_axum does this only when it is asked to generate routes. It fails only if it was done before.
    _ = any_spawner::Executor::init_tokio();
    Router::new()
        .merge(account::routes())
        .merge(links::routes())
        .merge(stats::routes())
        .merge(tags::routes())
        .merge(transfer::routes())
        .merge(team::routes())
        .merge(entrance::routes())
        .merge(admin::routes())
        .merge(report::routes())
        .route("/app/{*unknown}", any(async || Error::not_found("page")))
        .layer(DefaultBodyLimit::max(MOST_FORM_BYTES))
        .layer(from_fn_with_state(app.clone(), security::refuse_other_sites))
        .layer(session::layer(app))
        .layer(from_fn_with_state(app.clone(), http::guard))
        .layer(axum::middleware::from_fn(page::show_errors))
        .route("/", get(Redirect::to("/app/")))
        .merge(assets::routes())
        .layer(CompressionLayer::new())
}
