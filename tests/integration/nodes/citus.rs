//! Click rows spread over a Citus cluster.

use nix::sys::signal::Signal;
use url::Url;

use crate::{harness::*, rig::*};

fn at(url: &Url) -> Instance {
    observed(Instance::managed().with(&[("DATABASE_URL", url.as_str())]))
}

/// A new database on each node of the cluster. Returns the coordinator's first.
async fn new_database(cluster: &Url, name: &str) -> Vec<Instance> {
    let workers = at(cluster).select("SELECT json_agg(w) FROM citus_get_active_worker_nodes() w").await;
    let workers: Value = serde_json::from_str(&workers).expect("the cluster has workers");
    let mut nodes = vec![cluster.clone()];
    for (host, port) in pluck(&workers, "node_name").iter().zip(pluck(&workers, "node_port")) {
        let mut worker = cluster.clone();
        worker.set_host(Some(host)).unwrap();
        worker.set_port(port.parse().ok()).unwrap();
        nodes.push(worker);
    }
    for node in &mut nodes {
        at(node).execute(&format!("CREATE DATABASE {name}")).await;
        node.set_path(name);
        at(node).execute("CREATE EXTENSION citus").await;
    }
    for (index, node) in nodes.iter().enumerate() {
        let add = if index == 0 { "citus_set_coordinator_host" } else { "citus_add_node" };
        let (host, port) = (node.host_str().unwrap(), node.port().unwrap_or(5432));
        at(&nodes[0]).execute(&format!("SELECT {add}('{host}', {port})")).await;
    }
    nodes.iter().map(at).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn recording_statistics_retention_and_backups_go_on_once_clicks_are_distributed() {
    let Ok(cluster) = std::env::var("WAYPOST_TEST_CITUS_URL") else {
        return skipped("Citus: WAYPOST_TEST_CITUS_URL is not set");
    };
    let name = format!("waypost_test_{}", uuid::Uuid::new_v4().simple());
    let mut nodes = new_database(&cluster.parse().unwrap(), &name).await;
    stdout(nodes[0].run(&["sample", "--links", "40", "--clicks", "20000", "--days", "150"], ""));
    let key = stdout(nodes[0].run(&["key", "add", "sample@example.com"], ""));
    let mut server = Server::of(nodes.remove(0), key.trim().into());
    let reports = async |server: &Server, paths: &[&str]| {
        futures_util::future::join_all(paths.iter().map(|path| server.get(path))).await
    };
    let of_old_links = ["/links/launch/stats", "/links/support/stats?tz=Asia/Kathmandu", "/stats?country=DE"];
    let before = reports(&server, &of_old_links).await;

    server.cached_link("hot").await;
    let visits = Load::visits(&server.base, "/hot");
    visits.serves(100).await;
    for _ in 0..2 {
        assert!(stdout(server.instance.run(&["distribute"], "")).contains("spread over"));
    }
    // Enough that the link gets rollups, which are made from the rows on a worker.
    visits.serves(2500).await;
    let served = visits.finish_without_failure().await;
    server.counts("hot", served, 0).await;
    assert_eq!(server.get("/links/hot/stats").await["clicks"], served);
    assert_eq!(reports(&server, &of_old_links).await, before);
    let rows = server.api("GET", "/links/hot/clicks").ask().await;
    assert_eq!((rows.status, rows.text.lines().count() as u64), (200, served + 1));

    let on_workers = "SELECT (count(DISTINCT nodeport || nodename), sum(result::bigint))
        FROM run_command_on_placements('clicks', 'SELECT count(*) FROM %s') WHERE result <> '0'";
    assert_eq!(server.instance.select(on_workers).await, format!("({},{})", nodes.len(), 20_000 + served));
    let left_behind = "SELECT sum(pg_relation_size(inhrelid)) FROM pg_inherits WHERE inhparent = 'clicks'::regclass";
    assert_eq!(server.instance.select(left_behind).await, "0");

    let file = server.instance.data_dir().join("backup").to_str().unwrap().to_owned();
    stdout(server.instance.run(&["backup", &file], ""));
    let plain = Instance::external().await;
    stdout(plain.run(&["restore", &file], ""));
    assert_eq!(plain.select("SELECT count(*) FROM clicks").await, (20_000 + served).to_string());

    server.api("DELETE", "/links/hot/stats").ask().await.expect(204);
    assert_eq!(server.instance.select("SELECT count(*) FROM clicks").await, "20000");
    let total = server.get("/stats").await["clicks"].clone();
    server.stop(Signal::SIGTERM);
    let retaining = server.instance.sibling().with(&[("WAYPOST_CLICK_RETENTION", "30d")]);
    let server = Server::of(retaining, server.key.clone());
    let old_rows = "SELECT count(*) FROM clicks WHERE clicked_at < now() - interval '62 days'";
    eventually(async || server.instance.select(old_rows).await == "0").await;
    assert_eq!(server.get("/stats").await["clicks"], total);
    assert_eq!(server.get(of_old_links[1]).await["clicks"], before[1]["clicks"]);

    // The partition of the next month is spread too.
    server
        .instance
        .execute("SELECT ensure_click_partition(date_trunc('month', now() + interval '40 days', 'UTC'))")
        .await;
    let local = "SELECT count(*) FROM pg_inherits WHERE inhparent = 'clicks'::regclass
                 AND inhrelid NOT IN (SELECT logicalrelid FROM pg_dist_partition WHERE partmethod = 'h')";
    assert_eq!(server.instance.select(local).await, "0");
    stdout(server.instance.run(&["user", "remove", "sample@example.com", "--yes"], ""));
    assert_eq!(server.instance.select("SELECT count(*) FROM clicks").await, "0");

    nodes.push(server.instance.sibling());
    drop(server);
    for node in nodes {
        let mut url: Url = node.database_url().parse().unwrap();
        url.set_path("postgres");
        at(&url).execute(&format!("DROP DATABASE {name} WITH (FORCE)")).await;
    }
}

#[tokio::test]
async fn distributing_without_citus_says_what_is_missing() {
    assert!(stderr(Instance::external().await.run(&["distribute"], "")).contains("CREATE EXTENSION citus"));
}
