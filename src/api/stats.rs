//! Statistics of a link, a tag or the workspace.

use axum::{Json, extract::State, http::StatusCode, response::Response};
use chrono::{DateTime, NaiveDate, Utc};
use chrono_tz::Tz;
use serde::Serialize;
use utoipa::{
    IntoParams, ToSchema,
    openapi::{
        Required,
        path::{Parameter, ParameterBuilder, ParameterIn},
    },
};

use super::extract::{AtCode, OnDomain, OwnLink};
use crate::{
    accounts::Actor,
    clicks::Dimension,
    error::Result,
    http::{self, App, Download},
    stats::{Bucket, Interval, Query, Row, Scope, TopLink, Totals, sharing},
};

const MOST_ROWS: usize = 250;

type Parameters = http::Query<Vec<(String, String)>>;

/// Documents what [`Query::parse`] reads.
struct View;

impl IntoParams for View {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let range = [
            ("from", "The first local date, such as 2026-10-01. By default, that of the first click."),
            ("to", "The last local date, included. By default, today."),
            ("tz", "A time zone, such as Europe/Berlin. By default, UTC."),
            ("interval", "hour, day, week or month. By default, one that fits the range."),
        ];
        let filters =
            Dimension::ALL.map(|dimension| (dimension.name(), "Only clicks with this value, or with (none)."));
        let parameter = |(name, description): (&str, &str)| {
            let parameter =
                ParameterBuilder::new().name(name).parameter_in(ParameterIn::Query).required(Required::False);
            parameter.description(Some(description)).schema(Some(<String as utoipa::PartialSchema>::schema())).build()
        };
        range.into_iter().chain(filters).map(parameter).collect()
    }
}

/// The series and each list add up to `clicks`. A list names at most 250 values.
#[derive(Serialize, ToSchema)]
pub struct Statistics {
    from: NaiveDate,
    to: NaiveDate,
    tz: String,
    interval: Interval,
    #[serde(flatten)]
    totals: Totals,
    /// For as many days just before, if `from` was given. While the range is not over, for as much of those days as has passed of it.
    previous: Option<Totals>,
    series: Vec<Bucket>,
    links: Vec<TopLink>,
    countries: Vec<Row>,
    regions: Vec<Row>,
    cities: Vec<Row>,
    devices: Vec<Row>,
    browsers: Vec<Row>,
    systems: Vec<Row>,
    referrers: Vec<Row>,
    languages: Vec<Row>,
    /// `qr` for a scanned code.
    via: Vec<Row>,
    utm_sources: Vec<Row>,
    utm_mediums: Vec<Row>,
    utm_campaigns: Vec<Row>,
    /// Those of rules, variants and the fallback. `(none)` is the link's own.
    destinations: Vec<Row>,
    /// Seven lists from Monday, each of 24 local hours.
    #[schema(value_type = Vec<Vec<u64>>)]
    heat_map: [[u64; 24]; 7],
    /// Set if filters could not reach further back, because retention has dropped older rows.
    filtered_since: Option<DateTime<Utc>>,
}

fn query(parameters: &[(String, String)], own: &str) -> Result<Query> {
    Query::parse(parameters.iter().map(|(name, value)| (name.as_str(), value.as_str())), &[own], Tz::UTC)
}

async fn scope(app: &App, actor: &Actor, parameters: &[(String, String)]) -> Result<Scope> {
    match parameters.iter().find(|(name, tag)| name == "tag" && !tag.is_empty()) {
        Some((_, tag)) => Scope::tag(&app.catalog, actor, tag).await,
        None => Ok(Scope::workspace(actor)),
    }
}

async fn statistics(app: &App, scope: Scope, query: Query) -> Result<Json<Statistics>> {
    let report = app.stats.report(&scope, &query, MOST_ROWS).await?;
    let list = |dimension| report.breakdown(dimension).to_vec();
    Ok(Json(Statistics {
        countries: list(Dimension::Country),
        regions: list(Dimension::Region),
        cities: list(Dimension::City),
        devices: list(Dimension::Device),
        browsers: list(Dimension::Browser),
        systems: list(Dimension::Os),
        referrers: list(Dimension::Referrer),
        languages: list(Dimension::Language),
        via: list(Dimension::Via),
        utm_sources: list(Dimension::UtmSource),
        utm_mediums: list(Dimension::UtmMedium),
        utm_campaigns: list(Dimension::UtmCampaign),
        destinations: list(Dimension::Destination),
        from: report.from,
        to: report.to,
        tz: query.zone.to_string(),
        interval: report.interval,
        totals: report.totals,
        previous: report.previous,
        series: report.series,
        links: report.links,
        heat_map: report.heat_map,
        filtered_since: report.filtered_since,
    }))
}

/// Statistics of a link
#[utoipa::path(get, path = "/api/links/{code}/stats", tag = "statistics", operation_id = "link_stats", params(AtCode, OnDomain, View),
    responses((status = 200, description = "The figures", body = Statistics)))]
pub async fn of_link(
    State(app): State<App>,
    OwnLink(_actor, link): OwnLink,
    http::Query(parameters): Parameters,
) -> Result<Json<Statistics>> {
    statistics(&app, Scope::link(&app.catalog, &link), query(&parameters, "domain")?).await
}

/// Statistics of the workspace, or of a tag
#[utoipa::path(get, path = "/api/stats", tag = "statistics", operation_id = "workspace_stats", params(("tag" = Option<String>, Query), View),
    responses((status = 200, description = "The figures", body = Statistics)))]
pub async fn of_workspace(
    State(app): State<App>,
    actor: Actor,
    http::Query(parameters): Parameters,
) -> Result<Json<Statistics>> {
    statistics(&app, scope(&app, &actor, &parameters).await?, query(&parameters, "tag")?).await
}

/// Download a link's click rows
#[utoipa::path(get, path = "/api/links/{code}/clicks", tag = "statistics", operation_id = "link_clicks", params(AtCode, OnDomain, View),
    responses((status = 200, description = "One line per click", body = String, content_type = "text/csv")))]
pub async fn clicks_of_link(
    State(app): State<App>,
    OwnLink(_actor, link): OwnLink,
    http::Query(parameters): Parameters,
) -> Result<Response> {
    Ok(Download::csv("clicks")
        .stream(app.stats.csv_of_clicks(Scope::link(&app.catalog, &link), query(&parameters, "domain")?).await?))
}

/// Download the click rows of the workspace, or of a tag
#[utoipa::path(get, path = "/api/clicks", tag = "statistics", operation_id = "workspace_clicks", params(("tag" = Option<String>, Query), View),
    responses((status = 200, description = "One line per click", body = String, content_type = "text/csv")))]
pub async fn clicks_of_workspace(
    State(app): State<App>,
    actor: Actor,
    http::Query(parameters): Parameters,
) -> Result<Response> {
    let scope = scope(&app, &actor, &parameters).await?;
    Ok(Download::csv("clicks").stream(app.stats.csv_of_clicks(scope, query(&parameters, "tag")?).await?))
}

/// Reset a link's statistics
#[utoipa::path(delete, path = "/api/links/{code}/stats", tag = "statistics", operation_id = "reset_stats", params(AtCode, OnDomain),
    responses((status = 204, description = "Its clicks are erased")))]
pub async fn reset(State(app): State<App>, OwnLink(actor, link): OwnLink) -> Result<StatusCode> {
    app.stats.reset(&actor, link.id).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
pub struct Share {
    /// A read-only page that needs no sign-in, and shows no destination.
    url: String,
}

/// Share a link's statistics
#[utoipa::path(put, path = "/api/links/{code}/share", tag = "statistics", operation_id = "share_stats", params(AtCode, OnDomain),
    responses((status = 200, description = "The same address until it is revoked", body = Share)))]
pub async fn share(State(app): State<App>, OwnLink(actor, link): OwnLink) -> Result<Json<Share>> {
    Ok(Json(Share { url: sharing::url(&app.catalog, &sharing::share(&app.catalog, &actor, &link).await?) }))
}

/// Stop sharing a link's statistics
#[utoipa::path(delete, path = "/api/links/{code}/share", tag = "statistics", operation_id = "revoke_share", params(AtCode, OnDomain),
    responses((status = 204, description = "The shared page is gone")))]
pub async fn revoke_share(State(app): State<App>, OwnLink(actor, link): OwnLink) -> Result<StatusCode> {
    sharing::revoke(&app.catalog, &actor, &link).await?;
    Ok(StatusCode::NO_CONTENT)
}
