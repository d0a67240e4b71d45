//! Applies a changed blocklist to existing links, newest first. Its place is in the database, so any node can go on.

use std::{sync::Arc, time::Duration};

use tokio::time::{sleep, timeout};

use super::is_sweeping;
use crate::{
    db::column,
    error::Result,
    links::{Catalog, store},
};

const AT_ONCE: i64 = 2000;
/// Time for every node to learn of the change, so that none creates a link behind the sweep's back.
const SETTLING: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_secs(60);

pub async fn keep_sweeping(catalog: Arc<Catalog>) {
    loop {
        _ = timeout(RETRY, catalog.destinations.blocklist.reloaded.notified()).await;
        if let Err(cause) = catalog.db.unless_down(sweep(&catalog)).await.flatten() {
            tracing::warn!(%cause, "the blocklist will be applied later");
        }
    }
}

async fn sweep(catalog: &Catalog) -> Result<()> {
    while is_sweeping(&catalog.db).await? {
        step(catalog).await?;
    }
    Ok(())
}

async fn step(catalog: &Catalog) -> Result<()> {
    let (db, blocklist) = (&catalog.db, &catalog.destinations.blocklist);
    let mut transaction = db.begin().await?;
    let (below, age) = store::blocklist::lock_sweep(&mut transaction).await?;
    if age < SETTLING.as_secs_f64() {
        transaction.commit().await?;
        sleep(SETTLING).await;
        return Ok(());
    }
    db.catch_up().await?;
    let links = store::blocklist::links_below(&mut transaction, below, AT_ONCE).await?;
    store::blocklist::move_sweep(&mut transaction, links.last().map_or(0, |(id, ..)| id.0)).await?;
    let changed = links.into_iter().filter_map(|(id, settings, before)| {
        // It stays down while its host is listed, wherever its owner has pointed it since.
        let after =
            before.clone().filter(|host| blocklist.holds(host)).or_else(|| blocklist.blocking_any(&settings.urls()));
        (after != before).then_some((id, after))
    });
    let verdicts: Vec<_> = changed.collect();
    if !verdicts.is_empty() {
        store::blocklist::mark(&mut transaction, &verdicts).await?;
        store::addresses::announce(&mut transaction, &column(&verdicts, |(id, _)| *id)).await?;
    }
    transaction.commit().await
}
