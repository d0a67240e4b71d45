//! What metrics, logs and caches in front are told.

use nix::sys::signal::Signal;

use crate::{harness::*, rig::*};

#[tokio::test]
async fn metrics_have_their_own_listener_and_no_label_from_a_request() {
    let server = Server::with_user(observed(Instance::external().await));
    server.cached_link("telltale").await;
    server.link("gone", json!({})).await;
    server.delete("gone").await;
    for path in ["/telltale", "/telltale?telltale", "/gone", "/telltale-unknown", "/metrics"] {
        server.visit(path).header("host", "telltale.example").header("referer", "https://telltale.example").ask().await;
    }
    server.until_metric("waypost_clicks_stored_total", 2).await;
    server.until_metric("waypost_spool_bytes", 0).await;

    let metrics = server.metrics().await;
    assert!(!metrics.contains("telltale") && !metrics.contains("127."));
    for (series, value) in [
        (r#"waypost_visits_total{cache="hit",outcome="redirected"}"#, 2.0),
        (r#"waypost_visits_total{cache="miss",outcome="not_found"}"#, 2.0),
        (r#"waypost_visits_total{cache="miss",outcome="gone"}"#, 1.0),
        (r#"waypost_visit_seconds_bucket{cache="hit",le="+Inf"}"#, 2.0),
        (r#"waypost_pool_connections_limit{pool="main"}"#, 10.0),
        ("waypost_database_up", 1.0),
    ] {
        assert_eq!(total(&metrics, series), value, "{series} in {metrics}");
    }
    let documented = std::fs::read_to_string("docs/operating.md").unwrap();
    for name in metrics.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()) {
        assert!(documented.contains(&format!("`{name}`")), "{name} is not documented");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn logs_are_json_and_hold_no_secret_and_no_visitor_address() {
    let (mut postgres, folder) = (Postgres::new().await, tempfile::tempdir().unwrap());
    let (log, url) = (folder.path().join("log"), format!("{}&password=database-secret", postgres.url()));
    let instance = node_on(&url).with(&[("RUST_LOG", "debug"), ("WAYPOST_REPLICA_URL", &url)]);
    let mut server = Server::with_user(instance.logging_to(&log));
    server.link("a", json!({"password": "link-secret"})).await;
    server.cached_link("b").await;
    for is_up in [true, false] {
        if !is_up {
            postgres.stop();
        }
        let requests = [
            server.visit("/b?token=query-secret"),
            server.request("POST", "/a").form(&[("waypost_from", ""), ("password", "link-secret")]),
            server.request("POST", "/app/sign-in").form(&[("email", EMAIL), ("password", PASSWORD)]),
            server.api("GET", "/links?q=query-secret"),
        ];
        all_at_once(requests.map(|request| request.header("x-forwarded-for", "203.0.113.77"))).await;
    }
    server.stop(Signal::SIGKILL);

    let log = std::fs::read_to_string(log).unwrap();
    assert!(log.contains("/api/links"));
    for line in log.lines() {
        assert!(serde_json::from_str::<Value>(line).is_ok_and(|event| event["level"].is_string()), "{line}");
        for secret in ["-secret", PASSWORD, &server.key, "203.0.113.77", "$argon2"] {
            assert!(!line.contains(secret), "{line}");
        }
    }
}

#[tokio::test]
async fn a_cdn_may_keep_only_redirects_that_are_the_same_for_everybody() {
    let server = Server::with(&[("WAYPOST_CDN_SECONDS", "60")]).await;
    let caching = async |path: &str| server.visit(path).ask().await.header("cache-control").to_owned();
    server.link("plain", json!({})).await;
    assert_eq!(caching("/plain").await, "public, s-maxage=60, max-age=0");
    server.link("ending", json!({"expires_at": in_seconds(59)})).await;
    let ending = caching("/ending").await;
    assert!(ending.starts_with("public") && !ending.contains("=60"), "{ending}");

    server.link("limited", json!({"max_clicks": 5})).await;
    server.link("locked", json!({"password": "open sesame"})).await;
    server.link("ruled", json!({"rules": [{"when": {"country": ["DE"]}, "url": "https://example.de/"}]})).await;
    for path in ["/limited", "/locked", "/ruled", "/plain?ref=me", "/unknown"] {
        assert_eq!(caching(path).await, "private, no-store", "{path}");
    }
    let unlocked = server.request("POST", "/locked").form(&[("waypost_from", ""), ("password", "open sesame")]);
    let unlocked = unlocked.ask().await;
    assert_eq!((unlocked.status, unlocked.header("cache-control")), (303, "private, no-store"));
}
