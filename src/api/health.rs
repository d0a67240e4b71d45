//! Probes for supervisors and load balancers.

use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct Health {
    status: &'static str,
    version: &'static str,
}

const UP: Health = Health { status: "ok", version: env!("CARGO_PKG_VERSION") };

/// Whether the process is alive
#[utoipa::path(get, path = "/api/health", tag = "health", security(()), responses((status = 200, description = "Alive", body = Health)))]
pub async fn alive() -> Json<Health> {
    Json(UP)
}

/// Whether it can serve redirects
///
/// A node answers only once it has started, and stays ready without its database, since cached links keep redirecting.
#[utoipa::path(get, path = "/api/health/ready", tag = "health", security(()), responses((status = 200, description = "Ready", body = Health)))]
pub async fn ready() -> Json<Health> {
    Json(UP)
}
