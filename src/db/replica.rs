//! A streaming replica: whether it answers, how far it lags, and reads that prefer it.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use sqlx::{PgConnection, PgPool, postgres::PgConnectOptions};
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use super::{Db, OwnConnection, change_reader::Progress, pulse::POLL_INTERVAL};
use crate::error::{Kind, Result};

/// Reads go back to the primary while the replica is further behind than this.
const MOST_LAG: Duration = Duration::from_secs(5);

pub struct Replica {
    pub db: Db,
    /// It has everything that the primary had at this time.
    current_as_of: Mutex<Option<Instant>>,
}

impl Replica {
    /// None until it has caught up once.
    pub fn lag(&self) -> Option<Duration> {
        self.current_as_of.lock().map(|moment| moment.elapsed())
    }

    fn is_current(&self) -> bool {
        !self.db.is_down() && self.lag().is_some_and(|lag| lag < MOST_LAG)
    }

    async fn watch(self: Arc<Self>, primary: Db) {
        let (mut connection, mut goal, mut was_up) = (OwnConnection::for_polling(&self.db), None::<Progress>, true);
        loop {
            sleep(POLL_INTERVAL).await;
            let Some(latest) = *primary.following.progress.lock() else { continue };
            let replayed = connection.read(move |connection| Box::pin(replayed(connection, latest.log_id))).await;
            let replayed = replayed.ok().flatten();
            if let Some(position) = replayed {
                self.db.pulse.answered();
                // The goal stands until it is reached, since a busy primary is always a little ahead.
                let reached = goal.get_or_insert(latest);
                if position >= reached.position || latest.position < reached.position {
                    *self.current_as_of.lock() = (position >= reached.position).then_some(reached.at);
                    *reached = latest;
                }
            } else {
                self.db.pulse.failed();
                if was_up {
                    tracing::warn!("WAYPOST_REPLICA_URL is not answering, or is no replica of this database");
                }
            }
            was_up = replayed.is_some();
        }
    }
}

/// None if it is a copy of some other database. Once promoted, it counts as a replica of itself.
async fn replayed(connection: &mut PgConnection, log_id: Uuid) -> sqlx::Result<Option<i64>> {
    let query = sqlx::query_scalar!(
        r#"SELECT (CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END
                   - '0/0')::bigint AS "position!"
           FROM change_log WHERE id = $1"#,
        log_id,
    );
    query.fetch_optional(connection).await
}

impl Db {
    /// The replica need not be running.
    pub fn with_replica(self, options: PgConnectOptions) -> Self {
        let replica = Arc::new(Replica { db: Self::lazy(options), current_as_of: Mutex::default() });
        replica.db.pulse.failed();
        tokio::spawn(replica.clone().watch(self.clone()));
        Self { replica: Some(replica), ..self }
    }

    pub fn replica(&self) -> Option<&Replica> {
        self.replica.as_deref()
    }
}

/// Separate connections for heavy reads that may trail by a few seconds.
#[derive(Clone)]
pub struct ReadPool {
    primary: PgPool,
    replica: Option<(Arc<Replica>, PgPool)>,
}

impl ReadPool {
    /// Each query keeps one plan, by index, since planning it each time would cost as much as running it.
    pub fn new(db: &Db, size: u32, query_limit: Duration) -> Self {
        let settings = format!(
            "SET statement_timeout = {}; SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off",
            query_limit.as_millis()
        );
        let pool = |db: &Db| db.separate_pool_with(size, settings.clone());
        Self { primary: pool(db), replica: db.replica.as_ref().map(|replica| (replica.clone(), pool(&replica.db))) }
    }

    pub fn pools(&self) -> impl Iterator<Item = &PgPool> {
        std::iter::once(&self.primary).chain(self.replica.iter().map(|(_, pool)| pool))
    }

    /// Runs `read` on the replica, or on the primary if the replica lags or fails.
    pub async fn read<'a, T, F: Future<Output = Result<T>>>(&'a self, read: impl Fn(&'a PgPool) -> F) -> Result<T> {
        if let Some((replica, pool)) = self.replica.as_ref().filter(|(replica, _)| replica.is_current()) {
            match replica.db.unless_down(read(pool)).await.flatten() {
                // What took too long there would do the same to the primary.
                Err(error)
                    if matches!(error.kind, Kind::Unavailable | Kind::Internal) && error.code != "query_timeout" => {}
                answer => {
                    metrics::counter!("waypost_replica_reads_total", "of" => "statistics").increment(1);
                    return answer;
                }
            }
        }
        read(&self.primary).await
    }
}
