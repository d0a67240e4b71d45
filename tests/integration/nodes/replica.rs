//! A streaming replica, and a failover to it.

use sqlx::Executor;

use crate::{harness::*, rig::*};

const STATISTICS_READS: &str = "waypost_replica_reads_total{of=\"statistics";

async fn until_current(server: &Server) {
    eventually(async || server.metrics().await.contains("waypost_replica_lag_seconds 0")).await;
}

async fn pause(replica: &Postgres) {
    replica.sql().execute("SELECT pg_wal_replay_pause()").await;
    eventually(async || replica.sql().select("SELECT pg_get_wal_replay_pause_state()").await == "paused").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn statistics_come_from_the_replica_unless_it_lags_or_hangs() {
    let primary = Postgres::new().await;
    let replica = primary.replica().await;
    let server = Server::with_user(node_on(&primary.url()).with(&[("WAYPOST_REPLICA_URL", &replica.url())]));
    server.link("a", json!({})).await;
    server.status_of("/a").await;
    server.has_recorded_exactly(1).await;
    primary.replicated_to(&replica).await;
    until_current(&server).await;

    // The primary could not answer this.
    let mut lock = primary.sql().pool().begin().await.unwrap();
    lock.execute("LOCK TABLE rollups").await.unwrap();
    assert_eq!(server.get("/stats").await["clicks"], 1);
    lock.commit().await.unwrap();
    assert!(server.metric(STATISTICS_READS).await > 0);

    replica.freeze();
    assert_eq!(server.get("/stats").await["clicks"], 1);
    replica.thaw();

    pause(&replica).await;
    server.status_of("/a").await;
    server.has_recorded_exactly(2).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lagging_replica_serves_misses_in_an_outage_without_a_404_and_is_then_forgotten() {
    let mut primary = Postgres::new().await;
    let replica = primary.replica().await;
    let server = Server::with_user(node_on(&primary.url()).with(&[("WAYPOST_REPLICA_URL", &replica.url())]));
    let writer = Server::of(node_on(&primary.url()), server.key.clone());
    writer.link("old", json!({})).await;
    primary.replicated_to(&replica).await;
    until_current(&server).await;
    pause(&replica).await;
    writer.edit("old", json!({"url": "https://example.org/"})).await;
    writer.link("new", json!({})).await;
    // This also has it read the log, so that nothing there will later make it forget `old`.
    assert_eq!(server.status_of("/unknown").await, 404);

    primary.kill();
    assert_eq!(server.location_of("/old").await, "https://example.com/old");
    assert_eq!((server.status_of("/new").await, server.status_of("/unknown").await), (503, 503));

    primary.start().await;
    server.until_writable().await;
    assert_eq!(server.peek("/old").await.location(), "https://example.org/");
    assert_eq!(server.peek("/new").await.status, 302);
    server.has_recorded_exactly(1).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn it_carries_on_after_a_failover_to_the_promoted_replica() {
    let primary = Postgres::new().await;
    let (replica, address) = (primary.replica().await, Relay::to(&primary));
    let server = Server::with_user(node_on(&address.url()).with(&[("WAYPOST_REPLICA_URL", &replica.url())]));
    server.uncached_link("cold").await;
    server.cached_link("hot").await;
    let visits = Load::visits(&server.base, "/hot");
    eventually(async || server.get("/links/hot").await["clicks"] != 0).await;
    until_current(&server).await;

    // As when its machine vanishes: no connection is closed.
    address.cut();
    visits.serves(100).await;
    assert_eq!(server.peek("/cold").await.status, 302);
    primary.replicated_to(&replica).await;
    drop(primary);
    replica.sql().execute("SELECT pg_promote()").await;
    address.lead_to(&replica);

    server.until_writable().await;
    server.edit("cold", json!({"url": "https://example.org/"})).await;
    assert_eq!(server.peek("/cold").await.location(), "https://example.org/");
    assert_eq!(server.metric("waypost_cache_reloads_total").await, 1);
    visits.serves(100).await;
    server.has_recorded_exactly(visits.finish_without_failure().await).await;
}

#[tokio::test]
async fn a_database_that_is_no_replica_of_this_one_is_not_used() {
    let (stranger, folder) = (Server::start().await, tempfile::tempdir().unwrap());
    let (log, url) = (folder.path().join("log"), stranger.instance.database_url());
    let instance = observed(Instance::external().await).with(&[("WAYPOST_REPLICA_URL", &url)]);
    let server = Server::with_user(instance.logging_to(&log));
    eventually(async || std::fs::read_to_string(&log).unwrap().contains("no replica of this database")).await;
    server.get("/stats").await;
    assert_eq!(server.metric(STATISTICS_READS).await, 0);
}
