//! The database that the settings select: an external one, or the private one.

use std::time::Duration;

use anyhow::Context;
use sqlx::{Connection, postgres::PgConnectOptions};

use super::{Db, connect, managed::Managed};
use crate::config::Config;

/// A private database runs for as long as this is kept.
pub struct Database {
    pub options: PgConnectOptions,
    /// The same, for PostgreSQL's own programs.
    pub(super) url: String,
    pub managed: Option<Managed>,
}

impl Database {
    pub async fn start(config: &Config, may_create: bool) -> anyhow::Result<Self> {
        let Some(url) = config.database_url.as_deref().filter(|url| !url.is_empty()) else {
            let managed = Managed::start(&config.data_dir, may_create).await?;
            return Ok(Self { options: managed.connect_options(), url: managed.url(), managed: Some(managed) });
        };
        Ok(Self { options: parse_url(url, "DATABASE_URL")?, url: url.into(), managed: None })
    }

    pub async fn open(&self) -> anyhow::Result<Db> {
        Ok(Db { is_private: self.managed.is_some(), ..Db::open(self.options.clone()).await? })
    }

    /// Returns once the database gives an answer that waiting would not change, such as a refused password.
    pub async fn wait_out_outage(&self) {
        for attempt in 0_u64.. {
            let cause = match connect(&self.options).await {
                Ok(connection) => return drop(connection.close().await),
                Err(cause) => cause,
            };
            let refusal = cause.downcast_ref().and_then(sqlx::Error::as_database_error).and_then(|error| error.code());
            if refusal.is_some_and(|state| !crate::error::is_outage(&state)) {
                return;
            }
            if attempt % 120 == 0 {
                tracing::warn!(cause = %cause.root_cause(), "waiting for the database");
            }
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }
}

pub fn parse_url(url: &str, setting: &str) -> anyhow::Result<PgConnectOptions> {
    let options = url.parse::<PgConnectOptions>().ok().filter(|_| url.starts_with("postgres"));
    let options = options.with_context(|| format!("Write {setting} like postgres://user:password@host/database."))?;
    // PgBouncer refuses this parameter, and PostgreSQL has not needed it since version 12.
    Ok(options.extra_float_digits(None))
}
