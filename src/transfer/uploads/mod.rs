//! Imports from the dashboard, where a file is sent, previewed and then imported in the background.

mod store;

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt, stream};
use tokio::{io::AsyncWriteExt, sync::Semaphore};

use super::{Observer, Options, Plan, Refusal, Report, Source, read};
use crate::{
    accounts::Actor,
    db::Db,
    error::{Error, Kind, Result},
    links::Catalog,
    spreadsheet::Sheet,
};

pub const MOST_BYTES: u64 = 200_000_000;
/// Only the last part of a file is shorter, which tells a whole file from one that was cut off.
const PART_BYTES: usize = 1 << 20;
const HEARTBEAT: Duration = Duration::from_secs(5);
const REFUSALS_AT_ONCE: i64 = 5000;
/// Each is stored with its reason, which can be a hundred times as long as its row.
const MOST_REFUSALS: u64 = 100_000;

/// Each running import has two database connections of its own. Further ones wait.
static TURNS: Semaphore = Semaphore::const_new(3);

pub struct Upload {
    pub id: i64,
    pub name: String,
    /// Those of the latest run.
    pub options: Options,
    pub report: Option<Report>,
    pub state: State,
}

#[derive(Clone, PartialEq)]
pub enum State {
    Waiting,
    Running,
    Finished,
    Failed(String),
}

pub fn check_size(bytes: u64) -> Result<()> {
    read::within(bytes, MOST_BYTES, "A file sent to the dashboard")
}

/// Keeps a file in place of the user's earlier one, and returns its id.
pub async fn receive(db: &Db, actor: &Actor, name: &str, content: impl Stream<Item = Result<Bytes>>) -> Result<i64> {
    actor.must_edit()?;
    let name: String = name.chars().filter(|c| !c.is_control()).take(200).collect();
    let id = store::replace(db.pool(), actor, &name).await?.ok_or_else(busy)?;
    let keep = async {
        let (mut content, mut part, mut number, mut size) = (std::pin::pin!(content), Vec::new(), 0, 0);
        while let Some(bytes) = content.try_next().await? {
            size += bytes.len() as u64;
            check_size(size)?;
            part.extend_from_slice(&bytes);
            if part.len() >= PART_BYTES {
                store::add_part(db.pool(), id, number, &std::mem::take(&mut part)).await?;
                number += 1;
            }
        }
        store::add_part(db.pool(), id, number, &part).await
    };
    if let Err(error) = keep.await {
        store::remove(db.pool(), id).await?;
        return Err(error);
    }
    Ok(id)
}

fn busy() -> Error {
    Error::new(Kind::Conflict, "import_running", "An import of yours is still running. Wait until it has finished.")
}

/// The user's latest upload to this workspace.
pub async fn latest(db: &Db, actor: &Actor) -> Result<Option<Upload>> {
    store::find(db.pool(), actor, None).await
}

pub async fn find(db: &Db, actor: &Actor, id: i64) -> Result<Upload> {
    store::find(db.pool(), actor, Some(id)).await?.ok_or_else(|| Error::not_found("import"))
}

pub async fn discard(db: &Db, upload: &Upload) -> Result<()> {
    if upload.state == State::Running { Err(busy()) } else { store::remove(db.pool(), upload.id).await }
}

pub async fn plan(catalog: &Catalog, actor: &Actor, upload: &Upload, options: &Options) -> Result<Plan> {
    let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(Error::internal)?);
    let (mut number, mut is_whole) = (0, false);
    while let Some(part) = store::part(catalog.db.pool(), upload.id, number).await? {
        file.write_all(&part).await.map_err(Error::internal)?;
        (number, is_whole) = (number + 1, part.len() < PART_BYTES);
    }
    if !is_whole {
        let fault = if number == 0 { "is no longer kept" } else { "has not arrived whole" };
        return Err(super::unreadable(format!("This file {fault}. Send it again.")));
    }
    file.flush().await.map_err(Error::internal)?;
    Plan::new(Arc::new(catalog.in_background()), *actor, Source::new(file.into_std().await)?, options).await
}

/// Begins the import, which goes on whether or not anyone watches.
pub async fn start(db: &Db, upload: &Upload, plan: Plan, options: &Options) -> Result<()> {
    if !store::begin(db.pool(), upload.id, options, &plan.outlook()).await? {
        return Err(busy());
    }
    let (db, id) = (db.clone(), upload.id);
    crate::background::spawn(async move {
        let mut recorder = Recorder { db: &db, id };
        let in_turn = async {
            let _turn = TURNS.acquire().await;
            plan.run(&mut recorder).await
        };
        let outcome = tokio::select! {
            outcome = in_turn => outcome,
            never = show_life(&db, id) => match never {},
        };
        let is_spent = outcome.as_ref().is_ok_and(Report::is_complete);
        // If this fails too, the silence marks the import as interrupted.
        _ = store::end(db.pool(), id, outcome.err().map(|error| error.message), is_spent).await;
    });
    Ok(())
}

async fn show_life(db: &Db, id: i64) -> ! {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        _ = store::touch(db.pool(), id).await;
    }
}

struct Recorder<'a> {
    db: &'a Db,
    id: i64,
}

impl Observer for Recorder<'_> {
    async fn advance(&mut self, report: &Report, refusals: &[Refusal]) -> Result<()> {
        store::advance(self.db.pool(), self.id, report, refusals).await?;
        if report.refused > MOST_REFUSALS {
            let advice = "Correct the file, or use “waypost import”, which has no such limit.";
            return Err(super::unreadable(format!("More than {MOST_REFUSALS} rows were refused. {advice}")));
        }
        Ok(())
    }
}

pub async fn first_refusals(db: &Db, upload: &Upload, count: i64) -> Result<Vec<Refusal>> {
    store::refusals(db.pool(), upload.id, 0, count).await
}

/// Every refused row, as CSV.
pub fn refusals_csv(db: Db, upload: &Upload) -> impl Stream<Item = Result<Vec<u8>>> + use<> {
    let id = upload.id;
    stream::try_unfold((db, Some(0)), move |(db, after)| async move {
        let Some(after) = after else { return Ok(None) };
        let refusals = store::refusals(db.pool(), id, after, REFUSALS_AT_ONCE).await?;
        let mut sheet = if after == 0 { Sheet::with_header(["line", "reason"]) } else { Sheet::default() };
        refusals.iter().for_each(|refusal| sheet.row([refusal.line.to_string().as_str(), &refusal.reason]));
        Ok(Some((sheet.into_bytes(), (db, refusals.last().map(|last| last.line)))))
    })
}

pub async fn prune(db: &Db) -> Result<()> {
    store::prune(db.pool()).await
}
