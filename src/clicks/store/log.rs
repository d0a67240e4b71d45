//! The table of click rows as a whole: its locks, batches, partitions and keys.

use std::ops::Range;

use chrono::{DateTime, NaiveDate, Utc};
use sqlx::{AssertSqlSafe, Executor, PgConnection, PgExecutor, PgPool};
use uuid::Uuid;

use crate::{
    clicks::batch::BatchId,
    db::{LinkId, Lock, WorkspaceId},
    error::Result,
};

pub async fn instance(pool: &PgPool) -> Result<Uuid> {
    Ok(sqlx::query_scalar!("SELECT instance FROM click_log").fetch_one(pool).await?)
}

/// Retention has dropped the rows before this time.
pub async fn rows_since(executor: impl PgExecutor<'_>) -> Result<Option<DateTime<Utc>>> {
    Ok(sqlx::query_scalar!("SELECT rows_since FROM click_log").fetch_one(executor).await?)
}

/// Any number of transactions may add clicks at once.
pub async fn lock_for_adding(connection: &mut PgConnection) -> Result<()> {
    // Without hash joins, totals are locked in the order of their ids, so two nodes cannot deadlock.
    // A merge join would read every link's.
    let query = sqlx::query!(
        "SELECT FROM pg_advisory_xact_lock_shared($1), set_config('enable_hashjoin', 'off', true) h,
             set_config('enable_mergejoin', 'off', true) m, set_config('plan_cache_mode', 'force_custom_plan', true) p",
        Lock::Clicks as i64,
    );
    query.execute(connection).await?;
    Ok(())
}

/// Holds off all of those.
pub async fn lock_for_removing(connection: &mut PgConnection) -> Result<()> {
    Lock::Clicks.take(connection).await
}

pub async fn try_lock_for_tidying(connection: &mut PgConnection) -> Result<bool> {
    Lock::Tidying.try_take(connection).await
}

/// False if the batch was stored before.
pub async fn advance(connection: &mut PgConnection, id: BatchId) -> Result<bool> {
    let query = sqlx::query!(
        "INSERT INTO click_batches (run, latest) VALUES ($1, $2)
         ON CONFLICT (run) DO UPDATE SET latest = $2 WHERE click_batches.latest < $2",
        id.run,
        id.number,
    );
    Ok(query.execute(connection).await?.rows_affected() > 0)
}

pub fn partition(month: DateTime<Utc>) -> String {
    month.format("clicks_%Y_%m").to_string()
}

pub async fn ensure_partition(pool: &PgPool, month: DateTime<Utc>) -> Result<()> {
    sqlx::query!("SELECT FROM ensure_click_partition($1)", month).execute(pool).await?;
    Ok(())
}

/// The start of each month that has a partition, oldest first.
pub async fn months(pool: &PgPool) -> Result<Vec<DateTime<Utc>>> {
    let query = sqlx::query_scalar!(
        r#"SELECT to_date(right(inhrelid::regclass::text, 7), 'YYYY_MM')::timestamp AT TIME ZONE 'UTC' AS "month!"
           FROM pg_inherits WHERE inhparent = 'clicks'::regclass ORDER BY 1"#,
    );
    Ok(query.fetch_all(pool).await?)
}

pub async fn drop_partition(connection: &mut PgConnection, month: &Range<DateTime<Utc>>) -> Result<()> {
    sqlx::query!("UPDATE click_log SET rows_since = greatest(rows_since, $1)", month.end)
        .execute(&mut *connection)
        .await?;
    // While this waits for a long read, every other read waits too. The next round tries again.
    let drop = format!("SET LOCAL lock_timeout = '2s'; DROP TABLE IF EXISTS {}", partition(month.start));
    connection.execute(AssertSqlSafe(drop)).await?;
    Ok(())
}

/// Returns the UTC days that had any, of those whose rows are all still kept.
pub async fn delete_link_rows(
    connection: &mut PgConnection,
    workspace: WorkspaceId,
    link: LinkId,
) -> Result<Vec<DateTime<Utc>>> {
    let query = sqlx::query_scalar!(
        r#"WITH gone AS (DELETE FROM clicks WHERE workspace_id = $1 AND link_id = $2 RETURNING clicked_at)
           SELECT DISTINCT date_trunc('day', clicked_at, 'UTC') AS "day!" FROM gone
           WHERE (clicked_at < (SELECT rows_since FROM click_log)) IS NOT TRUE"#,
        workspace.0,
        link.0,
    );
    Ok(query.fetch_all(connection).await?)
}

pub async fn delete_workspace(connection: &mut PgConnection, workspace: WorkspaceId) -> Result<()> {
    let query = sqlx::query!(
        "WITH parts AS (DELETE FROM rollup_parts WHERE workspace_id = $1) DELETE FROM rollups WHERE workspace_id = $1",
        workspace.0,
    );
    query.execute(&mut *connection).await?;
    sqlx::query!("DELETE FROM clicks WHERE workspace_id = $1", workspace.0).execute(connection).await?;
    Ok(())
}

/// Returns the day's key, which is `offer` if it had none. Keys from before `today` are discarded.
pub async fn agree_on_key(pool: &PgPool, day: NaiveDate, offer: &[u8], today: NaiveDate) -> Result<Vec<u8>> {
    let query = sqlx::query_scalar!(
        "WITH old AS (DELETE FROM visitor_keys WHERE day < $3)
         INSERT INTO visitor_keys (day, key) VALUES ($1, $2)
         ON CONFLICT (day) DO UPDATE SET key = visitor_keys.key RETURNING key",
        day,
        offer,
        today,
    );
    Ok(query.fetch_one(pool).await?)
}
