//! Warms the cache before the first request, and again whenever the change log has it emptied.

use std::time::Duration;

use tokio::time::timeout;

use crate::http::App;

/// After this the node serves with what it has, since a cold cache is better than no node.
const LIMIT: Duration = Duration::from_secs(10);

pub async fn start(app: App) {
    warm(&app).await;
    tokio::spawn(async move {
        loop {
            app.db.started_over().await;
            warm(&app).await;
        }
    });
}

async fn warm(app: &App) {
    if !matches!(timeout(LIMIT, app.lookup.warm(app.config.cache_size.as_u64())).await, Ok(Ok(()))) {
        tracing::warn!("the cache was not fully warmed, and fills as links are visited");
    }
}
