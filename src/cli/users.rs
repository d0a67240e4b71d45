//! `waypost user`.

use std::io::{BufRead, IsTerminal, Read, stdin};

use anyhow::{bail, ensure};
use clap::{Args, Subcommand};

use crate::{
    accounts::{Email, sign_in, users},
    config::Config,
    db::Database,
    moderation,
};

/// More than the longest password, so that a line which is cut here is refused.
const MOST_LINE_BYTES: u64 = 4096;

#[derive(Subcommand)]
pub enum Command {
    /// Add a user with a personal workspace
    Add {
        email: Email,
        /// Let them administer this server
        #[arg(long)]
        admin: bool,
        #[command(flatten)]
        password: Password,
    },
    /// List every user
    List,
    /// Set a new password, and end the user's sessions
    ResetPassword {
        email: Email,
        #[command(flatten)]
        password: Password,
    },
    /// Turn off two-step sign-in for a user who has lost their codes
    ResetTwoStep { email: Email },
    /// Erase a user, and the workspaces that nobody else is in. Their codes stay reserved, and answer 410
    Remove {
        email: Email,
        /// Do not ask first
        #[arg(long)]
        yes: bool,
    },
}

#[derive(Args)]
pub struct Password {
    /// Read the password from standard input instead of asking
    #[arg(long)]
    password_stdin: bool,
}

impl Password {
    pub fn read(&self) -> anyhow::Result<String> {
        if self.password_stdin {
            return Ok(stdin().lock().take(MOST_LINE_BYTES).lines().next().transpose()?.unwrap_or_default());
        }
        ensure!(stdin().is_terminal(), "There is no terminal to ask for a password. Pass it with --password-stdin.");
        let password = rpassword::prompt_password("Password: ")?;
        ensure!(password == rpassword::prompt_password("Again: ")?, "The two passwords differ.");
        Ok(password)
    }
}

impl Command {
    pub async fn run(self, config: &Config) -> anyhow::Result<()> {
        let database = Database::start(config, matches!(self, Self::Add { .. })).await?;
        let db = database.open().await?;
        match self {
            Self::Add { email, admin, password } => {
                users::add(&db, &email, &password.read()?, admin).await?;
                eprintln!("Added {email}.");
            }
            Self::List => {
                for user in users::list(&db).await? {
                    println!(
                        "{}\t{}\t{}",
                        user.email,
                        if user.is_admin { "admin" } else { "user" },
                        user.created_at.date_naive()
                    );
                }
            }
            Self::ResetPassword { email, password } => {
                let user = users::find(&db, &email).await?;
                sign_in::profile::reset_password(&db, user.id, &password.read()?).await?;
                eprintln!("{email} has a new password.");
            }
            Self::ResetTwoStep { email } => {
                sign_in::second_factor::reset(&db, &users::find(&db, &email).await?).await?;
                eprintln!("{email} signs in without a code now.");
            }
            Self::Remove { email, yes } => {
                let user = users::find(&db, &email).await?;
                if !yes && !agrees(&format!("Erase {email} with their links and clicks?"))? {
                    bail!("Nothing was erased. Pass --yes to erase {email} with their links and clicks.");
                }
                moderation::remove_account(&db, user.id).await?;
                eprintln!("Removed {email}.");
            }
        }
        Ok(())
    }
}

fn agrees(question: &str) -> anyhow::Result<bool> {
    if !stdin().is_terminal() {
        return Ok(false);
    }
    eprint!("{question} [y/N] ");
    Ok(stdin().lines().next().transpose()?.is_some_and(|answer| matches!(answer.trim(), "y" | "Y" | "yes")))
}
