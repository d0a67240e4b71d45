//! The statistics page, for a workspace, a tag or a link, and its shared, read-only form.

mod chart;
mod figures;
mod labels;
mod lists;
mod page;
mod toolbar;
mod view;

use axum::{Router, extract::State, response::Response, routing::get};

use self::view::View;
pub use self::{
    chart::{Chart, Sparkline},
    figures::Headline,
};
use super::{page::Page, typed::Typed};
use crate::{
    accounts::sign_in::sessions::SignedIn,
    db::LinkId,
    error::Result,
    http::{App, Download, InPath, Query},
    stats::csv,
};

const PATH: &str = "/app/stats";
const MOST_EXPORTED_VALUES: usize = 10_000;

pub fn routes() -> Router<App> {
    Router::new()
        .route(PATH, get(show))
        .route("/app/stats/latest", get(latest))
        .route("/app/stats/figures.csv", get(figures_csv))
        .route("/app/stats/clicks.csv", get(clicks_csv))
        .route("/app/shared/{token}", get(show_shared))
}

pub fn path_of_link(link: LinkId) -> String {
    format!("{PATH}?link={link}")
}

pub fn path_of_tag(tag: &str) -> String {
    Typed::from([("tag", tag)]).href(PATH)
}

async fn show(State(app): State<App>, user: SignedIn, page: Page, Query(query): Query<Typed>) -> Result<Response> {
    page::render(&app, page, View::of_user(&app, &user, query).await?).await
}

async fn show_shared(
    State(app): State<App>,
    page: Page,
    InPath(token): InPath<String>,
    Query(query): Query<Typed>,
) -> Result<Response> {
    page::render(&app, page, View::shared(&app, &token, query).await?).await
}

async fn latest(State(app): State<App>, user: SignedIn, Query(query): Query<Typed>) -> Result<Response> {
    let view = View::of_user(&app, &user, query).await?;
    let clicks = lists::latest(&app, &view, &view.query()?).await?;
    Ok(super::page::fragment(|| lists::latest_rows(clicks)))
}

async fn figures_csv(State(app): State<App>, user: SignedIn, Query(query): Query<Typed>) -> Result<Response> {
    let view = View::of_user(&app, &user, query).await?;
    Ok(Download::csv(&view.file_name("statistics")?)
        .whole(csv::of_report(&app.stats.report(&view.scope, &view.query()?, MOST_EXPORTED_VALUES).await?)))
}

async fn clicks_csv(State(app): State<App>, user: SignedIn, Query(query): Query<Typed>) -> Result<Response> {
    let view = View::of_user(&app, &user, query).await?;
    Ok(Download::csv(&view.file_name("clicks")?)
        .stream(app.stats.csv_of_clicks(view.scope.clone(), view.query()?).await?))
}
