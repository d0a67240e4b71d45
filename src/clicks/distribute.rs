//! Spreading click rows over the workers of a Citus cluster. Its functions are absent elsewhere, so this SQL is unchecked.

use anyhow::{Context, ensure};
use sqlx::{query, query_scalar};

use super::store;
use crate::db::Db;

/// Returns how many workers there are. Running it again changes nothing.
pub async fn over_workers(db: &Db, shards: i32) -> anyhow::Result<i64> {
    let mut transaction = db.begin().await?;
    let has_citus = query_scalar::<_, bool>("SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')");
    ensure!(
        has_citus.fetch_one(&mut *transaction).await?,
        "This database has no Citus. Run CREATE EXTENSION citus and add its workers first."
    );
    let workers = query_scalar("SELECT count(*) FROM citus_get_active_worker_nodes()");
    let workers: i64 = workers.fetch_one(&mut *transaction).await?;
    ensure!(workers > 0, "This Citus cluster has no workers. Add them with citus_add_node first.");

    // Meanwhile each node's clicks wait in its spool.
    store::log::lock_for_removing(&mut transaction).await?;
    let spread = query(
        "SELECT create_distributed_table('clicks', 'link_id', shard_count => $1)
         WHERE NOT EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = 'clicks'::regclass)",
    );
    spread.bind(shards).execute(&mut *transaction).await.context("Nothing was changed, since Citus refused")?;
    transaction.commit().await?;

    // Citus copies the rows, and leaves the originals taking up room.
    let free = query("SELECT truncate_local_data_after_distributing_table('clicks')");
    free.execute(db.pool()).await.context("Run this again to free the coordinator's copy of the rows")?;
    Ok(workers)
}
