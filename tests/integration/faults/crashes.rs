//! Waypost itself is killed or stopped.

use std::{fs, io::Write};

use nix::sys::signal::Signal;

use crate::{harness::*, rig::*};

#[tokio::test(flavor = "multi_thread")]
async fn kill_9_loses_no_acknowledged_link_and_no_spooled_click() {
    let mut server = Server::with_user(observed(Instance::managed()));
    server.cached_link("hot").await;
    let (visits, creates) = (Load::visits(&server.base, "/hot"), Load::creates(&server.base, &server.key));
    creates.serves(50).await;
    eventually(async || server.metric("waypost_clicks_spooled_total").await > 500).await;
    let spooled = server.metric("waypost_clicks_spooled_total").await;
    let killed_at = chrono::Utc::now();
    server.stop(Signal::SIGKILL);
    let (visits, creates) = (visits.finish().await, creates.finish().await);

    server.resume();
    for code in creates.codes() {
        assert_eq!(server.peek(&format!("/{code}")).await.status, 302);
    }
    let recorded = server.settled_clicks().await;
    // A request that the kill cut short may have been counted.
    assert!((spooled..=(visits.served.len() + visits.failures.len()) as u64).contains(&recorded));
    let lost = server.instance.select(&format!("SELECT '{killed_at}' - max(clicked_at) FROM clicks")).await;
    eprintln!("kill -9: {recorded} of {} clicks kept, all but the last {lost}", visits.served.len());
}

#[tokio::test(flavor = "multi_thread")]
async fn sigterm_loses_nothing_and_warns_of_nothing() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut server = Server::with_user(observed(Instance::managed().logging_to(log.path())));
    server.cached_link("hot").await;
    let (visits, creates) = (Load::visits(&server.base, "/hot"), Load::creates(&server.base, &server.key));
    creates.serves(50).await;
    visits.serves(300).await;
    assert!(server.stop(Signal::SIGTERM).success());
    let (visits, creates) = (visits.finish().await, creates.finish().await);
    assert_eq!(server.spool_files().len(), 0);
    let log = fs::read_to_string(log.path()).unwrap();
    assert!(!log.contains("WARN") && !log.contains("ERROR"), "{log}");

    server.resume();
    assert_eq!(server.settled_clicks().await, visits.served.len() as u64);
    assert_eq!(server.instance.select("SELECT count(*) - 1 FROM links").await, creates.served.len().to_string());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_torn_spool_file_gives_up_its_clicks_and_a_replayed_one_counts_once() {
    let mut postgres = Postgres::new().await;
    let mut server = Server::with_user(node_on(&postgres.url()));
    server.cached_link("hot").await;
    postgres.stop();
    let visits = Load::visits(&server.base, "/hot");
    visits.serves(200).await;
    let served = visits.finish_without_failure().await;
    server.until_metric("waypost_clicks_spooled_total", served).await;
    server.stop(Signal::SIGKILL);

    let files: Vec<_> = server.spool_files().into_iter().map(|path| (fs::read(&path).unwrap(), path)).collect();
    for (content, path) in &files {
        fs::File::options().append(true).open(path).unwrap().write_all(&content[..20]).unwrap();
    }
    fs::write(files[0].1.with_file_name(format!("{}_1.clicks", uuid::Uuid::new_v4())), [0xFF; 100]).unwrap();
    postgres.start().await;
    server.resume();
    assert_eq!(server.settled_clicks().await, served);

    // As if it had died between the commit and removing the files.
    server.stop(Signal::SIGKILL);
    files.iter().for_each(|(content, path)| fs::write(path, content).unwrap());
    server.resume();
    assert_eq!(server.settled_clicks().await, served);
}
