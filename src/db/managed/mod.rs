//! The private PostgreSQL that Waypost runs when no `DATABASE_URL` is set.
//!
//! Whoever uses it holds a shared lock. A keeper process runs it for as long as anyone does, so it
//! is never stopped under a user, and is stopped even when the last one was killed.

mod cluster;
mod keeper;

use std::{
    fs::File,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{bail, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::{Connection, PgConnection, postgres::PgConnectOptions};
use tokio::time::sleep;

use self::cluster::Cluster;
pub use self::{
    cluster::{program, program_for},
    keeper::{COMMAND as KEEPER_COMMAND, run as keep},
};

const START_LIMIT: Duration = Duration::from_secs(20);

/// Keeps the database running until it is dropped.
pub struct Managed {
    cluster: Cluster,
    users: File,
}

impl Managed {
    pub async fn start(data_dir: &Path, may_create: bool) -> anyhow::Result<Self> {
        ensure!(
            may_create || Cluster::exists_in(data_dir),
            "There is no database in {}. Start the server first, or set WAYPOST_DATA_DIR or DATABASE_URL as it has them.",
            data_dir.display()
        );
        let cluster = Cluster::open(data_dir)?;
        let users = cluster.lock_file("users")?;
        users.lock_shared()?;
        let managed = Self { cluster, users };

        let mut waiting_since = Instant::now();
        loop {
            managed.revive()?;
            match PgConnection::connect_with(&managed.connect_options()).await {
                Ok(connection) => return Ok((connection.close().await, managed).1),
                // Recovery after a crash takes as long as it takes.
                Err(sqlx::Error::Database(error)) if error.code().as_deref() == Some("57P03") => {
                    waiting_since = Instant::now()
                }
                Err(_) if waiting_since.elapsed() < START_LIMIT => {}
                Err(_) => bail!("PostgreSQL did not start. Fix what {} reports.", managed.cluster.log().display()),
            }
            sleep(Duration::from_millis(25)).await;
        }
    }

    pub fn connect_options(&self) -> PgConnectOptions {
        let options = PgConnectOptions::new_without_pgpass().socket(&self.cluster.socket_dir).port(cluster::PORT);
        options.username(cluster::ROLE).database("postgres").ssl_mode(sqlx::postgres::PgSslMode::Disable)
    }

    pub fn url(&self) -> String {
        let host = percent_encode(self.cluster.socket_dir.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        format!("postgres:///postgres?user={}&host={host}&port={}", cluster::ROLE, cluster::PORT)
    }

    /// Starts a keeper if there is none.
    pub fn revive(&self) -> anyhow::Result<()> {
        keeper::ensure(&self.cluster)
    }
}

impl Drop for Managed {
    /// The last user waits for the database to stop, so that its files can be moved once Waypost has exited.
    fn drop(&mut self) {
        _ = self.users.unlock();
        keeper::wait_unless_in_use(&self.cluster);
    }
}
