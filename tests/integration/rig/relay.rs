use std::path::PathBuf;

use tempfile::TempDir;
use tokio::{
    io::copy_bidirectional,
    net::{UnixListener, UnixStream},
    sync::watch,
};

use super::Postgres;

/// The network between a node and its database, and the address that a failover moves.
pub struct Relay {
    folder: TempDir,
    target: watch::Sender<Option<PathBuf>>,
}

impl Relay {
    pub fn to(postgres: &Postgres) -> Self {
        let (folder, (target, targets)) = (tempfile::tempdir().unwrap(), watch::channel(Some(postgres.socket())));
        let listener = UnixListener::bind(folder.path().join(".s.PGSQL.5432")).unwrap();
        tokio::spawn(async move {
            while let Ok((node, _)) = listener.accept().await {
                tokio::spawn(carry(node, targets.clone()));
            }
        });
        Self { folder, target }
    }

    pub fn url(&self) -> String {
        format!("postgres:///postgres?user=postgres&host={}", self.folder.path().display())
    }

    /// Open connections fall silent for good, without being closed. New ones fail.
    pub fn cut(&self) {
        self.target.send_replace(None);
    }

    pub fn lead_to(&self, postgres: &Postgres) {
        self.target.send_replace(Some(postgres.socket()));
    }
}

async fn carry(mut node: UnixStream, mut targets: watch::Receiver<Option<PathBuf>>) -> Option<()> {
    let target = targets.borrow_and_update().clone()?;
    let mut database = UnixStream::connect(target).await.ok()?;
    tokio::select! {
        biased;
        _ = targets.changed() => std::future::pending().await,
        _ = copy_bidirectional(&mut node, &mut database) => None,
    }
}
