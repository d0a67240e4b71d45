//! Keys, workspaces and rate limits.

use crate::harness::*;

#[tokio::test]
async fn a_key_neither_sees_nor_changes_another_workspace() {
    let mut server = Server::start().await;
    server.link("mine", json!({"tags": ["private"]})).await;
    server.edit("mine", json!({"title": "Mine"})).await;
    server.status_of("/mine").await;
    server.counts("mine", 1, 0).await;

    server.key = server.instance.add_user("other@example.com");
    for (method, path) in [
        ("GET", ""),
        ("PATCH", ""),
        ("DELETE", ""),
        ("POST", "/restore"),
        ("GET", "/stats"),
        ("DELETE", "/stats"),
        ("GET", "/clicks"),
        ("PUT", "/share"),
        ("DELETE", "/share"),
        ("GET", "/history"),
        ("POST", "/history/2/revert"),
    ] {
        server.api(method, &format!("/links/mine{path}")).body("{}").ask().await.problem(404, "not_found");
    }
    server.api("DELETE", "/tags/private").ask().await.problem(404, "not_found");
    for path in [
        "/links",
        "/links?q=mine",
        "/links?tag=private&sort=clicks",
        "/tags",
        "/stats",
        "/stats?tag=private",
        "/clicks",
    ] {
        let answer = server.api("GET", path).ask().await;
        assert!(answer.status == 200 && !answer.text.contains("mine") && !answer.text.contains("private"), "{path}");
    }
    server.create(json!({"url": "https://example.com/mine", "reuse": true})).await;
}

#[tokio::test]
async fn a_read_only_key_changes_nothing() {
    let mut server = Server::start().await;
    server.link("a", json!({"tags": ["t"]})).await;
    server.key = stdout(server.instance.run(&["key", "add", EMAIL, "--read-only"], "")).trim().to_owned();
    for (method, path, body) in [
        ("POST", "/links", r#"{"url": "a.example"}"#),
        ("POST", "/links/bulk", r#"{"links": []}"#),
        ("PATCH", "/links/a", "{}"),
        ("DELETE", "/links/a", ""),
        ("DELETE", "/links/a/stats", ""),
        ("PUT", "/links/a/share", ""),
        ("DELETE", "/tags/t", ""),
    ] {
        server.api(method, path).body(body).ask().await.problem(403, "forbidden");
    }
    server.get("/links/a").await;
}

#[tokio::test]
async fn a_missing_wrong_or_expired_key_is_refused() {
    let mut server = Server::start().await;
    server.request("GET", "/api/links").ask().await.problem(401, "missing_key");
    server.request("GET", "/api/links").bearer_auth("wp_wrong").ask().await.problem(401, "invalid_key");
    server.key =
        stdout(server.instance.run(&["key", "add", EMAIL, "--expires-at", &in_seconds(3600)], "")).trim().to_owned();
    server.instance.execute("UPDATE api_keys SET expires_at = now()").await;
    server.api("GET", "/links").ask().await.problem(401, "invalid_key");
}

/// Sends requests until one is refused, and returns how many were let through before it.
async fn until_throttled(request: impl Fn(usize) -> reqwest::RequestBuilder, refusal: &str) -> usize {
    for round in 0..2000 {
        let answers = all_at_once((0..50).map(|n| request(round * 50 + n))).await;
        if let Some(refused) = answers.iter().find(|answer| answer.status == 429) {
            assert!(refused.header("retry-after").parse::<u32>().unwrap() >= 1);
            refused.shows(429, refusal);
            return round * 50;
        }
    }
    panic!("never throttled");
}

#[tokio::test]
async fn keys_and_clients_have_limits_of_their_own() {
    let server = Server::with(&[("WAYPOST_RATE_LIMITS", "on")]).await;
    let from = |n: usize| format!("10.0.{}.{}", n / 256 % 256, n % 256);
    assert!(
        until_throttled(|n| server.api("GET", "/links?limit=x").header("x-forwarded-for", from(n)), "rate_limited")
            .await
            >= 2000
    );
    assert!(
        until_throttled(|_| server.request("GET", "/api/links").header("x-forwarded-for", "192.0.2.1"), "rate_limited")
            .await
            >= 4000
    );
    let other = server.instance.add_user("other@example.com");
    server.request("GET", "/api/links").bearer_auth(other).ask().await.expect(200);
}

#[tokio::test]
async fn the_compatible_apis_share_those_limits_and_refuse_in_their_own_form() {
    let server = Server::with(&[("WAYPOST_RATE_LIMITS", "on")]).await;
    let yourls = |key: &str| server.request("GET", &format!("/yourls-api.php?action=version&signature={key}"));
    let shlink = |key: &str| server.request("GET", "/rest/v3/tags?page=x").header("x-api-key", key);
    let from = |n: usize| format!("10.0.{}.{}", n / 256 % 256, n % 256);
    assert!(until_throttled(|n| yourls(&server.key).header("x-forwarded-for", from(n)), "<message>").await >= 2000);
    until_throttled(|n| shlink(&server.key).header("x-forwarded-for", from(n)), "shlink.io/api/error").await;
    assert!(until_throttled(|_| shlink(""), "shlink.io/api/error").await >= 4000);
    until_throttled(|_| yourls(""), r#""message""#).await;
}

#[tokio::test]
async fn a_guesser_is_refused_but_real_links_still_work_from_the_same_address() {
    let server = Server::with(&[("WAYPOST_RATE_LIMITS", "on")]).await;
    server.link("real", json!({})).await;
    assert!(until_throttled(|n| server.visit(&format!("/guess{n}")), "Too many").await >= 100);
    assert_eq!(server.status_of("/real").await, 302);
    assert_eq!(server.visit("/guess").header("x-forwarded-for", "192.0.2.1").ask().await.status, 404);
}
