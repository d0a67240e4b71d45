//! Statistics through the API.

use chrono::{DateTime, Utc};
use nix::sys::signal::Signal;
use waypost::{
    clicks::{
        Click,
        batch::{Batch, BatchId},
    },
    db::{Db, LinkId, WorkspaceId},
};

use crate::harness::*;

/// Records clicks in the past on the nth link, as a server would have.
async fn click_at(server: &Server, link: i64, times: &[&str]) {
    let mut records = Vec::new();
    for time in times {
        let (at, mut values) = (time.parse::<DateTime<Utc>>().unwrap().timestamp_micros(), [""; 13]);
        values[0] = "DE";
        Click { workspace: WorkspaceId(1), link: LinkId(link), at, visitor: rand::random(), is_bot: false, values }
            .append_to(&mut records);
    }
    let id = BatchId { run: uuid::Uuid::new_v4(), number: 1 };
    Batch::new(records).store(&Db::from_pool(server.instance.pool()), id).await.unwrap();
}

async fn series(server: &Server, query: &str) -> Vec<String> {
    let (workspace, link) =
        (server.get(&format!("/stats?{query}")).await, server.get(&format!("/links/a/stats?{query}")).await);
    assert_eq!(workspace, link);
    pluck(&link["series"], "clicks")
}

#[tokio::test]
async fn local_days_are_exact_in_every_zone() {
    let server = Server::start().await;
    server.link("a", json!({})).await;
    click_at(
        &server,
        1,
        &[
            "2026-10-24T23:59:59+02:00",
            "2026-10-25T02:30:00+02:00",
            "2026-10-25T02:30:00+01:00",
            "2026-10-25T23:59:59+01:00",
        ],
    )
    .await;
    let hours = series(&server, "tz=Europe/Berlin&from=2026-10-25&to=2026-10-25&interval=hour").await;
    assert_eq!(hours.concat(), "0011000000000000000000001");

    click_at(&server, 1, &["2026-06-10T10:00:00-04:00", "2026-06-10T22:00:00-04:00"]).await;
    assert_eq!(series(&server, "tz=America/New_York&from=2026-06-09&to=2026-06-11").await, ["0", "2", "0"]);
    assert_eq!(series(&server, "from=2026-06-09&to=2026-06-11").await, ["0", "1", "1"]);
    let stats = server.get("/stats?tz=America/New_York&from=2026-06-10&to=2026-06-10").await;
    assert_eq!(
        json!([stats["heat_map"][2][10], stats["heat_map"][2][22], stats["series"][0]["start"]]),
        json!([1, 1, "2026-06-10T00:00:00-04:00"])
    );

    click_at(&server, 1, &["2026-03-07T23:30:00+05:45", "2026-03-08T00:00:00+05:45", "2026-02-28T23:59:00+05:45"])
        .await;
    let week = "tz=Asia/Kathmandu&from=2026-03-01&to=2026-03-07";
    assert_eq!(series(&server, week).await.concat(), "0000001");
    assert_eq!(server.get(&format!("/stats?{week}")).await["previous"]["clicks"], 1);
    assert_eq!(series(&server, "from=2026-02-15&to=2026-07-01&interval=month").await, ["1", "2", "0", "0", "2", "0"]);
}

#[tokio::test]
async fn filters_combine_and_a_tag_gathers_its_links() {
    let server = Server::start().await;
    for (alias, tags) in [("a", json!(["t"])), ("b", json!(["t"])), ("c", json!([]))] {
        server.link(alias, json!({"tags": tags})).await;
        let path = format!("/{alias}");
        all_at_once([
            server.visit(&path),
            server.visit_as(IPHONE, &path),
            server.visit_as(IPHONE, &path).header("referer", "https://r.example"),
        ])
        .await;
    }
    server.counts("c", 3, 0).await;
    for (query, clicks) in [
        ("", 9),
        ("tag=t", 6),
        ("device=mobile", 6),
        ("os=ios&referrer=r.example&tag=t", 2),
        ("referrer=(none)", 6),
        ("tag=x", 0),
        ("tz=europe/berlin", 9),
    ] {
        assert_eq!(server.get(&format!("/stats?{query}")).await["clicks"], clicks, "{query}");
    }
}

#[tokio::test]
async fn a_bad_range_zone_or_filter_is_named() {
    let server = Server::start().await;
    for (query, field) in [
        ("from=03/04/2025", "from"),
        ("from=2026-02-01&to=2026-01-01", "to"),
        ("to=9999-01-01", "to"),
        ("tz=Mars/Olympus", "tz"),
        ("interval=minute", "interval"),
        ("from=1990-01-01&interval=hour", "interval"),
        ("country=Germany", "country"),
        ("device=phone", "device"),
        ("language=pt-BR", "language"),
        ("referrer=%00", "referrer"),
        ("colour=red", "colour"),
        ("os=iOS&os=Linux", "os"),
    ] {
        assert_eq!(server.api("GET", &format!("/stats?{query}")).ask().await.problem(422, "invalid_field"), field);
    }
}

#[tokio::test]
async fn click_rows_download_as_csv_in_which_nothing_runs() {
    let server = Server::start().await;
    server.link("a", json!({})).await;
    all_at_once([server.visit("/a?utm_source=%3DSUM(1,2)"), server.visit_as(IPHONE, "/a")]).await;
    server.counts("a", 2, 0).await;
    let csv = server.api("GET", "/links/a/clicks?device=desktop").ask().await.text;
    assert!(csv.lines().count() == 2 && csv.contains(",a,v") && csv.contains(",\"'=SUM(1,2)\","), "{csv}");
}

#[tokio::test]
async fn a_reset_link_leaves_its_workspaces_figures_too() {
    let server = Server::start().await;
    server.link("a", json!({})).await;
    server.link("b", json!({})).await;
    click_at(&server, 1, &["2026-05-01T10:00:00Z"; 2500]).await;
    click_at(&server, 1, &["2026-06-01T10:00:00Z"]).await;
    click_at(&server, 2, &["2026-05-01T10:01:00Z"]).await;
    let just_before = in_seconds(0);
    server.api("DELETE", "/links/a/stats").ask().await.expect(204);
    // It was still in a spool.
    click_at(&server, 1, &[&just_before]).await;
    server.counts("a", 0, 0).await;
    assert_eq!(server.get("/links/a/stats").await["clicks"], 0);
    let stats = server.get("/stats").await;
    assert_eq!(
        json!([stats["clicks"], stats["visitors"], stats["links"]]),
        json!([1, 1, [{"value": "b", "clicks": 1}]])
    );
    server.status_of("/a").await;
    server.counts("a", 1, 0).await;
}

#[tokio::test]
async fn retention_drops_old_rows_and_keeps_every_total() {
    let mut server = Server::with(&[("WAYPOST_CLICK_RETENTION", "60d")]).await;
    server.link("a", json!({})).await;
    server.stop(Signal::SIGTERM);
    click_at(&server, 1, &["2025-01-31T18:10:00Z", "2025-01-31T18:20:00Z", &in_seconds(-60)]).await;
    server.resume();
    eventually(async || server.instance.select("SELECT count(*) FROM clicks").await == "1").await;
    assert_eq!(series(&server, "tz=Asia/Kathmandu&from=2025-01-31&to=2025-02-01&interval=day").await, ["1", "1"]);
    assert_eq!(server.get("/links/a/stats").await["countries"], json!([{"value": "DE", "clicks": 3}]));
    let filtered = server.get("/stats?country=DE").await;
    assert_eq!(json!([filtered["clicks"], filtered["filtered_since"]]), json!([1, "2025-02-01T00:00:00Z"]));
}

#[tokio::test]
async fn a_tag_on_thousands_of_links_counts_just_those() {
    let server = Server::start().await;
    server.link("other", json!({})).await;
    let links = vec![json!({"url": "https://example.com/", "tags": ["many"]}); 1000];
    for _ in 0..3 {
        server.api("POST", "/links/bulk").json(&json!({"links": links})).ask().await.expect(200);
    }
    for (link, clicks) in [(1, 5), (2, 2000), (3001, 3)] {
        click_at(&server, link, &vec!["2026-06-10T10:00:00Z"; clicks]).await;
    }
    for query in ["tag=many", "tag=many&country=DE"] {
        assert_eq!(pluck(&server.get(&format!("/stats?{query}")).await["links"], "clicks"), ["2000", "3"], "{query}");
    }
}

#[tokio::test]
async fn links_with_one_code_on_two_domains_are_told_apart() {
    let server = Server::start().await;
    for alias in ["a", "b"] {
        server.link(alias, json!({})).await;
    }
    let moved = "INSERT INTO domains (id, host) VALUES (1, 'go.example'); UPDATE links SET (domain_id, code) = (1, 'a') WHERE id = 2";
    server.instance.execute(moved).await;
    for link in [1, 2] {
        click_at(&server, link, &["2026-06-10T10:00:00Z"]).await;
    }
    assert_eq!(pluck(&server.get("/stats").await["links"], "value"), ["a", "go.example/a"]);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_private_database_gives_reports_a_lower_priority() {
    let server = Server::with_user(Instance::managed());
    server.get("/stats").await;
    let reporter =
        "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND query ~ 'SELECT host FROM domains'";
    let status = std::fs::read_to_string(format!("/proc/{}/stat", server.instance.select(reporter).await)).unwrap();
    let niceness: i32 = status.split(' ').nth(18).unwrap().parse().unwrap();
    assert!(niceness >= 10, "{status}");
}
