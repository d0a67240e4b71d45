//! The connection to PostgreSQL: pool, migrations, deadlines and the change log.

pub mod backup;
mod batcher;
mod change;
mod change_reader;
mod changes;
mod connection;
mod database;
mod ids;
mod lock;
pub mod managed;
mod pool;
mod pulse;
mod replica;

use std::{fs::File, os::unix::fs::OpenOptionsExt, path::Path, sync::Arc, time::Duration};

use anyhow::{Context, bail};
use sqlx::{
    Connection, PgConnection, PgPool,
    migrate::{MigrateError, Migrator},
    postgres::PgConnectOptions,
};
use tokio::time::timeout;

use self::pool::Session;
pub use self::{
    batcher::{Batch, Batcher},
    change::{Change, Follower},
    changes::Transaction,
    connection::OwnConnection,
    database::{Database, parse_url},
    ids::{DomainId, KeyId, LinkId, SignInId, UserId, WorkspaceId},
    lock::Lock,
    replica::{ReadPool, Replica},
};

/// How long a connection may stay silent before it is given up. sqlx itself would wait for ever.
const PATIENCE: Duration = Duration::from_secs(10);

static MIGRATOR: Migrator = sqlx::migrate!();

/// Cheap to clone.
#[derive(Clone)]
pub struct Db {
    pool: PgPool,
    pulse: Arc<pulse::Pulse>,
    following: Arc<changes::Following>,
    replica: Option<Arc<Replica>>,
    /// Waypost runs it, on this machine.
    is_private: bool,
}

impl Db {
    /// Connects, and brings the schema up to date.
    pub async fn open(options: PgConnectOptions) -> anyhow::Result<Self> {
        let mut connection = connect(&options).await?;
        match MIGRATOR.run(&mut connection).await {
            Err(MigrateError::VersionMissing(_)) => {
                bail!("Upgrade Waypost: a newer release has migrated this database.")
            }
            result => result.context("Give the database user the right to create tables, since migrating failed")?,
        }
        connection.close().await?;
        Ok(Self::lazy(options))
    }

    fn lazy(options: PgConnectOptions) -> Self {
        let pulse = Arc::<pulse::Pulse>::default();
        Self { pulse: pulse.clone(), ..Self::from_pool(pool::lazy(options, pulse, 10, Session::default())) }
    }

    pub fn from_pool(pool: PgPool) -> Self {
        Self { pool, pulse: Arc::default(), following: Arc::default(), replica: None, is_private: false }
    }

    pub fn pool(&self) -> &PgPool {
        &self.pool
    }

    /// Connections for heavy work, which then cannot starve the rest. Their queries have no time limit.
    pub fn separate_pool(&self, size: u32) -> PgPool {
        self.separate_pool_with(size, "SET statement_timeout = 0".into())
    }

    fn separate_pool_with(&self, size: u32, settings: String) -> PgPool {
        pool::lazy(self.connect_options(), self.pulse.clone(), size, Session { settings, gives_way: self.is_private })
    }

    /// The same database through a [separate pool](Self::separate_pool).
    pub fn in_background(&self, connections: u32) -> Self {
        Self { pool: self.separate_pool(connections), ..self.clone() }
    }

    pub fn on_one_connection(self) -> Self {
        Self { pool: pool::lazy(self.connect_options(), self.pulse.clone(), 1, Session::default()), ..self }
    }

    /// Lets `work` take as long as it needs, but gives up soon after the database falls silent.
    pub fn unless_down<T>(&self, work: impl Future<Output = T>) -> impl Future<Output = crate::error::Result<T>> {
        self.pulse.unless_down(work)
    }

    pub fn is_down(&self) -> bool {
        self.pulse.is_down()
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

async fn connect(options: &PgConnectOptions) -> anyhow::Result<PgConnection> {
    let advice = "Check that DATABASE_URL names a running PostgreSQL, since connecting failed";
    timeout(PATIENCE, PgConnection::connect_with(options)).await.context(advice)?.context(advice)
}
