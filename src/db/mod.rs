//! The connection to PostgreSQL: pool, migrations, deadlines and the change log.

mod batcher;
mod changes;
mod connection;
mod database;
mod ids;
mod lock;
pub mod managed;

use std::{
    fs::File,
    os::unix::fs::OpenOptionsExt,
    path::Path,
    sync::{Arc, OnceLock},
    time::Duration,
};

use anyhow::{Context, bail};
use sqlx::{
    Connection, PgConnection, PgPool,
    migrate::MigrateError,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use tokio::time::timeout;

pub use self::{
    batcher::{Batch, Batcher},
    changes::{Change, Follower, Transaction},
    connection::OwnConnection,
    database::Database,
    ids::{DomainId, KeyId, LinkId, SignInId, UserId, WorkspaceId},
    lock::Lock,
};

/// How long a connection may stay silent before it is given up. sqlx itself would wait for ever.
const PATIENCE: Duration = Duration::from_secs(10);

/// Cheap to clone.
#[derive(Clone)]
pub struct Db {
    pool: PgPool,
    following: Arc<OnceLock<changes::Following>>,
}

impl Db {
    /// Connects, and brings the schema up to date.
    pub async fn open(options: PgConnectOptions) -> anyhow::Result<Self> {
        let advice = "Check that DATABASE_URL names a running PostgreSQL, since connecting failed";
        let mut connection =
            timeout(PATIENCE, PgConnection::connect_with(&options)).await.context(advice)?.context(advice)?;
        match sqlx::migrate!().run(&mut connection).await {
            Err(MigrateError::VersionMissing(_)) => {
                bail!("Upgrade Waypost: a newer release has migrated this database.")
            }
            result => result.context("Give the database user the right to create tables, since migrating failed")?,
        }
        connection.close().await?;
        Ok(Self::from_pool(pool_options(10).connect_lazy_with(options)))
    }

    pub fn from_pool(pool: PgPool) -> Self {
        Self { pool, following: Arc::default() }
    }

    pub fn pool(&self) -> &PgPool {
        &self.pool
    }

    /// Connections for heavy work, which then cannot starve the rest. Each query has a time limit, unless that is zero.
    pub fn separate_pool(&self, size: u32, query_limit: Duration) -> PgPool {
        pool_options(size)
            .after_connect(move |connection, _| {
                let limit = query_limit.as_millis().to_string();
                let set = sqlx::query("SELECT set_config('statement_timeout', $1, false)").bind(limit);
                Box::pin(async move { set.execute(connection).await.map(drop) })
            })
            .connect_lazy_with(self.connect_options())
    }

    pub fn connect_options(&self) -> PgConnectOptions {
        PgConnectOptions::clone(&self.pool.connect_options())
    }
}

/// Opens a lock or a log for appending. Nobody else may open it, since even a reader could hold its lock.
pub fn private_file(path: &Path) -> std::io::Result<File> {
    File::options().create(true).append(true).mode(0o600).open(path)
}

/// One value of each item, as an array to `unnest`.
pub fn column<'a, T, V>(items: &'a [T], value: impl FnMut(&'a T) -> V) -> Vec<V> {
    items.iter().map(value).collect()
}

/// Text that `LIKE` matches as it stands.
pub fn like_literal(text: &str) -> String {
    text.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_")
}

fn pool_options(size: u32) -> PgPoolOptions {
    PgPoolOptions::new().max_connections(size).acquire_timeout(PATIENCE).after_release(|connection, _| {
        // An error here closes the socket, so that a hung connection does not keep its place in the pool.
        Box::pin(async move {
            timeout(PATIENCE, connection.ping()).await.map_err(|_| sqlx::Error::PoolTimedOut)??;
            Ok(true)
        })
    })
}
