//! The database stops, is killed or hangs.

use std::{process::Stdio, time::Instant};

use nix::sys::signal::Signal;

use crate::{harness::*, rig::*};

async fn survives(fault: &str, begin: impl Fn(&mut Postgres), end: impl AsyncFn(&mut Postgres)) {
    let mut postgres = Postgres::new().await;
    let server = Server::with_user(node_on(&postgres.url()));
    server.uncached_link("cold").await;
    server.cached_link("hot").await;
    let (visits, creates) = (Load::visits(&server.base, "/hot"), Load::creates(&server.base, &server.key));
    eventually(async || server.get("/links/hot").await["clicks"] != 0).await;

    begin(&mut postgres);
    for round in ["first", "later"] {
        let (began, link) = (Instant::now(), json!({"url": "https://example.com/"}));
        let create = server.api("POST", "/links").json(&link);
        let others = [
            server.visit("/cold"),
            server.visit("/unknown"),
            server.api("GET", "/stats"),
            server.api("GET", "/export"),
            create,
        ];
        for answer in all_at_once(others).await {
            assert_eq!((answer.status, answer.header("retry-after")), (503, "5"), "{}", answer.text);
        }
        eprintln!("database {fault}: the {round} 503s took {:.2?}", began.elapsed());
        visits.serves(200).await;
    }
    server.get("/health/ready").await;

    end(&mut postgres).await;
    creates.serves(20).await;
    visits.serves(200).await;
    assert_eq!(server.peek("/cold").await.status, 302);
    let creates = creates.finish().await;
    assert_eq!(creates.failures.iter().find(|failure| !failure.starts_with("Ok((503")), None);
    for code in creates.codes() {
        assert_eq!(server.peek(&format!("/{code}")).await.status, 302);
    }
    server.has_recorded_exactly(visits.finish_without_failure().await).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stopped_database_costs_no_cached_redirect_and_no_click() {
    survives("stopped", Postgres::stop, Postgres::start).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_killed_database_costs_no_cached_redirect_and_no_click() {
    survives("killed", Postgres::kill, Postgres::start).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hung_database_costs_no_cached_redirect_and_no_click() {
    survives("hung", |postgres| postgres.freeze(), async |postgres| postgres.thaw()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_restarted_during_an_outage_waits_and_then_records_every_click() {
    let mut postgres = Postgres::new().await;
    let mut server = Server::with_user(node_on(&postgres.url()));
    server.cached_link("hot").await;
    let visits = Load::visits(&server.base, "/hot");
    visits.serves(200).await;
    postgres.kill();
    visits.serves(200).await;
    let served = visits.finish_without_failure().await;
    assert!(server.stop(Signal::SIGTERM).success());

    let log = server.instance.data_dir().join("log");
    let mut start = server.instance.command(&[]);
    server.process = start.stdout(Stdio::null()).stderr(std::fs::File::create(&log).unwrap()).spawn().unwrap();
    eventually(async || {
        assert_eq!(server.process.try_wait().unwrap(), None);
        std::fs::read_to_string(&log).unwrap().contains("waiting for the database")
    })
    .await;
    // Refused rather than queued, so that a load balancer moves on at once.
    assert!(client().get(&server.base).send().await.unwrap_err().is_connect());

    postgres.start().await;
    eventually(async || server.api("GET", "/health/ready").send().await.is_ok()).await;
    server.has_recorded_exactly(served).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_cache_outlasts_a_database_that_keeps_crashing() {
    let mut postgres = Postgres::new().await;
    let server = Server::with_user(node_on(&postgres.url()));
    server.cached_link("hot").await;
    server.cached_link("edited").await;
    postgres.kill();
    postgres.start().await;
    server.until_writable().await;
    server.edit("edited", json!({"url": "https://example.org/"})).await;
    assert_eq!(server.peek("/edited").await.location(), "https://example.org/");
    postgres.kill();
    assert_eq!(server.status_of("/hot").await, 302);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_database_put_back_from_a_copy_of_its_files_empties_the_cache() {
    let mut postgres = Postgres::new().await;
    let server = Server::with_user(node_on(&postgres.url()));
    server.cached_link("a").await;
    postgres.stop();
    let copy = postgres.files().with_file_name("copy");
    stdout(unprivileged("cp").arg("-a").arg(postgres.files()).arg(&copy).output().unwrap());
    postgres.start().await;
    server.until_writable().await;
    // Far enough that the copy's own writes do not bring it to the same place.
    server.instance.execute("SELECT pg_switch_wal()").await;
    server.edit("a", json!({"url": "https://example.org/"})).await;
    assert_eq!(server.peek("/a").await.location(), "https://example.org/");

    postgres.stop();
    std::fs::remove_dir_all(postgres.files()).unwrap();
    std::fs::rename(copy, postgres.files()).unwrap();
    postgres.start().await;
    eventually(async || server.peek("/a").await.header("location") == "https://example.com/a").await;
}

#[tokio::test]
async fn connections_that_the_database_closed_are_replaced_unnoticed() {
    let server = Server::start().await;
    server.cached_link("a").await;
    server.get("/stats").await;
    let close = "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
                 WHERE datname = current_database() AND pid <> pg_backend_pid()";
    server.instance.execute(close).await;
    server.cached_link("b").await;
    server.get("/stats").await;
}
