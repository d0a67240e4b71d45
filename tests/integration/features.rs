//! Schedules, limits, passwords, rules, forwarding, history, previews, cards and statuses.

use nix::sys::signal::Signal;

use crate::harness::*;

const SECRET: &str = "https://hidden.example/";

fn confirm(server: &Server, path: &str, password: &str) -> reqwest::RequestBuilder {
    server
        .request("POST", path)
        .header("user-agent", DESKTOP)
        .form(&[("waypost_from", "https://chat.example"), ("password", password)])
}

async fn assert_hidden(server: &Server, code: &str) {
    let path = format!("/{code}");
    for request in [
        server.request("HEAD", &path).header("user-agent", DESKTOP),
        server.visit(&path).header("sec-purpose", "prefetch"),
        server.visit_as(MASTODON, &path),
        server.visit_as("curl/8.5.0", &path),
        server.visit(&format!("{path}+")),
    ] {
        assert!(!request.ask().await.mentions("hidden.example"));
    }
}

#[tokio::test]
async fn a_link_waits_for_its_start_and_falls_back_after_its_expiry() {
    let server = Server::start().await;
    server.link("sale", json!({"url": SECRET, "starts_at": in_seconds(3600), "expired_url": "example.com/over"})).await;
    assert!(server.visit("/sale").ask().await.mentions("not open yet"));
    assert!(!confirm(&server, "/sale", "").ask().await.mentions("hidden.example"));
    assert_hidden(&server, "sale").await;
    server.edit("sale", json!({"starts_at": in_seconds(-60), "expires_at": in_seconds(4)})).await;
    assert_eq!(server.location_of("/sale").await, SECRET);
    eventually(async || server.location_of("/sale").await == "https://example.com/over").await;
}

#[tokio::test]
async fn an_operator_can_set_a_default_lifetime_and_purge_ended_links() {
    let mut server = Server::with(&[("WAYPOST_DEFAULT_LIFETIME", "30d"), ("WAYPOST_PURGE_AFTER", "7d")]).await;
    for alias in ["old", "recent", "deleted"] {
        assert!(server.link(alias, json!({})).await["expires_at"].as_str().unwrap() > in_seconds(29 * 86_400).as_str());
    }
    assert!(server.link("forever", json!({"expires_at": null})).await["expires_at"].is_null());
    let age = "UPDATE links SET expires_at = now() - interval '8 days' WHERE code = 'old';
               UPDATE links SET expires_at = now() - interval '6 days' WHERE code = 'recent';
               UPDATE links SET deleted_at = now() - interval '8 days' WHERE code = 'deleted'";
    server.instance.execute(age).await;
    server.stop(Signal::SIGTERM);
    server.resume();
    eventually(async || server.status_of("/old").await == 404).await;
    assert_eq!([server.status_of("/deleted").await, server.status_of("/recent").await], [404, 410]);
    server.key = server.instance.add_user("other@example.com");
    server.link("old", json!({})).await;
}

#[tokio::test]
async fn two_hundred_parallel_visits_on_two_nodes_use_a_limit_of_ten_exactly() {
    let first = Server::start().await;
    let nodes = [&first, &first.second_node()];
    first.link("ten", json!({"max_clicks": 10})).await;
    let answers = all_at_once((0..200).map(|n| nodes[n % 2].visit("/ten"))).await;
    assert_eq!((count_with_status(&answers, 302), count_with_status(&answers, 410)), (10, 190));
    first.counts("ten", 10, 0).await;
    first.edit("ten", json!({"max_clicks": 11})).await;
    assert_eq!([first.status_of("/ten").await, first.status_of("/ten").await], [302, 410]);
}

#[tokio::test]
async fn previews_neither_use_nor_see_a_one_time_link() {
    let server = Server::start().await;
    server.link("once", json!({"url": SECRET, "max_clicks": 1})).await;
    assert_hidden(&server, "once").await;
    assert!(server.visit_as(MASTODON, "/once").ask().await.mentions("Continue"));
    assert_eq!(server.location_of("/once").await, SECRET);
    assert_eq!(confirm(&server, "/once", "").ask().await.status, 410);
    server.counts("once", 1, 3).await;
}

#[tokio::test]
async fn a_password_guards_a_limited_link_and_the_form_is_never_posted_on() {
    let server = Server::start().await;
    let fields = json!({"url": SECRET, "password": "sesame", "max_clicks": 1, "redirect_status": 307, "card": {"title": "Secret"}});
    assert!(!server.link("door", fields).await.to_string().contains("argon2"));
    assert_hidden(&server, "door").await;
    assert!(server.visit("/door").ask().await.mentions("needs a password"));
    let wrong = confirm(&server, "/door", "wrong").ask().await;
    assert!(wrong.status == 403 && !wrong.mentions("hidden.example"));
    let right = confirm(&server, "/door", "sesame").ask().await;
    assert_eq!(
        (right.status, right.header("location"), right.header("cache-control")),
        (303, SECRET, "private, no-store")
    );
    assert_eq!(confirm(&server, "/door", "sesame").ask().await.status, 410);
    server.counts("door", 1, 2).await;
    assert_eq!(pluck(&server.get("/links/door/stats").await["referrers"], "value"), ["chat.example"]);

    server.edit("door", json!({"password": null, "max_clicks": null})).await;
    assert_eq!(confirm(&server, "/door", "sesame").ask().await.status, 303);
    assert!(!server.get("/links/door/history").await.to_string().contains("argon2"));
}

#[tokio::test]
async fn password_guesses_are_limited_across_nodes_for_the_guesser_alone() {
    let first = Server::start().await;
    let nodes = [&first, &first.second_node()];
    first.link("door", json!({"password": "sesame"})).await;
    let answers = all_at_once((0..14).map(|n| confirm(nodes[n % 2], "/door", "wrong"))).await;
    assert_eq!((count_with_status(&answers, 403), count_with_status(&answers, 429)), (10, 4));
    assert_eq!(confirm(&first, "/door", "sesame").header("x-forwarded-for", "192.0.2.1").ask().await.status, 303);
}

#[tokio::test]
async fn the_first_matching_rule_wins_and_forwarding_applies_to_it() {
    let server = Server::start().await;
    let rule = |when: Value, name: &str| json!({"when": when, "url": format!("https://{name}.example/base")});
    let rules = [
        rule(json!({"until": in_seconds(-60)}), "past"),
        rule(json!({"query": {"v": "2"}, "from": in_seconds(-60)}), "query"),
        rule(json!({"os": ["ios"], "country": ["de"]}), "german-ios"),
        rule(json!({"device": ["mobile", "tablet"]}), "mobile"),
        rule(json!({"language": ["pt"]}), "portuguese"),
    ];
    server.link("go", json!({"rules": rules, "forward_path": true})).await;
    for (request, expected) in [
        (server.visit_as(IPHONE, "/go/a%20b?v=2"), "https://query.example/base/a%20b?v=2"),
        (server.visit_as(IPHONE, "/go").header("x-forwarded-for", "129.187.255.1"), "https://german-ios.example/base"),
        (server.visit_as(IPHONE, "/go?v=1"), "https://mobile.example/base?v=1"),
        (server.visit("/go").header("accept-language", "pt-BR,en"), "https://portuguese.example/base"),
        (server.visit("/go").header("accept-language", "en,pt"), "https://example.com/go"),
    ] {
        assert_eq!(request.ask().await.location(), expected);
    }
    server.counts("go", 5, 0).await;
    let served = pluck(&server.get("/links/go/stats").await["destinations"], "value");
    assert_eq!((served.len(), served[0].as_str(), served[4].as_str()), (5, "(none)", "https://query.example/base"));
}

#[tokio::test]
async fn a_split_follows_its_weights_and_keeps_a_visitor_on_one_variant() {
    let first = Server::start().await;
    let second = first.second_node();
    first.link("ab", json!({"split": [{"url": "a.example", "weight": 3}, {"url": "b.example", "weight": 1}]})).await;
    let mut on_a = 0;
    for n in 0..400 {
        let visit = |server: &Server| {
            server.visit("/ab").header("x-forwarded-for", format!("10.1.{}.{}", n / 200, n % 200)).ask()
        };
        let (one, other) = tokio::join!(visit(&first), visit(&second));
        assert_eq!((one.location(), one.header("set-cookie")), (other.location(), ""));
        on_a += usize::from(one.location() == "https://a.example/");
    }
    assert!((270..330).contains(&on_a), "{on_a}");
}

#[tokio::test]
async fn queries_and_paths_are_forwarded_within_bounds() {
    let server = Server::start().await;
    server.link("docs", json!({"url": "example.com/v1/?utm_source=mine#top", "forward_path": true})).await;
    server.link("docs/own", json!({})).await;
    server.link("signed", json!({"url": "example.com/?sig=a%2fb"})).await;
    for (path, expected) in [
        (
            "/docs?qr&Sales%20Region=West&utm_source=mailer",
            "https://example.com/v1/?utm_source=mine&Sales%20Region=West#top",
        ),
        ("/Docs/intro/Part.", "https://example.com/v1/intro/Part.?utm_source=mine#top"),
        ("/docs//evil.example", "https://example.com/v1//evil.example?utm_source=mine#top"),
        ("/docs/own", "https://example.com/docs/own"),
        ("/signed?fbclid=x", "https://example.com/?sig=a%2fb"),
    ] {
        assert_eq!(server.location_of(path).await, expected);
    }
    assert_eq!(server.status_of("/docs/..%2Fsecret").await, 404);
    server.edit("signed", json!({"forward_query": true, "utm": {"campaign": "a b"}})).await;
    assert_eq!(server.location_of("/signed?x").await, "https://example.com/?sig=a%2fb&utm_campaign=a+b&x");
}

#[tokio::test]
async fn a_renamed_link_keeps_its_old_address_its_clicks_and_its_history() {
    let server = Server::start().await;
    server.link("old", json!({})).await;
    server.link("taken", json!({})).await;
    server.status_of("/old").await;
    assert_eq!(
        server.edit("old", json!({"alias": "new", "url": "example.org"})).await["short_url"],
        "https://s.example/new"
    );
    server.api("PATCH", "/links/new").json(&json!({"alias": "Taken"})).ask().await.problem(409, "alias_taken");
    server.try_create(json!({"url": "example.net", "alias": "old"})).await.problem(409, "alias_taken");
    assert_eq!([server.location_of("/old").await, server.location_of("/new").await], ["https://example.org/"; 2]);
    server.counts("new", 3, 0).await;
    assert_eq!(server.get("/stats").await["links"], json!([{"value": "new", "clicks": 3}]));

    server.edit("new", json!({"title": "Stays"})).await;
    let history = server.get("/links/old/history").await;
    assert_eq!(history["codes"], json!(["new", "old"]));
    let change = &history["changes"][1];
    assert_eq!(
        json!([change["changed_by"], change["before"]]),
        json!([EMAIL, {"alias": "old", "url": "https://example.com/old"}])
    );
    let link = server.api("POST", "/links/new/history/2/revert").ask().await.expect(200);
    assert_eq!(json!([link["code"], link["title"]]), json!(["old", "Stays"]));
    assert_eq!(server.location_of("/new").await, "https://example.com/old");
    assert_eq!(server.edit("old", json!({"alias": "OLD"})).await["code"], "OLD");
}

#[tokio::test]
async fn a_plus_previews_and_a_card_is_shown_to_preview_bots_as_text() {
    let server = Server::start().await;
    let card = json!({"title": "</title><script>x", "description": "\"Quoted\"", "image_url": "example.com/i.png"});
    server.link("a", json!({"card": card})).await;
    let preview = server.visit("/a+").ask().await;
    assert!(preview.status == 200 && preview.mentions("https://example.com/a"));
    let shown = server.visit_as(MASTODON, "/a").ask().await;
    assert!(
        shown.mentions("og:image") && shown.mentions("&quot;Quoted&quot;") && !shown.mentions("<script>"),
        "{}",
        shown.text
    );
    assert_eq!([server.visit_as("Googlebot/2.1", "/a").ask().await.status, server.status_of("/a").await], [302, 302]);
    server.counts("a", 1, 2).await;
}

#[tokio::test]
async fn a_permanent_redirect_is_cached_for_a_bounded_time_and_only_when_plain() {
    let server = Server::start().await;
    let caching = async |fields: Value| {
        server.edit("a", fields).await;
        let answer = server.visit("/a").ask().await;
        (
            answer.status,
            answer.header("cache-control").strip_prefix("private, max-age=").map(|age| age.parse::<i64>().unwrap()),
        )
    };
    server.link("a", json!({})).await;
    assert_eq!(caching(json!({"redirect_status": 307})).await, (307, None));
    assert_eq!(caching(json!({"redirect_status": 301})).await, (301, Some(86_400)));
    std::assert_matches!(
        caching(json!({"redirect_status": 308, "expires_at": in_seconds(600)})).await,
        (308, Some(1..600))
    );
    assert_eq!(caching(json!({"max_clicks": 99})).await, (308, None));
    assert_eq!(
        caching(json!({"max_clicks": null, "rules": [{"when": {"os": ["iOS"]}, "url": "a.example"}]})).await,
        (308, None)
    );
}

#[tokio::test]
async fn a_preview_shows_only_what_a_plain_visit_could_reach_now() {
    let server = Server::start().await;
    let rules = json!([{"when": {"query": {"key": "k"}}, "url": SECRET}, {"when": {"until": in_seconds(3600)}, "url": "soon.example"}]);
    server.link("launch", json!({"url": SECRET, "rules": rules})).await;
    let preview = server.visit("/launch+").ask().await;
    assert!(preview.mentions("soon.example") && !preview.mentions("hidden.example"));
}

#[tokio::test]
async fn only_a_get_or_the_button_uses_a_limited_link_up() {
    let server = Server::start().await;
    server.link("once", json!({"url": SECRET, "max_clicks": 1})).await;
    for method in ["DELETE", "POST"] {
        assert!(!server.request(method, "/once").header("user-agent", DESKTOP).ask().await.mentions("hidden.example"));
    }
    assert_eq!(confirm(&server, "/once", "").header("sec-purpose", "prefetch").ask().await.status, 303);
    server.counts("once", 1, 0).await;
}

#[tokio::test]
async fn long_destinations_that_begin_alike_are_counted_apart() {
    let server = Server::start().await;
    let rule =
        |name: &str| json!({"when": {"query": {name: ""}}, "url": format!("example.com/{}{name}", "x".repeat(400))});
    server.link("go", json!({"rules": [rule("a"), rule("b")]})).await;
    all_at_once([server.visit("/go?a"), server.visit("/go?b")]).await;
    server.counts("go", 2, 0).await;
    assert_eq!(pluck(&server.get("/links/go/stats").await["destinations"], "clicks"), ["1", "1"]);
}

#[tokio::test]
async fn reuse_hands_out_neither_a_long_code_nor_a_chosen_expiry() {
    let server = Server::with(&[("WAYPOST_DEFAULT_LIFETIME", "30d")]).await;
    server.create(json!({"url": "example.com", "long_code": true})).await;
    server.create(json!({"url": "example.com", "expires_at": in_seconds(600)})).await;
    let plain = server.create(json!({"url": "example.com", "reuse": true})).await;
    assert_eq!(
        server.try_create(json!({"url": "example.com", "reuse": true})).await.expect(200)["code"],
        plain["code"]
    );
}

#[tokio::test]
async fn removing_a_tag_is_a_change_that_can_be_reverted() {
    let server = Server::start().await;
    server.link("a", json!({"tags": ["old"]})).await;
    server.api("DELETE", "/tags/old").ask().await.expect(204);
    assert_eq!(server.api("POST", "/links/a/history/2/revert").ask().await.expect(200)["tags"], json!(["old"]));
    server.api("POST", "/links/a/restore").ask().await.problem(409, "link_not_deleted");
}
