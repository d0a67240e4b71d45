//! Bad input gets a problem document that names its cause, and stores nothing.

use crate::harness::*;

#[tokio::test]
async fn a_bad_field_is_named() {
    let server = Server::start().await;
    let rule = |when: Value, url: &str| json!([{"when": {"device": ["mobile"]}, "url": "a.example"}, {"when": when, "url": url}]);
    for (name, value, field) in [
        ("url", json!(null), "url"),
        ("url", json!(7), "url"),
        ("url", json!("javascript:alert(1)"), "url"),
        ("url", json!("mailto:team@example.com"), "url"),
        ("url", json!("https://example.com/\0"), "url"),
        ("url", json!("https://s.example/loop"), "url"),
        ("alias", json!("a?b"), "alias"),
        ("alias", json!("a\0"), "alias"),
        ("alias", json!("login"), "alias"),
        ("title", json!("a\0b"), "title"),
        ("title", json!("x".repeat(501)), "title"),
        ("tags", json!(["a\0"]), "tags"),
        ("tags", json!((0..51).map(|n| n.to_string()).collect::<Vec<_>>()), "tags"),
        ("expires_at", json!("2020-01-01T00:00:00Z"), "expires_at"),
        ("expires_at", json!("tomorrow"), "expires_at"),
        ("starts_at", json!("-9999-01-01T00:00:00Z"), "starts_at"),
        ("starts_at", json!(in_seconds(7200)), "starts_at"),
        ("max_clicks", json!(0), "max_clicks"),
        ("password", json!(""), "password"),
        ("password", json!("secret\n"), "password"),
        ("redirect_status", json!(200), "redirect_status"),
        ("expired_url", json!("data:text/html,x"), "expired_url"),
        ("rules", rule(json!({"os": ["iOS"]}), "file:///etc/passwd"), "rules[1].url"),
        ("rules", rule(json!({}), "a.example"), "rules[1].when"),
        ("rules", rule(json!({"country": ["Germany"]}), "a.example"), "rules[1].when.country"),
        ("rules", rule(json!({"query": {"a\0": ""}}), "a.example"), "rules[1].when.query"),
        ("split", json!([{"url": "a.example", "weight": 1}]), "split"),
        ("split", json!([{"url": "a.example", "weight": 1}, {"url": "b.example", "weight": 0}]), "split[1].weight"),
        ("card", json!({"image_url": "javascript:x"}), "card.image_url"),
    ] {
        let mut link = json!({"url": "example.com", "expires_at": in_seconds(3600)});
        link[name] = value;
        assert_eq!(server.try_create(link).await.problem(422, "invalid_field"), field);
    }
    assert_eq!(
        server.try_create(json!({"url": "example.com", "titel": "x"})).await.problem(422, "unknown_field"),
        "titel"
    );
    assert_eq!(server.instance.select("SELECT count(*) FROM addresses").await, "0");
}

#[tokio::test]
async fn a_bad_request_gets_a_problem_document() {
    let server = Server::start().await;
    let post = |body: Vec<u8>| server.api("POST", "/links").body(body).ask();
    for malformed in [&b""[..], b"{", b"{\"url\": \"a.example\"} x", b"{\"url\": \"\xFF\"}", b"url=a.example"] {
        post(malformed.to_vec()).await.problem(400, "malformed_json");
    }
    post(br#"["a.example"]"#.to_vec()).await.problem(422, "invalid_body");
    post(vec![b' '; (1 << 20) + 1]).await.problem(413, "body_too_large");
    for (query, field) in [
        ("limit=0", "limit"),
        ("limit=x", "limit"),
        ("limit=", "limit"),
        ("sort=", "sort"),
        ("sort=best", "sort"),
        ("cursor=0.1", "cursor"),
        ("q=%00", "q"),
        ("tag=%00", "tag"),
    ] {
        assert_eq!(server.api("GET", &format!("/links?{query}")).ask().await.problem(422, "invalid_field"), field);
    }
    for path in ["/links/%00", "/links/%FF", "/links/a/b", "/nothing"] {
        server.api("GET", path).ask().await.problem(404, "not_found");
    }
    server.api("PUT", "/links").ask().await.problem(405, "method_not_allowed");
    assert_eq!(server.api("GET", "/links/a?domain=nobody.example").ask().await.problem(422, "invalid_field"), "domain");
}
