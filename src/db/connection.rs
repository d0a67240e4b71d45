//! A connection that one task keeps, which spares it the pool's two pings for each query.

use futures_util::future::BoxFuture;
use sqlx::{Connection, Executor, PgConnection, postgres::PgConnectOptions};
use tokio::time::timeout;

use super::{Db, PATIENCE};
use crate::error::{Error, Result};

pub struct OwnConnection {
    options: PgConnectOptions,
    open: Option<PgConnection>,
}

impl OwnConnection {
    pub fn new(db: &Db) -> Self {
        Self { options: db.connect_options(), open: None }
    }

    /// Runs a read by index, and repeats it on a new connection if the database closed the old one.
    pub async fn read<T, F>(&mut self, query: F) -> Result<T>
    where
        F: for<'c> Fn(&'c mut PgConnection) -> BoxFuture<'c, sqlx::Result<T>>,
    {
        let attempts = async {
            if let Some(mut connection) = self.open.take()
                && let Ok(rows) = query(&mut connection).await
            {
                self.open = Some(connection);
                return Ok(rows);
            }
            let mut connection = PgConnection::connect_with(&self.options).await?;
            // One plan for good. Planning would cost more than the read, and tables that were empty at first grow.
            connection
                .execute("SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off")
                .await?;
            let rows = query(&mut connection).await?;
            self.open = Some(connection);
            Ok(rows)
        };
        timeout(PATIENCE, attempts).await.map_err(|_| Error::unavailable())?
    }
}
