//! The thread that enriches and spools, and the task that moves the spool into the database.

use std::{
    fs,
    io::ErrorKind,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use anyhow::Context;
use parking_lot::Mutex;
use tokio::{
    task::{JoinHandle, spawn_blocking},
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{
    Queue, batch, enrich, fold,
    spool::{self, Spool},
    store,
    visitor_keys::VisitorKeys,
};
use crate::{
    config::Config,
    db::Db,
    error::{Error, Result},
    visitors::Locator,
};

const FOLDER: &str = "spool";
const SPOOL_EVERY: Duration = Duration::from_millis(40);
const FLUSH_EVERY: Duration = Duration::from_secs(1);
const TIDY_WHEN_QUIET_AFTER: Duration = Duration::from_secs(5);
const TIDY_EVERY: Duration = Duration::from_secs(60);
const LAST_FLUSH_LIMIT: Duration = Duration::from_secs(5);

pub struct Pipeline {
    stages: Arc<Stages>,
    stop: CancellationToken,
    enricher: thread::JoinHandle<()>,
    flusher: JoinHandle<()>,
}

struct Stages {
    db: Db,
    queue: Arc<Queue>,
    locator: Arc<Locator>,
    keys: VisitorKeys,
    spool: Mutex<Spool>,
}

impl Pipeline {
    /// Whether a server has ever got as far as recording clicks in this data directory.
    pub fn has_run_in(data_dir: &std::path::Path) -> bool {
        data_dir.join(FOLDER).exists()
    }

    pub async fn start(db: Db, config: &Config, queue: Arc<Queue>, locator: Arc<Locator>) -> anyhow::Result<Self> {
        let folder = config.data_dir.join(FOLDER).join(store::log::instance(db.pool()).await?.to_string());
        let advice = || format!("Make {} writable, or choose another WAYPOST_DATA_DIR", folder.display());
        let spool = Mutex::new(Spool::open(folder.clone(), config.spool_size.as_u64()).with_context(advice)?);
        // Always the same connection, whose caches stay warm, and which no other work can take.
        let db = db.on_one_connection();
        let stages = Arc::new(Stages { db, queue, locator, keys: VisitorKeys::default(), spool });
        stages.keys.agree(&stages.db).await?;

        let stop = CancellationToken::new();
        let (for_thread, stop_thread) = (stages.clone(), stop.clone());
        let enricher = thread::Builder::new().name("enrich".into()).spawn(move || for_thread.enrich(&stop_thread))?;
        Ok(Self { flusher: tokio::spawn(stages.clone().keep_flushing()), stages, stop, enricher })
    }

    /// Spools every queued click. Whatever the database does not take in time waits there for the next start.
    pub async fn finish(self) {
        self.stop.cancel();
        _ = spawn_blocking(|| self.enricher.join()).await;
        self.flusher.abort();
        _ = self.flusher.await;
        if !matches!(timeout(LAST_FLUSH_LIMIT, self.stages.flush(Spool::seal)).await, Ok(Ok(_))) {
            tracing::warn!("some clicks stay in the spool until the next start");
        }
    }
}

impl Stages {
    fn enrich(&self, stop: &CancellationToken) {
        let (mut hits, mut clicks, mut was_dropping) = (Vec::new(), Vec::new(), false);
        loop {
            let is_last_round = stop.is_cancelled();
            self.queue.swap(&mut hits);
            clicks.clear();
            let count = enrich::append_clicks(&hits, &self.locator, &self.keys.today(), &mut clicks);
            if count > 0 {
                let spooled = self.spool.lock().append(&clicks);
                if let Err(cause) = &spooled {
                    metrics::counter!("waypost_clicks_dropped_total", "reason" => "spool_full").increment(count);
                    if !was_dropping {
                        tracing::error!(%cause, "clicks are being dropped, because the spool cannot take them");
                    }
                }
                was_dropping = spooled.is_err();
                metrics::counter!("waypost_clicks_spooled_total").increment(if was_dropping { 0 } else { count });
            }
            metrics::gauge!("waypost_spool_bytes").set(self.spool.lock().bytes() as f64);
            if is_last_round {
                return;
            }
            thread::sleep(SPOOL_EVERY);
        }
    }

    async fn keep_flushing(self: Arc<Self>) {
        let (mut tidied_at, mut is_untidy) = (Instant::now(), true);
        let mut pass = None;
        loop {
            let began = Instant::now();
            let stored = self.flush(Spool::seal_if_due).await.unwrap_or_default();
            is_untidy |= stored > 0;
            let is_quiet = stored == 0 && self.spool.lock().bytes() == 0;
            let pause = if is_untidy && is_quiet { TIDY_WHEN_QUIET_AFTER } else { TIDY_EVERY };
            if pass.is_some() || tidied_at.elapsed() >= pause {
                // Batches that arrive during a pass may leave parts behind it.
                is_untidy &= pass.is_some();
                let tidy = async {
                    self.keys.agree(&self.db).await?;
                    pass.get_or_insert_with(fold::Pass::default).advance(&self.db, FLUSH_EVERY).await
                };
                match self.db.unless_down(tidy).await.flatten() {
                    // There is more to do, after the next flush.
                    Ok(false) => continue,
                    done => (tidied_at, is_untidy, pass) = (Instant::now(), is_untidy || done.is_err(), None),
                }
            }
            sleep(FLUSH_EVERY.saturating_sub(began.elapsed())).await;
        }
    }

    /// Stores any backlog, then the current file if `seal` ends it, and returns how many clicks that was.
    async fn flush(&self, seal: fn(&mut Spool)) -> Result<usize> {
        // The backlog goes first, so that an outage leaves a few large files rather than one for each second.
        let backlog = self.store_sealed().await?;
        seal(&mut self.spool.lock());
        Ok(backlog + self.store_sealed().await?)
    }

    async fn store_sealed(&self) -> Result<usize> {
        let mut stored = 0;
        loop {
            let Some((id, path)) = self.spool.lock().next_sealed() else { return Ok(stored) };
            let read = move || match fs::read(path) {
                Err(gone) if gone.kind() == ErrorKind::NotFound => Ok(batch::Batch::new(Vec::new())),
                file => Ok(batch::Batch::new(spool::records(file.map_err(Error::internal)?))),
            };
            let batch = spawn_blocking(read).await.map_err(Error::internal).flatten()?;
            stored += self.db.unless_down(batch.store(&self.db, id)).await??;
            if let Err(cause) = self.spool.lock().remove(id) {
                tracing::warn!(%cause, "a stored spool file could not be removed");
            }
        }
    }
}
