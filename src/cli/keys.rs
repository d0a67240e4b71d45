//! `waypost key`.

use chrono::{DateTime, Utc};
use clap::Subcommand;

use crate::{
    accounts::{
        Email,
        keys::{self, NewKey},
        users,
    },
    config::Config,
    db::{Database, KeyId},
};

#[derive(Subcommand)]
pub enum Command {
    /// Create a key and print it. It cannot be shown again
    Add {
        email: Email,
        #[arg(long, default_value = "Command line")]
        name: String,
        /// It can read, but change nothing
        #[arg(long)]
        read_only: bool,
        /// When it stops working, such as 2030-01-31T00:00:00Z
        #[arg(long, value_name = "TIME")]
        expires_at: Option<DateTime<Utc>>,
    },
    /// List a user's keys: id, beginning, scope, last use and name
    List { email: Email },
    /// Revoke a key by its id
    Remove { email: Email, id: i64 },
}

impl Command {
    pub async fn run(self, config: &Config) -> anyhow::Result<()> {
        let database = Database::start(config, false).await?;
        let db = database.open().await?;
        let (Self::Add { email, .. } | Self::List { email } | Self::Remove { email, .. }) = &self;
        let actor = users::actor(&db, users::find(&db, email).await?.id).await?;
        match self {
            Self::Add { name, read_only, expires_at, .. } => {
                println!("{}", keys::create(&db, &actor, NewKey { name, read_only, expires_at }).await?.1);
            }
            Self::List { .. } => {
                for key in keys::list(&db, &actor).await? {
                    let scope = if key.read_only { "read-only" } else { "read-write" };
                    let used = key.last_used_at.map_or("never".into(), |time| time.format("%F %R").to_string());
                    println!("{}\t{}…\t{scope}\t{used}\t{}", key.id, key.prefix, key.name);
                }
            }
            Self::Remove { id, .. } => {
                keys::revoke(&db, &actor, KeyId(id)).await?;
                eprintln!("Revoked key {id}.");
            }
        }
        Ok(())
    }
}
