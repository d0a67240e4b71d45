//! Creating, changing and deleting links.

use nix::sys::signal::Signal;

use crate::harness::*;

#[tokio::test]
async fn a_link_lives_from_create_to_delete_and_back() {
    let server = Server::start().await;
    let link = server.create(json!({"url": "example.com/x", "title": " Hello ", "tags": ["a", "b", "a"]})).await;
    let code = link["code"].as_str().unwrap();
    assert!(code.len() == 7 && code.bytes().all(|byte| byte.is_ascii_alphanumeric()));
    assert_eq!(link["short_url"], format!("https://s.example/{code}"));
    assert_eq!(
        json!([link["url"], link["title"], link["tags"]]),
        json!(["https://example.com/x", "Hello", ["a", "b"]])
    );
    assert_eq!(server.get(&format!("/links/{code}")).await, link);

    let visit = format!("/{code}");
    assert_eq!(server.location_of(&visit).await, "https://example.com/x");
    server.edit(code, json!({"url": "https://example.com/y"})).await;
    assert_eq!(server.location_of(&visit).await, "https://example.com/y");
    assert_eq!(server.edit(code, json!({"enabled": false})).await["status"], "disabled");
    assert_eq!(server.status_of(&visit).await, 410);
    server.edit(code, json!({"enabled": true})).await;

    server.delete(code).await;
    assert_eq!(server.status_of(&visit).await, 410);
    server.api("GET", &format!("/links/{code}")).ask().await.problem(404, "not_found");
    server.api("POST", &format!("/links/{code}/restore")).ask().await.expect(200);
    assert_eq!(server.status_of(&visit).await, 302);
}

#[tokio::test]
async fn in_a_patch_absent_keeps_and_null_clears() {
    let server = Server::start().await;
    server.link("a", json!({"expires_at": in_seconds(3600), "password": "secret", "title": "Kept"})).await;
    let link = server.edit("a", json!({"tags": ["new"]})).await;
    assert!(link["expires_at"].is_string() && link["has_password"] == true);
    let link = server.edit("a", json!({"expires_at": null, "password": null})).await;
    assert_eq!(json!([link["expires_at"], link["has_password"], link["title"]]), json!([null, false, "Kept"]));
    server
        .api("PATCH", "/links/a")
        .json(&json!({"title": "Late", "version": 1}))
        .ask()
        .await
        .problem(409, "edit_conflict");
    assert_eq!(server.edit("a", json!({"title": " Kept ", "version": 1})).await["version"], link["version"]);
}

#[tokio::test]
async fn codes_with_a_slash_or_named_bulk_can_be_addressed() {
    let server = Server::start().await;
    for (alias, path) in [("docs/intro", "docs%2Fintro"), ("bulk", "bulk"), ("메뉴", "메뉴")] {
        server.link(alias, json!({})).await;
        assert_eq!(server.edit(path, json!({"title": "Found"})).await["code"], alias);
        assert_eq!(server.get(&format!("/links/{path}/stats")).await["clicks"], 0);
        server.delete(path).await;
    }
}

#[tokio::test]
async fn bulk_answers_in_order_and_a_bad_link_stops_no_other() {
    let server = Server::start().await;
    let links = json!([{"url": "a.example", "alias": "one"}, {"url": "nope"}, {"url": "b.example", "alias": "ONE"}, {"uri": 1}, 7, {"url": "c.example"}]);
    let results = &server.api("POST", "/links/bulk").json(&json!({"links": links})).ask().await.expect(200)["results"];
    let errors: Vec<_> =
        results.as_array().unwrap().iter().map(|result| result["error"]["code"].as_str().unwrap_or("")).collect();
    assert_eq!(errors, ["", "invalid_field", "alias_taken", "unknown_field", "invalid_body", ""]);
    assert_eq!(pluck(&server.get("/links").await["links"], "url"), ["https://c.example/", "https://a.example/"]);

    let too_many = json!({"links": vec![json!({"url": "a.example"}); 1001]});
    assert_eq!(server.api("POST", "/links/bulk").json(&too_many).ask().await.problem(422, "invalid_field"), "links");
}

#[tokio::test]
async fn of_twenty_creates_of_one_alias_one_wins() {
    let first = Server::start().await;
    let nodes = [&first, &first.second_node()];
    let link = json!({"url": "example.com", "alias": "race"});
    let answers = all_at_once((0..20).map(|n| nodes[n % 2].api("POST", "/links").json(&link))).await;
    assert_eq!((count_with_status(&answers, 201), count_with_status(&answers, 409)), (1, 19));
}

#[tokio::test]
async fn parallel_creates_that_share_new_tags_all_succeed() {
    let server = Server::start().await;
    let bulk = |n: usize| json!({"links": (0..10).map(|m| json!({"url": "example.com", "tags": [format!("t{}", (n + m) % 10), "all"]})).collect::<Vec<_>>()});
    let answers = all_at_once((0..30).map(|n| server.api("POST", "/links/bulk").json(&bulk(n)))).await;
    assert!(answers.iter().all(|answer| answer.status == 200 && !answer.mentions("error")));
    assert_eq!(pluck(&server.get("/tags").await["tags"], "links")[..2], ["300", "30"]);
}

#[tokio::test]
async fn reuse_makes_one_link_even_in_parallel_and_skips_restricted_ones() {
    let first = Server::start().await;
    let nodes = [&first, &first.second_node()];
    first.link("locked", json!({"url": "example.com/page", "password": "secret"})).await;
    first.link("deleted", json!({"url": "example.com/page"})).await;
    first.delete("deleted").await;

    let link = json!({"url": "https://EXAMPLE.com/page", "reuse": true});
    let answers = all_at_once((0..20).map(|n| nodes[n % 2].api("POST", "/links").json(&link))).await;
    assert_eq!((count_with_status(&answers, 201), count_with_status(&answers, 200)), (1, 19));
    assert!(answers.iter().all(|answer| answer.json()["code"] == answers[0].json()["code"]));
    assert_eq!(first.create(json!({"url": "example.com/page", "reuse": true, "max_clicks": 1})).await["max_clicks"], 1);
}

#[tokio::test]
async fn a_repeated_request_gets_the_first_answer_at_once_or_after_a_restart() {
    let mut server = Server::start().await;
    let send = |server: &Server, body: &str| {
        server.api("POST", "/links").header("idempotency-key", "k1").body(body.to_owned())
    };
    send(&server, r#"{"url": "nope"}"#).ask().await.expect(422);
    let answers = all_at_once((0..10).map(|_| send(&server, r#"{"url": "example.com", "title": "t"}"#))).await;
    assert!(answers.iter().all(|answer| answer.status == 201 && answer.text == answers[0].text));

    server.stop(Signal::SIGKILL);
    server.resume();
    assert_eq!(send(&server, r#"{"title":"t","url":"example.com"}"#).ask().await.text, answers[0].text);
    send(&server, r#"{"url": "example.org"}"#).ask().await.problem(422, "idempotency_key_reused");
    assert_eq!(pluck(&server.get("/links").await["links"], "code").len(), 1);
}

#[tokio::test]
async fn a_deleted_alias_goes_to_nobody_but_its_own_workspace() {
    let mut server = Server::start().await;
    assert_eq!(server.status_of("/gh").await, 404);
    server.link("gh", json!({})).await;
    assert_eq!(server.status_of("/gh").await, 302);
    server.counts("gh", 1, 0).await;
    server.delete("gh").await;
    assert_eq!(server.status_of("/gh").await, 410);

    let owner = std::mem::replace(&mut server.key, server.instance.add_user("other@example.com"));
    for alias in ["gh", "GH", "gh/intro"] {
        server.try_create(json!({"url": "evil.example", "alias": alias})).await.problem(409, "alias_taken");
    }
    server.key = owner;
    assert_eq!(server.link("gh", json!({"url": "example.org"})).await["clicks"], 0);
    assert_eq!(server.location_of("/gh").await, "https://example.org/");
}

#[tokio::test]
async fn the_openapi_document_and_its_viewer_are_served() {
    let server = Server::start().await;
    insta::assert_json_snapshot!(server.request("GET", "/api/openapi.json").ask().await.expect(200));
    assert_eq!(server.location_of("/api/docs").await, "/api/docs/");
    assert!(server.visit("/api/docs/").ask().await.mentions("swagger-ui"));
    for probe in ["/api/health", "/api/health/ready"] {
        assert_eq!(server.request("GET", probe).ask().await.expect(200)["status"], "ok");
    }
}

#[tokio::test]
async fn a_deleted_alias_goes_to_only_one_of_the_links_that_ask_for_it_together() {
    let server = Server::start().await;
    server.link("menu", json!({})).await;
    server.delete("menu").await;
    let links = ["menu", "Menu", "new", "new"].map(|alias| json!({"url": "a.example", "alias": alias}));
    let answer = server.api("POST", "/links/bulk").json(&json!({"links": links})).ask().await.expect(200);
    let refusals = answer["results"].as_array().unwrap().iter().map(|result| result["error"]["code"].as_str());
    assert_eq!(Vec::from_iter(refusals), [None, Some("alias_taken"), None, Some("alias_taken")]);
    assert_eq!(server.instance.select("SELECT string_agg(code, ' ' ORDER BY key) FROM addresses").await, "menu new");
}
