//! Reads the change log from where it last stopped, and notices when that is not possible.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::value::RawValue;
use sqlx::{PgConnection, types::Json};
use tokio::time::{Instant, timeout};
use uuid::Uuid;

use super::{Batch, Change, Db, Follower, OwnConnection, PATIENCE};
use crate::error::{Error, Result};

pub(super) const KEPT_FOR: Duration = Duration::from_secs(3600);
/// A node that is further behind than this reloads instead.
const MOST_CHANGES: usize = 5000;

/// How far a database had written at some moment.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    pub log_id: Uuid,
    pub position: i64,
    pub at: Instant,
}

pub(super) struct Reader<F> {
    db: Db,
    connection: OwnConnection,
    follower: F,
    seen: Option<Reading>,
}

type Logged = Option<Json<Vec<Box<RawValue>>>>;

struct Reading {
    snapshot: String,
    read_at: DateTime<Utc>,
    /// Moves with every restart, also one after a crash that the postmaster outlived.
    started_at: DateTime<Utc>,
    log_id: Uuid,
    /// Differs after a promotion or a restore.
    lineage: String,
    /// In the write-ahead log.
    position: i64,
    pruned_unseen: bool,
    changes: Logged,
}

impl Reading {
    /// Whether the log still holds all that has happened since `previous`, and nothing before that was undone.
    fn continues(&self, previous: &Self) -> bool {
        (self.log_id, &self.lineage) == (previous.log_id, &previous.lineage)
            && self.position >= previous.position
            && !self.pruned_unseen
            && (self.read_at - previous.read_at).abs().to_std().is_ok_and(|gap| gap < KEPT_FOR / 2)
    }
}

impl<F: Follower> Reader<F> {
    pub fn new(db: &Db, follower: F) -> Self {
        Self { db: db.clone(), connection: OwnConnection::for_polling(db), follower, seen: None }
    }

    /// None if the log cannot tell what has changed.
    async fn changes_in(&mut self, reading: &mut Reading) -> Result<Option<Vec<Change>>> {
        let Some(seen) = self.seen.as_ref().filter(|seen| reading.continues(seen)) else { return Ok(None) };
        let mut logged = reading.changes.take().unwrap_or_default().0;
        // A crash can hand out a transaction id twice. The cache is kept, since the database may crash again.
        if reading.started_at != seen.started_at {
            let since = seen.read_at;
            let later = self.connection.read(|connection| Box::pin(written_since(connection, since))).await?;
            logged.extend(later.unwrap_or_default().0);
        }
        // During an upgrade, a newer node may write a kind of change that this one does not know.
        let changes = logged.iter().map(|change| serde_json::from_str(change.get()).ok());
        Ok((logged.len() < MOST_CHANGES).then(|| changes.collect()).flatten())
    }

    async fn read(&mut self) -> Result<()> {
        let snapshot = self.seen.as_ref().map(|seen| seen.snapshot.clone());
        let mut reading = self.connection.read(|connection| Box::pin(read_since(connection, snapshot.clone()))).await?;
        let changes = self.changes_in(&mut reading).await?;
        let starts_over = changes.is_none() && self.seen.is_some();
        if starts_over {
            // Their prepared statements may belong to tables that a restore has replaced.
            self.db.pulse.renew_connections();
        }
        self.db.pulse.answered();
        for change in changes.unwrap_or_else(|| vec![Change::Everything]) {
            timeout(PATIENCE, self.follower.apply(&change)).await.map_err(|_| Error::unavailable())??;
        }
        if starts_over {
            tracing::info!("the change log was interrupted, so the caches are being reloaded");
            metrics::counter!("waypost_cache_reloads_total").increment(1);
            self.db.following.started_over.notify_one();
        }
        let progress = Progress { log_id: reading.log_id, position: reading.position, at: Instant::now() };
        *self.db.following.progress.lock() = Some(progress);
        self.seen = Some(reading);
        Ok(())
    }
}

impl<F: Follower> Batch for Reader<F> {
    type Input = ();
    type Output = ();
    const MOST: usize = usize::MAX;

    async fn run(&mut self, callers: Vec<()>) -> Result<Vec<()>> {
        self.read().await.inspect_err(|_| self.db.pulse.failed()).map(|()| callers)
    }
}

/// Transactions commit out of order, so this reads the rows that the previous snapshot could not see.
async fn read_since(connection: &mut PgConnection, snapshot: Option<String>) -> sqlx::Result<Reading> {
    sqlx::query_as!(
        Reading,
        r#"SELECT pg_current_snapshot()::text AS "snapshot!", now() AS "read_at!", id AS log_id,
                  greatest(pg_postmaster_start_time(), pg_stat_get_bgwriter_stat_reset_time()) AS "started_at!",
                  concat(tableoid, '/', left(pg_walfile_name(flushed), 8)) AS "lineage!",
                  coalesce(flushed - '0/0', 0)::bigint AS "position!",
                  pg_visible_in_snapshot(newest_pruned, $1::text::pg_snapshot) IS FALSE
                      AND pg_visible_in_snapshot(newest_pruned, pg_current_snapshot()) AS "pruned_unseen!",
                  (SELECT json_agg(change) FROM (
                       SELECT change FROM changes
                       WHERE xid >= pg_snapshot_xmax($1::text::pg_snapshot)
                          OR xid = ANY (ARRAY(SELECT pg_snapshot_xip($1::text::pg_snapshot)))
                       LIMIT $2
                  ) unseen) AS "changes: Json<Vec<Box<RawValue>>>"
           FROM (SELECT tableoid, *, CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_flush_lsn() END AS flushed
                 FROM change_log) log"#,
        snapshot,
        MOST_CHANGES as i64,
    )
    .fetch_one(connection)
    .await
}

async fn written_since(connection: &mut PgConnection, since: DateTime<Utc>) -> sqlx::Result<Logged> {
    sqlx::query_scalar!(
        r#"SELECT json_agg(change) AS "changes: Json<Vec<Box<RawValue>>>"
           FROM (SELECT change FROM changes WHERE written_at >= $1 LIMIT $2) later"#,
        since,
        MOST_CHANGES as i64,
    )
    .fetch_one(connection)
    .await
}
