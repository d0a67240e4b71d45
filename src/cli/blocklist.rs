//! `waypost blocklist`.

use std::{fs::File, io::Read, path::PathBuf};

use anyhow::Context;
use clap::Subcommand;

use crate::{
    config::Config,
    db::Database,
    links::blocklist::{self, Editor, MOST_FILE_BYTES},
};

#[derive(Subcommand)]
pub enum Command {
    /// Block a host and its subdomains
    Add { host: String },
    /// Unblock a host that was added by itself
    Remove { host: String },
    /// Make the list NAME hold the hosts in FILE: a hosts file, or one host or URL on each line
    Load { name: String, file: PathBuf },
    /// Remove the list NAME
    Unload { name: String },
}

impl Command {
    pub async fn run(self, config: &Config) -> anyhow::Result<()> {
        let database = Database::start(config, false).await?;
        let (db, editor) = (database.open().await?, Editor::CommandLine);
        match self {
            Self::Add { host } => eprintln!("Blocked {}.", blocklist::add(&db, editor, &host).await?),
            Self::Remove { host } => {
                blocklist::remove(&db, editor, &host, "").await?;
                eprintln!("Removed {host} from the blocklist.");
            }
            Self::Load { name, file } => {
                let mut content = Vec::new();
                File::open(&file)
                    .and_then(|file| file.take(MOST_FILE_BYTES as u64 + 1).read_to_end(&mut content))
                    .with_context(|| format!("{} cannot be read", file.display()))?;
                eprintln!("{}", blocklist::load(&db, editor, &name, content).await?);
            }
            Self::Unload { name } => {
                blocklist::unload(&db, editor, &name).await?;
                eprintln!("Removed the list {name}.");
            }
        }
        Ok(())
    }
}
