//! Lists, search and tags.

use crate::harness::*;

async fn codes(server: &Server, query: &str) -> Vec<String> {
    let (mut codes, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = server.get(&format!("/links?{query}&cursor={cursor}")).await;
        codes.extend(pluck(&page["links"], "code"));
        let Some(next) = page["next_cursor"].as_str() else { return codes };
        cursor = next.to_owned();
    }
}

#[tokio::test]
async fn every_sort_pages_through_each_link_once() {
    let server = Server::start().await;
    for alias in ["a", "b", "c", "d", "e"] {
        server.link(alias, json!({})).await;
    }
    for path in ["/b", "/b", "/b", "/d", "/d", "/a"] {
        server.status_of(path).await;
    }
    server.counts("a", 1, 0).await;
    assert_eq!(codes(&server, "limit=2").await, ["e", "d", "c", "b", "a"]);
    assert_eq!(codes(&server, "limit=2&sort=clicks").await, ["b", "d", "a", "e", "c"]);
    assert_eq!(codes(&server, "limit=2&sort=last_click").await, ["a", "d", "b", "e", "c"]);
    assert_eq!(codes(&server, "limit=1&sort=clicks&q=example").await, ["b", "d", "a", "e", "c"]);
}

#[tokio::test]
async fn search_finds_codes_titles_tags_and_destinations_as_plain_text() {
    let server = Server::start().await;
    server.link("one", json!({"title": "Größe 100% off", "tags": ["Winter"]})).await;
    server.link("two", json!({"url": "https://bücher.example/a_b", "title": "東京の地図"})).await;
    for (search, found) in [
        ("GRÖSSE", "one"),
        ("winter 100%25", "one"),
        ("%25", ""),
        ("00%25+o", "one"),
        ("tw", "two"),
        ("bücher", "two"),
        ("a_b", "two"),
        ("o_e", ""),
        ("地図", "two"),
        ("https://s.example/two", "two"),
        ("https://xn--bcher-kva.example/a_b", "two"),
        ("';--", ""),
    ] {
        assert_eq!(codes(&server, &format!("q={search}")).await.concat(), found, "{search}");
    }
    let words = |count| format!("q={}zzzzz", "example+".repeat(count));
    assert_eq!(codes(&server, &words(49)).await.concat(), "");
    assert_eq!(server.api("GET", &format!("/links?{}", words(50))).ask().await.problem(422, "invalid_field"), "q");
}

#[tokio::test]
async fn a_match_far_down_the_list_is_found() {
    let server = Server::start().await;
    server.link("needle", json!({"tags": ["rare"], "enabled": false})).await;
    for _ in 0..4 {
        server
            .api("POST", "/links/bulk")
            .json(&json!({"links": vec![json!({"url": "hay.example"}); 800]}))
            .ask()
            .await
            .expect(200);
    }
    for query in ["q=needle", "tag=rare&sort=clicks", "status=disabled"] {
        assert_eq!(codes(&server, query).await, ["needle"]);
    }
    assert_eq!(codes(&server, "q=hay.example&limit=1000").await.len(), 3200);
}

#[tokio::test]
async fn the_status_filter_agrees_with_each_links_status() {
    let server = Server::start().await;
    server.link("active", json!({"expires_at": in_seconds(3600), "max_clicks": 5})).await;
    server.link("scheduled", json!({"starts_at": in_seconds(3600)})).await;
    server.link("expired", json!({"max_clicks": 1})).await;
    server.link("used_up", json!({"max_clicks": 1})).await;
    server.link("disabled", json!({"enabled": false, "starts_at": in_seconds(3600)})).await;
    server.link("deleted", json!({"enabled": false})).await;
    server.delete("deleted").await;
    server.instance.execute("UPDATE links SET expires_at = now(), uses = 1 WHERE code = 'expired'").await;
    server.status_of("/used_up").await;
    for status in ["active", "scheduled", "expired", "used_up", "disabled", "deleted"] {
        let links = &server.get(&format!("/links?status={status}")).await["links"];
        assert_eq!([pluck(links, "code"), pluck(links, "status")], [[status], [status]]);
    }
    assert_eq!(codes(&server, "").await.len(), 5);
}

#[tokio::test]
async fn tags_are_counted_renamed_merged_and_removed() {
    let server = Server::start().await;
    server.link("a", json!({"tags": ["old", "new"]})).await;
    server.link("b", json!({"tags": ["old", "other"]})).await;
    server.link("c", json!({"tags": ["gone"]})).await;
    server.delete("c").await;
    server.api("PATCH", "/tags/old").json(&json!({"name": "new"})).ask().await.expect(204);
    assert_eq!(server.get("/tags").await["tags"], json!([{"name": "new", "links": 2}, {"name": "other", "links": 1}]));
    assert_eq!(codes(&server, "q=new").await, ["b", "a"]);
    server.api("DELETE", "/tags/new").ask().await.expect(204);
    assert_eq!(pluck(&server.get("/links").await["links"], "tags"), [r#"["other"]"#, "[]"]);
}
