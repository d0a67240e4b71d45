//! Pools that never hand out, or wait for ever on, a connection that has gone dead.

use std::{sync::Arc, time::Duration};

use sqlx::{
    Connection, PgConnection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use tokio::time::timeout;

use super::{
    PATIENCE,
    pulse::{Pulse, SILENCE},
};

/// The server then takes half a minute, not two hours, to release the locks of a node that lost power.
const SESSION: &str = "SELECT set_config('tcp_keepalives_idle', '15', false),
    set_config('tcp_keepalives_interval', '5', false), set_config('tcp_keepalives_count', '3', false),
    set_config('tcp_user_timeout', '120s', false),
    set_config('statement_timeout', coalesce($1, current_setting('statement_timeout')), false)";

pub(super) fn lazy(options: PgConnectOptions, pulse: Arc<Pulse>, size: u32, query_limit: Option<Duration>) -> PgPool {
    PgPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(PATIENCE)
        .after_connect(move |connection, _| {
            let set = sqlx::query(SESSION).bind(query_limit.map(|limit| limit.as_millis().to_string()));
            Box::pin(async move { set.execute(connection).await.map(drop) })
        })
        // An error from either of these closes the socket without waiting for the other end.
        .test_before_acquire(false)
        .before_acquire(move |connection, about| {
            let is_trusted = pulse.trusts_connection_aged(about.age);
            Box::pin(
                async move { if is_trusted { ping(connection, SILENCE).await } else { Err(sqlx::Error::PoolClosed) } },
            )
        })
        .after_release(|connection, _| Box::pin(ping(connection, PATIENCE)))
        .connect_lazy_with(options)
}

async fn ping(connection: &mut PgConnection, patience: Duration) -> sqlx::Result<bool> {
    timeout(patience, connection.ping()).await.map_err(|_| sqlx::Error::PoolTimedOut)?.map(|()| true)
}
