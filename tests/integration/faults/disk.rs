//! The spool or the disk fills up.

use std::{fs, io::Write, process::Command};

use tempfile::TempDir;

use crate::{harness::*, rig::*};

#[tokio::test(flavor = "multi_thread")]
async fn a_full_spool_costs_only_clicks_and_counts_them() {
    let mut postgres = Postgres::new().await;
    let server = Server::with_user(node_on(&postgres.url()).with(&[("WAYPOST_SPOOL_SIZE", "30KB")]));
    server.cached_link("hot").await;
    postgres.stop();
    let visits = Load::visits(&server.base, "/hot");
    eventually(async || server.metric("waypost_clicks_dropped_total").await > 100).await;
    let bytes: u64 = server.spool_files().iter().map(|file| file.metadata().unwrap().len()).sum();
    assert!((1..=30_000).contains(&bytes));

    let spooled = server.metric("waypost_clicks_spooled_total").await;
    postgres.start().await;
    eventually(async || server.metric("waypost_clicks_stored_total").await > spooled + 50).await;
    accounts_for(&server, visits.finish_without_failure().await).await;
}

async fn accounts_for(server: &Server, served: u64) {
    let dropped = async || server.metric("waypost_clicks_dropped_total").await;
    eventually(async || server.metric("waypost_clicks_spooled_total").await + dropped().await == served).await;
    server.has_recorded_exactly(served - dropped().await).await;
}

struct SmallDisk(TempDir);

impl SmallDisk {
    fn mount() -> Option<Self> {
        let folder = tempfile::tempdir().unwrap();
        let mut mount = Command::new("mount");
        mount.args(["-t", "tmpfs", "-o", "size=160m,mode=755", "tmpfs"]).arg(folder.path());
        mount.output().unwrap().status.success().then(|| Self(folder))
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        _ = Command::new("umount").arg("--lazy").arg(self.0.path()).status();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn on_a_full_disk_redirects_go_on_and_writes_are_refused_and_no_link_is_lost() {
    let Some(disk) = SmallDisk::mount() else { return skipped("a full disk: this user may not mount a tmpfs") };
    // The database, the spool and the log all share it.
    let instance = Instance::managed_in(disk.0.path()).logging_to(&disk.0.path().join("log"));
    let server = Server::with_user(observed(instance));
    server.cached_link("hot").await;
    let (visits, creates) = (Load::visits(&server.base, "/hot"), Load::creates(&server.base, &server.key));
    creates.serves(20).await;

    let filler = disk.0.path().join("filler");
    let mut file = fs::File::create(&filler).unwrap();
    let mut refusal = Value::Null;
    // Filled again and again, since each spool file that is stored frees a little.
    eventually(async || {
        while file.write_all(&[1; 1 << 16]).is_ok() {}
        let answer = server.try_create(json!({"url": "https://example.com/"})).await;
        refusal = answer.json();
        answer.status != 201 && server.metric("waypost_clicks_dropped_total").await > 100
    })
    .await;
    // PostgreSQL stops altogether if it is the write-ahead log that has no room.
    assert!(refusal["code"] == "disk_full" || refusal["code"] == "database_unavailable", "{refusal}");
    visits.serves(400).await;
    assert!(server.spool_files().len() < 10, "failed writes leave no trail of files");

    drop((file, fs::remove_file(filler)));
    creates.serves(20).await;
    let creates = creates.finish().await;
    assert_eq!(creates.failures.iter().find(|failure| !failure.starts_with("Ok((503")), None);
    for code in creates.codes() {
        assert_eq!(server.peek(&format!("/{code}")).await.status, 302);
    }
    accounts_for(&server, visits.finish_without_failure().await).await;
}
