//! The database that the settings select: an external one, or the private one.

use anyhow::Context;
use sqlx::postgres::PgConnectOptions;

use super::{Db, managed::Managed};
use crate::config::Config;

/// A private database runs for as long as this is kept.
pub struct Database {
    pub options: PgConnectOptions,
    pub managed: Option<Managed>,
}

impl Database {
    pub async fn start(config: &Config, may_create: bool) -> anyhow::Result<Self> {
        let Some(url) = config.database_url.as_deref().filter(|url| !url.is_empty()) else {
            let managed = Managed::start(&config.data_dir, may_create).await?;
            return Ok(Self { options: managed.connect_options(), managed: Some(managed) });
        };
        let options = url.parse().ok().filter(|_| url.starts_with("postgres"));
        let options = options.context("Write DATABASE_URL like postgres://user:password@host/database.")?;
        Ok(Self { options, managed: None })
    }

    pub async fn open(&self) -> anyhow::Result<Db> {
        Db::open(self.options.clone()).await
    }
}
