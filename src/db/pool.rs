//! Pools that never hand out, or wait for ever on, a connection that has gone dead.

use std::{sync::Arc, time::Duration};

use sqlx::{
    AssertSqlSafe, Connection, Executor, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use tokio::time::timeout;

use super::{
    PATIENCE,
    pulse::{Pulse, SILENCE},
};
use crate::background;

/// The server then takes half a minute, not two hours, to release the locks of a node that lost power.
const KEEP_ALIVE: &str = "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = '120s'";

/// How a pool's connections are set up.
#[derive(Clone, Default)]
pub(super) struct Session {
    /// `SET` statements.
    pub settings: String,
    /// Its PostgreSQL process gives way to redirects. That needs a database on this machine.
    pub gives_way: bool,
}

pub(super) fn lazy(options: PgConnectOptions, pulse: Arc<Pulse>, size: u32, session: Session) -> PgPool {
    PgPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(PATIENCE)
        .after_connect(move |connection, _| {
            let Session { settings, gives_way } = session.clone();
            Box::pin(async move {
                connection.execute(AssertSqlSafe(format!("{KEEP_ALIVE}; {settings}"))).await?;
                if gives_way {
                    let process = sqlx::query_scalar!(r#"SELECT pg_backend_pid() AS "id!""#);
                    background::demote_process(process.fetch_one(connection).await?.cast_unsigned());
                }
                Ok(())
            })
        })
        // An error from either of these closes the socket without waiting for the other end.
        .test_before_acquire(false)
        .before_acquire(move |connection, about| {
            let is_trusted = pulse.trusts_connection_aged(about.age);
            Box::pin(async move {
                if is_trusted { within(SILENCE, connection.ping()).await } else { Err(sqlx::Error::PoolClosed) }
            })
        })
        // It waits only for a query that was given up. sqlx's own ping comes next, and has no deadline.
        .after_release(|connection, _| Box::pin(within(PATIENCE, connection.flush())))
        .connect_lazy_with(options)
}

async fn within(patience: Duration, answer: impl Future<Output = sqlx::Result<()>>) -> sqlx::Result<bool> {
    timeout(patience, answer).await.map_err(|_| sqlx::Error::PoolTimedOut)?.map(|()| true)
}
