//! Prometheus metrics, on a listener of their own.

use axum::{Router, routing::get};
use metrics_exporter_prometheus::PrometheusBuilder;
use tokio::net::TcpListener;

pub fn serve(listener: TcpListener) -> anyhow::Result<()> {
    let recorder = PrometheusBuilder::new().install_recorder()?;
    let router = Router::new().route("/metrics", get(async move || recorder.render()));
    tokio::spawn(axum::serve(listener, router).into_future());
    Ok(())
}
