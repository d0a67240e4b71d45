//! Background jobs. One node at a time runs them, and one that fails is tried again in the next round.

use std::time::Duration;

use chrono::Utc;

use crate::{
    accounts::{attempts, sign_in},
    clicks,
    db::Lock,
    error::Result,
    http::App,
    links, moderation,
};

const EVERY: Duration = Duration::from_secs(60);

pub async fn run(app: App) {
    loop {
        app.limits.forget_idle();
        if let Err(cause) = app.db.unless_down(round(&app)).await.flatten() {
            metrics::counter!("waypost_upkeep_rounds_total", "outcome" => "failed").increment(1);
            tracing::warn!(%cause, "background jobs will be tried again");
        }
        tokio::time::sleep(EVERY).await;
    }
}

async fn round(app: &App) -> Result<()> {
    let (db, now) = (&app.db, Utc::now());
    let mut turn = db.begin().await?;
    if !Lock::Upkeep.try_take(&mut turn).await? {
        metrics::counter!("waypost_upkeep_rounds_total", "outcome" => "left_to_another_node").increment(1);
        return Ok(());
    }
    db.prune_changes().await?;
    attempts::prune(db).await?;
    crate::transfer::uploads::prune(db).await?;
    sign_in::sessions::prune(db).await?;
    links::purge::old_idempotency_keys(db).await?;
    if let Some(grace) = app.config.purge_after {
        moderation::purge_links(db, now - grace).await?;
    }
    if let Some(retention) = app.config.click_retention {
        clicks::retention::drop_rows_before(db, now - retention).await?;
    }
    metrics::counter!("waypost_upkeep_rounds_total", "outcome" => "done").increment(1);
    turn.commit().await
}
