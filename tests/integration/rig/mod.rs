//! Real processes that can be stopped, killed, frozen and cut off, and load to put on them.

mod load;
mod postgres;
mod relay;

use std::{
    fs,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    os::unix::{fs::chown, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::{Pid, User, geteuid},
};
use tempfile::TempDir;

pub use self::{load::Load, postgres::Postgres, relay::Relay};
use crate::harness::*;

/// A loopback address of its own, so that no other test takes the port while its server restarts.
pub fn free_address() -> SocketAddr {
    let host = Ipv4Addr::new(127, rand::random_range(1..255), rand::random(), rand::random_range(1..255));
    TcpListener::bind((host, 0)).unwrap().local_addr().unwrap()
}

/// A node's settings, with a fixed address and metrics.
pub fn observed(instance: Instance) -> Instance {
    instance.with(&[
        ("WAYPOST_LISTEN", &free_address().to_string()),
        ("WAYPOST_METRICS_LISTEN", &free_address().to_string()),
    ])
}

pub fn node_on(database_url: &str) -> Instance {
    observed(Instance::managed().with(&[("DATABASE_URL", database_url)]))
}

/// The sum of the series that begin with `name`.
pub fn total(metrics: &str, name: &str) -> f64 {
    let lines = metrics.lines().filter(|line| line.starts_with(name));
    lines.map(|line| line.rsplit_once(' ').unwrap().1.parse::<f64>().unwrap()).sum()
}

impl Server {
    pub async fn metrics(&self) -> String {
        let address = self.instance.setting("WAYPOST_METRICS_LISTEN");
        client().get(format!("http://{address}/metrics")).ask().await.text
    }

    pub async fn metric(&self, name: &str) -> u64 {
        total(&self.metrics().await, name) as u64
    }

    pub async fn until_metric(&self, name: &str, value: u64) {
        eventually(async || self.metric(name).await == value).await;
    }

    /// Asks without counting a click.
    pub async fn peek(&self, path: &str) -> Answer {
        self.request("HEAD", path).ask().await
    }

    pub async fn cached_link(&self, alias: &str) {
        self.link(alias, json!({})).await;
        assert_eq!(self.peek(&format!("/{alias}")).await.status, 302);
    }

    /// Creates a link that this node has never looked up.
    pub async fn uncached_link(&self, alias: &str) {
        self.second_node_elsewhere().link(alias, json!({})).await;
    }

    pub fn second_node_elsewhere(&self) -> Self {
        Self::of(observed(self.instance.sibling()), self.key.clone())
    }

    pub async fn until_writable(&self) {
        eventually(async || self.try_create(json!({"url": "https://example.com/"})).await.status == 201).await;
    }

    pub fn spool_files(&self) -> Vec<PathBuf> {
        let folders = fs::read_dir(self.instance.data_dir().join("spool")).unwrap();
        folders.flat_map(|folder| fs::read_dir(folder.unwrap().path()).unwrap()).map(|f| f.unwrap().path()).collect()
    }

    /// Waits for the spool to drain. Then rows, totals and statistics must agree, and their count is returned.
    pub async fn settled_clicks(&self) -> u64 {
        eventually(async || self.spool_files().is_empty()).await;
        let rows = self.instance.select("SELECT count(*) FROM clicks").await;
        assert_eq!(self.instance.select("SELECT sum(clicks) FROM link_totals").await, rows);
        eventually(async || self.api("GET", "/stats").ask().await.json()["clicks"].as_u64() == rows.parse().ok()).await;
        rows.parse().unwrap()
    }

    pub async fn has_recorded_exactly(&self, clicks: u64) {
        let stored = async || self.api("GET", "/stats").ask().await.json()["clicks"].as_u64();
        eventually(async || stored().await >= Some(clicks)).await;
        assert_eq!(self.settled_clicks().await, clicks);
    }
}

pub fn client() -> reqwest::Client {
    reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).no_proxy().build().unwrap()
}

pub fn signal(process: u32, signal: Signal) {
    _ = kill(Pid::from_raw(process.cast_signed()), signal);
}

/// A server that is not Waypost. It stops when this is dropped.
pub struct Daemon(Child);

impl Daemon {
    pub async fn listening_on(address: SocketAddr, command: &mut Command) -> Self {
        let mut daemon = Self(command.spawn().expect("scripts/test-rust installs this program"));
        eventually(async || {
            assert_eq!(daemon.0.try_wait().unwrap(), None, "{command:?} has exited");
            tokio::net::TcpStream::connect(address).await.is_ok()
        })
        .await;
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        signal(self.0.id(), Signal::SIGTERM);
        _ = self.0.wait();
    }
}

/// PostgreSQL and PgBouncer refuse to run as root.
fn stand_in() -> Option<User> {
    geteuid().is_root().then(|| User::from_name("postgres").unwrap().unwrap())
}

pub fn unprivileged(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    if let Some(user) = stand_in() {
        command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
    }
    command.current_dir("/");
    command
}

pub fn unprivileged_folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    chown(folder.path(), stand_in().map(|user| user.uid.as_raw()), None).unwrap();
    folder
}

/// Debian keeps servers off an ordinary user's PATH.
pub fn installed(program: &str) -> PathBuf {
    Some(Path::new("/usr/sbin").join(program)).filter(|path| path.exists()).unwrap_or(program.into())
}
