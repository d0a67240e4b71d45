use std::{
    fs::{self, File},
    path::PathBuf,
    process::{Child, Command},
};

use nix::sys::signal::Signal;
use sqlx::{Connection, PgConnection};
use tempfile::TempDir;

use super::{signal, unprivileged, unprivileged_folder};
use crate::harness::*;

/// A PostgreSQL for one test alone, on a Unix socket.
pub struct Postgres {
    folder: TempDir,
    process: Option<Child>,
}

fn program(name: &str) -> Command {
    unprivileged(waypost::db::managed::program(name))
}

impl Postgres {
    pub async fn new() -> Self {
        Self::made_by(program("initdb").args(["-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8"])).await
    }

    /// A streaming replica of this one.
    pub async fn replica(&self) -> Self {
        Self::made_by(program("pg_basebackup").args(["-R", "--checkpoint=fast", "-d", &self.url()])).await
    }

    async fn made_by(command: &mut Command) -> Self {
        let mut postgres = Self { folder: unprivileged_folder(), process: None };
        stdout(command.arg("--no-sync").arg("-D").arg(postgres.files()).output().unwrap());
        postgres.start().await;
        postgres
    }

    pub fn files(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.path().join(".s.PGSQL.5432")
    }

    pub fn url(&self) -> String {
        format!("postgres:///postgres?user=postgres&host={}", self.folder.path().display())
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// For running SQL on it.
    pub fn sql(&self) -> Instance {
        Instance::managed().with(&[("DATABASE_URL", &self.url())])
    }

    pub async fn start(&mut self) {
        eventually(async || {
            // It refuses to start until the last process of a killed one has gone.
            if self.process.as_mut().is_none_or(|process| process.try_wait().unwrap().is_some()) {
                let log = File::options().create(true).append(true).open(self.folder.path().join("log")).unwrap();
                let mut postgres = program("postgres");
                postgres.arg("-D").arg(self.files()).arg("-k").arg(self.folder.path());
                self.process = Some(postgres.args(["-p", "5432", "-h", "", "-F"]).stderr(log).spawn().unwrap());
            }
            PgConnection::connect(&self.url()).await.is_ok()
        })
        .await;
    }

    pub fn stop(&mut self) {
        let mut process = self.process.take().unwrap();
        signal(process.id(), Signal::SIGINT);
        process.wait().unwrap();
    }

    pub fn kill(&mut self) {
        self.signal_all(Signal::SIGKILL);
        self.process.take().unwrap().wait().unwrap();
    }

    /// Its connections stay open, and new ones are queued, but nothing answers.
    pub fn freeze(&self) {
        self.signal_all(Signal::SIGSTOP);
    }

    pub fn thaw(&self) {
        self.signal_all(Signal::SIGCONT);
    }

    fn signal_all(&self, which: Signal) {
        let postmaster = self.process.as_ref().unwrap().id();
        // Stopped first, so that it starts no child meanwhile.
        signal(postmaster, Signal::SIGSTOP);
        let is_child = |id: &u32| {
            fs::read_to_string(format!("/proc/{id}/status"))
                .is_ok_and(|s| s.contains(&format!("PPid:\t{postmaster}\n")))
        };
        let all = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        all.filter(is_child).chain([postmaster]).for_each(|process| signal(process, which));
    }

    /// Waits until `replica` has replayed everything so far.
    pub async fn replicated_to(&self, replica: &Self) {
        let position = self.sql().select("SELECT pg_current_wal_flush_lsn()").await;
        let has_replayed = format!("SELECT pg_last_wal_replay_lsn() >= '{position}'");
        eventually(async || replica.sql().select(&has_replayed).await == "true").await;
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if let Some(postmaster) = self.process.as_ref().map(Child::id) {
            self.thaw();
            // Unlike SIGKILL, this frees its shared memory.
            signal(postmaster, Signal::SIGQUIT);
            _ = self.process.take().unwrap().wait();
        }
    }
}
