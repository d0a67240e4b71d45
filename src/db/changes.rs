//! The change log, through which every node learns what to drop from its caches.

use std::{
    ops::{Deref, DerefMut},
    sync::OnceLock,
    time::Duration,
};

use parking_lot::Mutex;
use sqlx::{PgConnection, Postgres, types::Json};
use tokio::{sync::Notify, time::sleep};

use super::{
    Batcher, Change, Db, Follower,
    change_reader::{KEPT_FOR, Progress, Reader},
    pulse::POLL_INTERVAL,
};
use crate::error::Result;

#[derive(Default)]
pub(super) struct Following {
    reads: OnceLock<Batcher<(), ()>>,
    /// As of the latest reading that was applied.
    pub progress: Mutex<Option<Progress>>,
    pub started_over: Notify,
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

    /// Gives the follower [`Change::Everything`], and from then on what each reading of the log finds.
    pub async fn follow(&self, follower: impl Follower) -> Result<()> {
        self.following.reads.get_or_init(|| Batcher::spawn(Reader::new(self, follower)));
        self.catch_up().await
    }

    /// Reads the log for the follower, again and again.
    pub async fn poll_changes(self) {
        let mut was_up = true;
        loop {
            sleep(POLL_INTERVAL).await;
            let is_up = self.catch_up().await.is_ok();
            match (was_up, is_up) {
                (true, false) => tracing::warn!("the database is not answering; cached links keep redirecting"),
                (false, true) => tracing::info!("the database is back"),
                _ => {}
            }
            was_up = is_up;
        }
    }

    /// Returns once this node has applied everything that was committed before the call.
    pub async fn catch_up(&self) -> Result<()> {
        match self.following.reads.get() {
            Some(reads) => reads.ask(()).await,
            None => Ok(()),
        }
    }

    /// Returns after the follower has had to forget everything. For one caller.
    pub async fn started_over(&self) {
        self.following.started_over.notified().await;
    }

    /// How long ago this node last knew all that had changed.
    pub fn change_log_lag(&self) -> Duration {
        self.following.progress.lock().map_or_default(|progress| progress.at.elapsed())
    }

    pub async fn prune_changes(&self) -> Result<()> {
        let query = sqlx::query!(
            "WITH pruned AS (DELETE FROM changes WHERE written_at < now() - make_interval(secs => $1) RETURNING xid)
             UPDATE change_log SET newest_pruned = greatest(newest_pruned, (SELECT max(xid) FROM pruned))
             WHERE EXISTS (TABLE pruned)",
            KEPT_FOR.as_secs_f64(),
        );
        query.execute(&self.pool).await?;
        Ok(())
    }
}
