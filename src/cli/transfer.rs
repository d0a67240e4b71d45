//! `waypost import` and `waypost export`.

use std::{
    fs::File,
    io::{ErrorKind, Write},
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Context, ensure};
use chrono_tz::Tz;
use clap::Args;
use futures_util::TryStreamExt;
use indicatif::{ProgressBar, ProgressStyle};

use crate::{
    accounts::{Actor, Email, teams::workspaces, users},
    config::Config,
    db::Database,
    error::Result,
    links::Catalog,
    transfer::{
        DateOrder, Field, Observer, Options, Plan, Refusal, Report, Source,
        export::{self, Format},
    },
};

#[derive(Args)]
pub struct Owner {
    /// Whose links they are
    #[arg(long, value_name = "EMAIL")]
    user: Email,
    /// The name of one of the user's workspaces [default: their personal one]
    #[arg(long, value_name = "NAME")]
    workspace: Option<String>,
}

impl Owner {
    async fn actor(&self, catalog: &Catalog) -> anyhow::Result<Actor> {
        let actor = users::actor(&catalog.db, users::find(&catalog.db, &self.user).await?.id).await?;
        let Some(name) = &self.workspace else { return Ok(actor) };
        let mut named = workspaces::of_user(&catalog.db, actor.user).await?;
        named.retain(|workspace| workspace.name == *name);
        ensure!(named.len() == 1, "{} has {} workspaces named “{name}”.", self.user, named.len());
        Ok(Actor { workspace: named[0].id, role: named[0].role, ..actor })
    }
}

#[derive(Args)]
pub struct Import {
    /// CSV, JSON or an Excel workbook, of up to 2 GB
    file: PathBuf,
    #[command(flatten)]
    owner: Owner,
    /// Report what would happen, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// What a column means, such as "Web page=url" or 3=title. With nothing after the =, it is left out
    #[arg(long = "column", value_name = "NAME=FIELD", value_parser = column)]
    columns: Vec<(String, Option<Field>)>,
    /// For links whose own domain the workspace does not have [default: the default domain]
    #[arg(long, value_name = "HOST")]
    domain: Option<String>,
    /// For times that name no zone, such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<Tz>,
    /// How to read 03/04/2025 [default: as the file's other dates prove]
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
}

fn column(text: &str) -> Result<(String, Option<Field>), String> {
    let (name, field) = text.rsplit_once('=').ok_or("write a column's name, = and a field, such as Page=url")?;
    Ok((name.to_owned(), (!field.is_empty()).then(|| field.parse()).transpose()?))
}

impl Import {
    pub async fn run(self, config: &Config) -> anyhow::Result<()> {
        let source =
            Source::new(File::open(&self.file).with_context(|| format!("Cannot open {}", self.file.display()))?)?;
        let database = Database::start(config, false).await?;
        let catalog = Arc::new(super::catalog(&database, config).await?);
        // Whoever can run this command runs the instance.
        let actor = Actor { is_admin: true, ..self.owner.actor(&catalog).await? };
        let Self { columns, domain, time_zone: zone, date_order, dry_run, .. } = self;
        let plan = Plan::new(catalog, actor, source, &Options { columns, domain, zone, date_order, dry_run }).await?;
        plan.check().map_err(|fault| match fault.field.as_deref() {
            Some("columns") => anyhow::anyhow!("{fault} Use --column NAME=FIELD."),
            _ => fault.into(),
        })?;

        let mut output = std::io::stdout();
        for (name, field, _) in plan.columns() {
            writeln!(output, "  {} → {}", name.escape_debug(), field.map_or("(left out)", Field::name))?;
        }
        let style = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} rows, {eta} left")?;
        let mut progress = ProgressBar::new(plan.outlook().rows).with_style(style);
        let outcome = plan.run(&mut progress).await;
        progress.finish_and_clear();
        let report = outcome.context("The import stopped. Run it again to add the rest")?;
        for sentence in report.notes.sentences().chain([report.summary()]) {
            writeln!(output, "{sentence}")?;
        }
        ensure!(report.refused == 0, "Some rows were refused. Correct them, and import the file again.");
        Ok(())
    }
}

impl Observer for ProgressBar {
    async fn advance(&mut self, report: &Report, refusals: &[Refusal]) -> Result<()> {
        let lines = refusals.iter().map(|Refusal { line, reason }| format!("{} {line}: {reason}\n", report.unit));
        self.suspend(|| eprint!("{}", lines.collect::<String>()));
        // Without a terminal there is no bar, so a log gets a line now and then.
        if self.is_hidden() && report.done / 100_000 > self.position() / 100_000 {
            eprintln!("{} of {} rows", report.done, report.rows);
        }
        self.set_position(report.done);
        Ok(())
    }
}

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    owner: Owner,
    /// CSV is for spreadsheets. JSON holds everything about each link
    #[arg(long, default_value = "csv")]
    format: Format,
}

impl Export {
    pub async fn run(self, config: &Config) -> anyhow::Result<()> {
        let database = Database::start(config, false).await?;
        let catalog = Arc::new(super::catalog(&database, config).await?);
        let actor = self.owner.actor(&catalog).await?;
        let mut pieces = std::pin::pin!(export::links(catalog, actor, self.format)?);
        while let Some(piece) = pieces.try_next().await? {
            match std::io::stdout().write_all(&piece) {
                // The reader has had enough, as `head` does.
                Err(closed) if closed.kind() == ErrorKind::BrokenPipe => break,
                written => written.context("The export could not be written")?,
            }
        }
        Ok(())
    }
}
