//! Commands on the database as a whole.

use std::path::PathBuf;

use clap::Subcommand;

use crate::{
    clicks::distribute,
    config::Config,
    db::{Database, backup},
};

#[derive(Subcommand)]
pub enum Command {
    /// Write the whole database to a file, also while it is being served
    Backup { file: PathBuf },
    /// Fill an instance that has no users yet from a backup
    Restore { file: PathBuf },
    /// Spread click rows over the workers of a Citus cluster, by link
    Distribute {
        /// The most workers that can ever share them
        #[arg(long, default_value_t = 32, value_parser = clap::value_parser!(i32).range(1..=1024))]
        shards: i32,
    },
}

impl Command {
    pub async fn run(self, config: &Config) -> anyhow::Result<()> {
        match self {
            Self::Backup { file } => {
                backup::save(&Database::start(config, false).await?, &file).await?;
                println!("Wrote {} ({})", file.display(), bytesize::ByteSize(file.metadata()?.len()));
            }
            Self::Restore { file } => {
                backup::check_archive(&file)?;
                backup::restore(&Database::start(config, true).await?, &file).await?;
                println!("Restored {}", file.display());
            }
            Self::Distribute { shards } => {
                let database = Database::start(config, false).await?;
                let workers = distribute::over_workers(&database.open().await?, shards).await?;
                println!("Click rows are spread over {workers} workers.");
            }
        }
        Ok(())
    }
}
