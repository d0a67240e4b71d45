//! A connection that one task keeps, which spares it the pool's two pings for each query.

use std::{sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use sqlx::{Connection, Executor, PgConnection, postgres::PgConnectOptions};
use tokio::time::{Instant, timeout};

use super::{Db, pulse::Pulse};
use crate::error::{Error, Result};

/// Also how long it takes to give up on a primary that hangs, and look for its successor.
const READ_PATIENCE: Duration = Duration::from_secs(5);

pub struct OwnConnection {
    options: PgConnectOptions,
    pulse: Arc<Pulse>,
    open: Option<(PgConnection, Instant)>,
}

impl OwnConnection {
    pub fn new(db: &Db) -> Self {
        Self { options: db.connect_options(), pulse: db.pulse.clone(), open: None }
    }

    /// For the poll that feeds the pulse, and so cannot wait for it.
    pub(super) fn for_polling(db: &Db) -> Self {
        Self { pulse: Arc::default(), ..Self::new(db) }
    }

    /// Runs a read by index, and repeats it on a new connection if the database closed the old one.
    pub async fn read<T, F>(&mut self, query: F) -> Result<T>
    where
        F: for<'c> Fn(&'c mut PgConnection) -> BoxFuture<'c, sqlx::Result<T>>,
    {
        let attempts = async {
            if let Some((mut connection, opened_at)) = self.open.take()
                && self.pulse.trusts_connection_aged(opened_at.elapsed())
                && let Ok(rows) = query(&mut connection).await
            {
                self.open = Some((connection, opened_at));
                return Ok(rows);
            }
            let mut connection = PgConnection::connect_with(&self.options).await?;
            // One plan for good. Planning would cost more than the read, and tables that were empty at first grow.
            connection
                .execute(
                    "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET enable_hashjoin = off;
                     SET enable_mergejoin = off; SET jit = off",
                )
                .await?;
            let rows = query(&mut connection).await?;
            self.open = Some((connection, Instant::now()));
            Ok(rows)
        };
        self.pulse.unless_down(timeout(READ_PATIENCE, attempts)).await?.map_err(|_| Error::unavailable())?
    }
}
