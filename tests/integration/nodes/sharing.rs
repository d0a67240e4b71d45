//! Nodes that share nothing but the database.

use std::time::Instant;

use sqlx::Executor;
use waypost::db::Lock;

use crate::{harness::*, rig::*};

const AGE_THE_LOG: &str = "UPDATE changes SET written_at = written_at - interval '2 hours'";

#[tokio::test(flavor = "multi_thread")]
async fn nodes_start_and_migrate_at_the_same_moment_and_count_each_click_once() {
    let instance = Instance::external().await;
    let starts =
        [(); 4].map(|()| instance.sibling()).map(|node| std::thread::spawn(|| Server::of(node, String::new())));
    let mut nodes = starts.map(|start| start.join().unwrap());
    nodes[0].key = instance.add_user(EMAIL);
    nodes[0].link("a", json!({})).await;
    let (loads, mut served) = (nodes.each_ref().map(|node| Load::visits(&node.base, "/a")), 0);
    for load in loads {
        load.serves(100).await;
        served += load.finish_without_failure().await;
    }
    nodes[0].has_recorded_exactly(served).await;
    assert_eq!(nodes[0].get("/stats").await["visitors"], 1, "all nodes hash visitors with one key");
}

#[tokio::test]
async fn background_jobs_run_on_one_node_at_a_time() {
    let first = Server::with_user(observed(Instance::external().await));
    first.until_metric("waypost_upkeep_rounds_total{outcome=\"done", 1).await;
    first.link("a", json!({})).await;
    let mut running_elsewhere = first.instance.pool().begin().await.unwrap();
    Lock::Upkeep.take(&mut running_elsewhere).await.unwrap();
    first.instance.execute(AGE_THE_LOG).await;

    first.second_node_elsewhere().until_metric("waypost_upkeep_rounds_total{outcome=\"left", 1).await;
    assert_ne!(first.instance.select("SELECT count(*) FROM changes").await, "0");
    running_elsewhere.commit().await.unwrap();
    let _third = first.second_node_elsewhere();
    eventually(async || first.instance.select("SELECT count(*) FROM changes").await == "0").await;
}

#[tokio::test]
async fn a_new_link_works_on_every_node_at_once_and_changes_follow() {
    let one = Server::start().await;
    let other = one.second_node();
    // A long transaction elsewhere must delay nothing.
    let mut long = one.instance.pool().begin().await.unwrap();
    long.execute("SELECT pg_current_xact_id()").await.unwrap();
    for number in 0..30 {
        assert_eq!(other.status_of(&format!("/l{number}")).await, 404);
        one.link(&format!("l{number}"), json!({})).await;
        assert_eq!(other.status_of(&format!("/l{number}")).await, 302);
    }

    let reaches = async |change: &str, shows: &dyn Fn(Answer) -> bool, request: reqwest::RequestBuilder| {
        let began = Instant::now();
        eventually(async || shows(request.try_clone().unwrap().ask().await)).await;
        eprintln!("{change} reached the other node in {:.0?}", began.elapsed());
    };
    one.edit("l0", json!({"url": "https://example.org/"})).await;
    reaches("an edit", &|answer| answer.location() == "https://example.org/", other.visit("/l0")).await;
    one.delete("l1").await;
    reaches("a deletion", &|answer| answer.status == 410, other.visit("/l1")).await;
    let admin = one.new_admin().await;
    admin.submit("/app/admin/links/3", &[("verdict", "take_down"), ("reason-3", "Imitates a bank")]).await;
    reaches("a takedown", &|answer| answer.status != 302, other.visit("/l2")).await;
    other.get("/links").await;
    stdout(one.instance.run(&["key", "remove", EMAIL, "1"], ""));
    reaches("a revocation", &|answer| answer.status == 401, other.api("GET", "/links")).await;
}

#[tokio::test]
async fn one_reading_of_the_log_brings_a_node_every_change() {
    let one = Server::start().await;
    let (admin, other) = (one.new_admin().await, one.second_node());
    for alias in ["down", "edited", "deleted"] {
        other.cached_link(alias).await;
    }
    one.edit("edited", json!({"url": "https://example.org/"})).await;
    one.delete("deleted").await;
    admin.submit("/app/admin/links/1", &[("verdict", "take_down"), ("reason-1", "Imitates a bank")]).await;
    stdout(one.instance.run(&["key", "remove", EMAIL, "1"], ""));

    // An unknown code is answered after one reading.
    assert_eq!(other.status_of("/unknown").await, 404);
    assert_eq!(other.location_of("/edited").await, "https://example.org/");
    assert_eq!((other.status_of("/deleted").await, other.status_of("/down").await), (410, 410));
    assert_eq!(other.api("GET", "/links").ask().await.status, 401);
}

/// Changes links while a node is cut off, does `meanwhile`, and returns how often the node then reloaded everything.
async fn reloads_after(meanwhile: impl AsyncFn(&Server)) -> u64 {
    let postgres = Postgres::new().await;
    let (one, network) = (Server::with_user(node_on(&postgres.url())), Relay::to(&postgres));
    let cut_off = Server::of(node_on(&network.url()), one.key.clone());
    cut_off.cached_link("edited").await;
    cut_off.cached_link("deleted").await;

    network.cut();
    cut_off.until_metric("waypost_database_up", 0).await;
    one.edit("edited", json!({"url": "https://example.org/"})).await;
    one.delete("deleted").await;
    one.link("new", json!({})).await;
    meanwhile(&one).await;
    assert_eq!(cut_off.location_of("/edited").await, "https://example.com/edited");
    assert_eq!(cut_off.status_of("/new").await, 503);
    assert!(cut_off.metric("waypost_change_log_lag_seconds").await >= 1);

    network.lead_to(&postgres);
    cut_off.until_metric("waypost_change_log_lag_seconds", 0).await;
    assert_eq!(cut_off.peek("/edited").await.location(), "https://example.org/");
    assert_eq!((cut_off.peek("/deleted").await.status, cut_off.peek("/new").await.status), (410, 302));
    // The connections that were open during the cut never answer again.
    cut_off.link("after", json!({})).await;
    cut_off.has_recorded_exactly(1).await;
    cut_off.metric("waypost_cache_reloads_total").await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_that_was_cut_off_catches_up() {
    assert_eq!(reloads_after(async |_| {}).await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_that_was_cut_off_for_longer_than_the_log_is_kept_reloads() {
    let prune = async |one: &Server| {
        one.instance.execute(AGE_THE_LOG).await;
        let _pruning = one.second_node_elsewhere();
        eventually(async || one.instance.select("SELECT count(*) FROM changes").await == "0").await;
    };
    assert_eq!(reloads_after(prune).await, 1);
}

#[tokio::test]
async fn a_change_that_cannot_be_followed_reloads_the_cache() {
    let server = Server::start().await;
    server.cached_link("a").await;
    for (url, changes) in [
        ("https://example.org/newer", "VALUES ('\"from_a_newer_release\"')"),
        ("https://example.org/many", "SELECT '\"access\"' FROM generate_series(1, 6000)"),
    ] {
        server
            .instance
            .execute(&format!("UPDATE links SET url = '{url}'; INSERT INTO changes (change) {changes}"))
            .await;
        eventually(async || server.peek("/a").await.location() == url).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_node_warms_its_cache_with_the_busiest_links() {
    let mut postgres = Postgres::new().await;
    let one = Server::with_user(node_on(&postgres.url()));
    for (alias, clicks) in [("quiet", 1), ("busiest", 3), ("unvisited", 0), ("busy", 2)] {
        one.link(alias, json!({})).await;
        all_at_once((0..clicks).map(|_| one.visit(&format!("/{alias}")))).await;
    }
    one.has_recorded_exactly(6).await;
    let with_room_for_two = node_on(&postgres.url()).with(&[("WAYPOST_CACHE_SIZE", "2400")]);
    let new = Server::of(with_room_for_two, one.key.clone());
    postgres.stop();
    for (path, status) in [("/busiest", 302), ("/busy", 302), ("/quiet", 503), ("/unvisited", 503)] {
        assert_eq!(new.status_of(path).await, status, "{path}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn it_runs_behind_pgbouncer_in_session_mode() {
    let (postgres, folder, address) = (Postgres::new().await, unprivileged_folder(), free_address());
    let (sockets, host, port) = (postgres.socket().with_file_name(""), address.ip(), address.port());
    let settings = format!(
        "[databases]\nwaypost = host={} dbname=postgres user=postgres\n[pgbouncer]\nlisten_addr = {host}\n\
         listen_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = session\n",
        sockets.display()
    );
    let file = folder.path().join("pgbouncer.ini");
    std::fs::write(&file, settings).unwrap();
    let _pgbouncer = Daemon::listening_on(address, unprivileged(installed("pgbouncer")).arg("-q").arg(file)).await;

    let mut server = Server::with_user(node_on(&format!("postgres://postgres@{address}/waypost")));
    // The second run is given the server connections of the first.
    server.stop(nix::sys::signal::Signal::SIGTERM);
    server.resume();
    server.cached_link("a").await;
    let visits = Load::visits(&server.base, "/a");
    visits.serves(200).await;
    server.edit("a", json!({"url": "https://example.org/"})).await;
    assert_eq!(server.peek("/a").await.location(), "https://example.org/");
    server.has_recorded_exactly(visits.finish_without_failure().await).await;
    stdout(server.instance.run(&["backup", folder.path().join("backup").to_str().unwrap()], ""));
}
