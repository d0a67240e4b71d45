//! The change log, through which every node learns what to drop from its caches.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
    time::Duration,
};

use chrono::{DateTime, TimeDelta, Utc};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, Postgres, types::Json};
use tokio::time::{Instant, sleep, sleep_until};

use super::{Batch, Batcher, Db, DomainId, OwnConnection};
use crate::error::{Error, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(200);
const KEPT_FOR: TimeDelta = TimeDelta::hours(1);
/// A database that answers no poll for this long counts as down.
const SILENCE: Duration = Duration::from_millis(1800);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The links on these lookup keys.
    Addresses(Vec<(DomainId, String)>),
    /// Who may do what: a key, a member or a user.
    Access,
    Domains,
    Blocklist,
    /// Any link may answer differently, but none has a new address.
    Routes,
    /// Anything may have changed.
    Everything,
}

/// Keeps a node's caches in step with the log.
pub trait Follower: Send + 'static {
    /// After an error, the same change is offered again.
    fn apply(&mut self, change: &Change) -> impl Future<Output = Result<()>> + Send;
}

pub(super) struct Following {
    reads: Batcher<(), ()>,
    last_answer: Arc<Mutex<Instant>>,
}

/// A transaction whose announced changes this node serves as soon as it has committed.
pub struct Transaction {
    inner: sqlx::Transaction<'static, Postgres>,
    db: Db,
    announced: bool,
}

impl Transaction {
    pub async fn announce(&mut self, change: Change) -> Result<()> {
        sqlx::query!("INSERT INTO changes (change) VALUES ($1)", Json(change) as _).execute(&mut *self.inner).await?;
        self.announced = true;
        Ok(())
    }

    pub async fn commit(self) -> Result<()> {
        self.inner.commit().await?;
        if self.announced {
            // The write stands even if this read fails, and the next poll then picks it up.
            _ = self.db.catch_up().await;
        }
        Ok(())
    }
}

impl Deref for Transaction {
    type Target = PgConnection;

    fn deref(&self) -> &PgConnection {
        &self.inner
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut PgConnection {
        &mut self.inner
    }
}

impl Db {
    pub async fn begin(&self) -> Result<Transaction> {
        Ok(Transaction { inner: self.pool.begin().await?, db: self.clone(), announced: false })
    }

    /// Follows the log from now on, beginning with [`Change::Everything`].
    pub async fn follow(&self, follower: impl Follower) -> Result<()> {
        let last_answer = Arc::new(Mutex::new(Instant::now()));
        let reader =
            Reader { connection: OwnConnection::new(self), follower, seen: None, last_answer: last_answer.clone() };
        self.following.get_or_init(|| Following { reads: Batcher::spawn(reader), last_answer });
        self.catch_up().await?;

        let db = self.clone();
        tokio::spawn(async move {
            let mut was_up = true;
            loop {
                sleep(POLL_INTERVAL).await;
                let is_up = db.catch_up().await.is_ok();
                match (was_up, is_up) {
                    (true, false) => tracing::warn!("the database is not answering; cached links keep redirecting"),
                    (false, true) => tracing::info!("the database is back"),
                    _ => {}
                }
                was_up = is_up;
            }
        });
        Ok(())
    }

    /// Returns once this node has applied everything that was committed before the call.
    pub async fn catch_up(&self) -> Result<()> {
        match self.following.get() {
            Some(following) => following.reads.ask(()).await,
            None => Ok(()),
        }
    }

    /// Lets `work` take as long as it needs, but gives up soon after the database falls silent.
    pub async fn unless_down<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let Some(following) = self.following.get() else { return Ok(work.await) };
        let silence = async {
            let mut deadline = Instant::now() + SILENCE;
            while deadline > Instant::now() {
                sleep_until(deadline).await;
                deadline = *following.last_answer.lock() + SILENCE;
            }
        };
        tokio::select! {
            biased;
            done = work => Ok(done),
            () = silence => Err(Error::unavailable()),
        }
    }

    pub async fn prune_changes(&self) -> Result<()> {
        let age = KEPT_FOR.num_seconds() as f64;
        sqlx::query!("DELETE FROM changes WHERE written_at < now() - make_interval(secs => $1)", age)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}

struct Reader<F> {
    connection: OwnConnection,
    follower: F,
    seen: Option<Reading>,
    last_answer: Arc<Mutex<Instant>>,
}

struct Reading {
    snapshot: String,
    read_at: DateTime<Utc>,
    started_at: DateTime<Utc>,
    table_id: i64,
    changes: Option<Json<Vec<Change>>>,
}

impl Reading {
    /// False if the log may have been pruned in between, or the database restarted, restored or promoted.
    fn continues(&self, previous: &Self) -> bool {
        (self.started_at, self.table_id) == (previous.started_at, previous.table_id)
            && self.read_at - previous.read_at < KEPT_FOR / 2
    }
}

impl<F: Follower> Batch for Reader<F> {
    type Input = ();
    type Output = ();
    const MOST: usize = usize::MAX;

    async fn run(&mut self, callers: Vec<()>) -> Result<Vec<()>> {
        let snapshot = self.seen.as_ref().map(|seen| seen.snapshot.clone());
        let mut reading = self.connection.read(|connection| Box::pin(read_since(connection, snapshot.clone()))).await?;
        *self.last_answer.lock() = Instant::now();

        let logged = reading.changes.take().map(|changes| changes.0).unwrap_or_default();
        let continues = self.seen.as_ref().is_some_and(|seen| reading.continues(seen));
        for change in if continues { logged } else { vec![Change::Everything] } {
            self.follower.apply(&change).await?;
        }
        self.seen = Some(reading);
        Ok(callers)
    }
}

/// Transactions commit out of order, so this reads the rows that the previous snapshot could not see.
async fn read_since(connection: &mut PgConnection, snapshot: Option<String>) -> sqlx::Result<Reading> {
    sqlx::query_as!(
        Reading,
        r#"SELECT pg_current_snapshot()::text AS "snapshot!", now() AS "read_at!",
                  pg_postmaster_start_time() AS "started_at!", 'changes'::regclass::oid::bigint AS "table_id!",
                  (SELECT json_agg(change) FROM changes
                   WHERE xid >= pg_snapshot_xmax($1::text::pg_snapshot)
                      OR xid = ANY (ARRAY(SELECT pg_snapshot_xip($1::text::pg_snapshot)))
                  ) AS "changes: Json<Vec<Change>>""#,
        snapshot,
    )
    .fetch_one(connection)
    .await
}
