//! The command line.

mod blocklist;
mod database;
mod keys;
mod sample;
mod transfer;
mod users;

use std::{io::IsTerminal, process::ExitCode, sync::Arc};

use clap::{CommandFactory, Parser, Subcommand, error::ContextKind};
use tracing_subscriber::EnvFilter;

use crate::{
    accounts::Domains,
    config::Config,
    db::{Database, managed},
    links::Catalog,
    server,
};

#[derive(Parser)]
#[command(version, about, after_help = "Countries come from IPFire Location, under CC BY-SA 4.0.")]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    config: Config,
}

#[derive(Subcommand)]
enum Command {
    /// Serve redirects, the dashboard and the API (the default)
    Serve,
    /// Add, list and remove users
    #[command(subcommand)]
    User(users::Command),
    /// Add, list and remove API keys
    #[command(subcommand)]
    Key(keys::Command),
    /// Block hosts, and load lists of them
    #[command(subcommand)]
    Blocklist(blocklist::Command),
    #[command(flatten)]
    Database(database::Command),
    /// Import links, or a YOURLS click log, from a file
    Import(transfer::Import),
    /// Write all of a user's links to standard output
    Export(transfer::Export),
    /// Fill an empty instance with generated links and clicks, to look at
    Sample(sample::Command),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    #[command(name = managed::KEEPER_COMMAND, hide = true)]
    KeepDatabase,
}

pub fn main() -> ExitCode {
    let Arguments { command, config } = Arguments::try_parse().unwrap_or_else(|error| refuse(&error));
    let filter = EnvFilter::try_from_default_env()
        .unwrap_or_else(|_| "warn,waypost=info,sqlx=error,tower_sessions_core=error".into());
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    // Reporting a failed write would panic, and a log on a full disk must not end the task that wrote to it.
    let logs = logs.log_internal_errors(false);
    if std::io::stderr().is_terminal() {
        logs.init()
    } else {
        logs.json().flatten_event(true).init();
        std::panic::set_hook(Box::new(|cause| tracing::error!(%cause, "panic")));
    }

    match run(command.unwrap_or(Command::Serve), config) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // Deeper causes repeat the first one.
            let reasons: Vec<String> = error.chain().take(2).map(ToString::to_string).collect();
            eprintln!("waypost: {}", reasons.join(": "));
            ExitCode::FAILURE
        }
    }
}

/// clap names only the flag, although the value may have come from its variable.
fn refuse(error: &clap::Error) -> ! {
    let (command, flag) =
        (Arguments::command(), error.get(ContextKind::InvalidArg).map_or_default(ToString::to_string));
    let setting = command
        .get_arguments()
        .find(|argument| argument.get_long().is_some_and(|long| flag.starts_with(&format!("--{long} "))));
    let (Some(variable), Some(reason)) = (setting.and_then(clap::Arg::get_env), std::error::Error::source(error))
    else {
        error.exit()
    };
    eprintln!("waypost: Correct {} ({flag}): {reason}.", variable.display());
    std::process::exit(2)
}

fn run(command: Command, config: Config) -> anyhow::Result<()> {
    match command {
        Command::Serve => block_on(server::serve(config)),
        Command::User(command) => block_on(command.run(&config)),
        Command::Key(command) => block_on(command.run(&config)),
        Command::Blocklist(command) => block_on(command.run(&config)),
        Command::Database(command) => block_on(command.run(&config)),
        Command::Import(command) => block_on(command.run(&config)),
        Command::Export(command) => block_on(command.run(&config)),
        Command::Sample(command) => block_on(command.run(&config)),
        Command::Completions { shell } => {
            // Written straight to a closed pipe, it would panic.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "waypost", &mut script);
            Ok(std::io::Write::write_all(&mut std::io::stdout(), &script)?)
        }
        Command::KeepDatabase => managed::keep(&config.data_dir),
    }
}

fn block_on(work: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    // With one core, handing tasks between threads would only cost time.
    let mut runtime = match std::thread::available_parallelism().map_or(1, usize::from) {
        1 => tokio::runtime::Builder::new_current_thread(),
        _ => tokio::runtime::Builder::new_multi_thread(),
    };
    runtime.enable_all().build()?.block_on(work)
}

/// What the use cases of links need, outside a server.
async fn catalog(database: &Database, config: &Config) -> anyhow::Result<Catalog> {
    let (db, domains) = (database.open().await?, Domains::new(config.public_url_for(config.listen)?));
    domains.reload(&db).await?;
    let catalog = Catalog::new(db, Arc::new(domains), config);
    catalog.destinations.blocklist.reload(&catalog.db).await?;
    Ok(catalog)
}
