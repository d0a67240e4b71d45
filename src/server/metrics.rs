//! Prometheus metrics, on a listener of their own. Every label is a constant.

use std::{
    sync::OnceLock,
    time::{Duration, Instant},
};

use axum::{
    Router,
    http::{StatusCode, header},
    routing::get,
};
use metrics::{Counter, Histogram, counter, gauge, histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use sqlx::PgPool;
use tokio::net::TcpListener;

use crate::http::App;

const BUCKETS: &[f64] = &[0.00001, 0.00003, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0];
const OUTCOMES: [&str; 7] = ["redirected", "page", "not_found", "gone", "throttled", "unavailable", "other"];

/// Looked up once, because finding a metric by name costs more than the rest of counting a visit.
static VISITS: OnceLock<[Visits; 2]> = OnceLock::new();

struct Visits {
    outcomes: [Counter; OUTCOMES.len()],
    seconds: Histogram,
}

/// Comes before anything that counts.
pub fn install() -> anyhow::Result<PrometheusHandle> {
    let recorder = PrometheusBuilder::new().set_buckets(BUCKETS)?.install_recorder()?;
    VISITS.get_or_init(|| {
        ["miss", "hit"].map(|cache| Visits {
            outcomes: OUTCOMES.map(|outcome| counter!("waypost_visits_total", "cache" => cache, "outcome" => outcome)),
            seconds: histogram!("waypost_visit_seconds", "cache" => cache),
        })
    });
    // An alert on an increase misses the first one unless the series begins at zero.
    for reason in ["queue_full", "spool_full"] {
        counter!("waypost_clicks_dropped_total", "reason" => reason).increment(0);
    }
    counter!("waypost_connections_shed_total").increment(0);
    Ok(recorder)
}

pub fn serve(listener: TcpListener, recorder: PrometheusHandle, app: App) {
    let sweeper = recorder.clone();
    // Samples pile up until this or a scrape sorts them into buckets.
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            sweeper.run_upkeep();
        }
    });
    let render = async move || {
        observe(&app);
        ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], recorder.render())
    };
    tokio::spawn(axum::serve(listener, Router::new().route("/metrics", get(render))).into_future());
}

fn observe(app: &App) {
    gauge!("waypost_database_up").set(u8::from(!app.db.is_down()));
    gauge!("waypost_change_log_lag_seconds").set(app.db.change_log_lag());
    if let Some(replica) = app.db.replica() {
        gauge!("waypost_replica_up").set(u8::from(!replica.db.is_down()));
        gauge!("waypost_replica_lag_seconds").set(replica.lag().map_or(f64::NAN, |lag| lag.as_secs_f64()));
    }
    observe_pool("main", app.db.pool());
    ["statistics", "replica"].into_iter().zip(app.stats.pools()).for_each(|(name, pool)| observe_pool(name, pool));
}

fn observe_pool(name: &'static str, pool: &PgPool) {
    gauge!("waypost_pool_connections_busy", "pool" => name).set(pool.size().saturating_sub(pool.num_idle() as u32));
    gauge!("waypost_pool_connections_limit", "pool" => name).set(pool.options().get_max_connections());
}

/// Times one visit. Without a metrics listener it does nothing, not even read the clock.
#[derive(Clone, Copy)]
pub struct Stopwatch(Option<(&'static [Visits; 2], Instant)>);

impl Stopwatch {
    pub fn start() -> Self {
        Self(VISITS.get().map(|visits| (visits, Instant::now())))
    }

    /// A hit is a redirect that needed nothing but the cache.
    pub fn stop(self, is_hit: bool, status: StatusCode) {
        let Some((visits, began)) = self.0 else { return };
        let outcome = match status.as_u16() {
            300..400 => 0,
            200 => 1,
            404 => 2,
            410 => 3,
            429 => 4,
            503 => 5,
            _ => 6,
        };
        let visits = &visits[usize::from(is_hit)];
        visits.outcomes[outcome].increment(1);
        visits.seconds.record(began.elapsed());
    }
}
