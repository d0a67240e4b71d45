//! What a visit to a plain link gets.

use crate::harness::*;

#[tokio::test]
async fn a_destination_is_sent_as_a_browser_would_request_it() {
    let server = Server::with(&[("WAYPOST_EXTRA_SCHEMES", "mailto")]).await;
    let long = format!("https://example.com/#{}", "x".repeat(5000));
    let unchanged = [
        "https://example.com/my%20file/",
        "https://example.com/?sig=a%2fb%2bc&next=https%3A%2F%2Fexample.org%2F%3Fq%3Dx%2520y",
        "https://example.com/?flag#part",
        "mailto:team@example.com",
        &long,
    ];
    let changed = [("https://bücher.example/größe", "https://xn--bcher-kva.example/gr%C3%B6%C3%9Fe")];
    for (typed, sent) in unchanged.map(|url| (url, url)).into_iter().chain(changed) {
        let link = server.create(json!({"url": typed})).await;
        // Once from the database and once from the cache.
        for _ in 0..2 {
            let answer = server.visit(&format!("/{}", link["code"].as_str().unwrap())).ask().await;
            assert_eq!((answer.status, answer.header("location")), (302, sent));
            assert_eq!((answer.header("cache-control"), answer.header("set-cookie")), ("private, no-store", ""));
        }
    }
}

#[tokio::test]
async fn a_redirect_echoes_none_of_the_requests_headers() {
    let server = Server::start().await;
    server.link("menu", json!({})).await;
    // Once from the database and then from the cache.
    for _ in 0..3 {
        let answer = server.visit("/menu").header("cookie", "a=1").header("authorization", "Bearer b").ask().await;
        let mut names: Vec<_> = answer.headers.keys().map(|name| name.as_str()).collect();
        names.sort_unstable();
        assert_eq!(names, ["cache-control", "content-length", "date", "location"]);
    }
}

#[tokio::test]
async fn lookup_forgives_punctuation_composition_and_an_aliass_case() {
    let server = Server::start().await;
    server.link("menu", json!({})).await;
    for path in ["/menu/", "/menu.", "/menu).", "/Menu", "/%6Denu"] {
        assert_eq!(server.location_of(path).await, "https://example.com/menu");
    }
    assert_eq!(server.location_of("/menu?fbclid=x").await, "https://example.com/menu?fbclid=x");
    server.link("caf\u{e9}", json!({})).await;
    assert_eq!(server.status_of("/CAFE\u{301}").await, 302);
    for alias in ["MENU", "cafe\u{301}"] {
        server.try_create(json!({"url": "example.org", "alias": alias})).await.problem(409, "alias_taken");
    }
    let code =
        server.create(json!({"url": "example.com", "long_code": true})).await["code"].as_str().unwrap().to_owned();
    assert_eq!((code.len(), server.status_of(&format!("/{code}.")).await), (22, 302));
    for path in [&format!("/{}", code.to_lowercase()), "/menu/more", "/menus", "/%FF", "/%00", "//", &"/a".repeat(4000)]
    {
        let answer = server.visit(path).ask().await;
        assert!(answer.status == 404 && answer.mentions("Link not found"), "{path}");
    }
}

#[tokio::test]
async fn an_expired_link_is_gone_even_when_cached_and_can_be_extended() {
    let server = Server::start().await;
    server.link("soon", json!({"expires_at": in_seconds(5)})).await;
    assert_eq!(server.status_of("/soon").await, 302);
    eventually(async || server.request("HEAD", "/soon").ask().await.status == 410).await;
    assert!(server.visit("/soon").ask().await.mentions("has expired"));
    assert_eq!(server.edit("soon", json!({"title": "Still here"})).await["status"], "expired");
    server.counts("soon", 1, 0).await;
    server.edit("soon", json!({"expires_at": in_seconds(3600)})).await;
    assert_eq!(server.status_of("/soon").await, 302);
}

#[tokio::test]
async fn a_new_link_works_on_another_node_at_once_and_an_edit_follows() {
    let first = Server::start().await;
    let second = first.second_node();
    // A transaction that stays open must delay nothing.
    let mut slow = first.instance.pool().begin().await.unwrap();
    sqlx::query("INSERT INTO changes (change) VALUES ('\"access\"')").execute(&mut *slow).await.unwrap();
    for n in 0..30 {
        assert_eq!(second.status_of(&format!("/n{n}")).await, 404);
        first.link(&format!("n{n}"), json!({})).await;
        assert_eq!(second.status_of(&format!("/n{n}")).await, 302);
    }
    first.edit("n0", json!({"url": "example.org"})).await;
    eventually(async || second.location_of("/n0").await == "https://example.org/").await;
}

#[tokio::test]
async fn a_lookup_that_races_with_an_edit_never_brings_the_old_value_back() {
    let server = Server::start().await;
    server.link("race", json!({})).await;
    for n in 0..60 {
        let url = format!("https://example.com/{n}");
        server.edit("race", json!({"title": n.to_string()})).await;
        tokio::join!(all_at_once((0..8).map(|_| server.visit("/race"))), server.edit("race", json!({"url": url})));
        assert_eq!(server.location_of("/race").await, url);
    }
}

#[tokio::test]
async fn one_code_on_two_domains_is_two_links_and_any_other_host_is_the_default() {
    let server = Server::start().await;
    let add = "INSERT INTO domains (host, workspace_id) VALUES ('xn--bcher-kva.example', 1); INSERT INTO changes (change) VALUES ('\"domains\"')";
    server.instance.execute(add).await;
    let on_own = json!({"url": "own.example", "alias": "x"});
    eventually(async || server.api("POST", "/links?domain=bücher.example").json(&on_own).ask().await.status == 201)
        .await;
    server.link("x", json!({})).await;
    for (host, url) in [
        ("xn--bcher-kva.example", "https://own.example/"),
        ("WWW.xn--bcher-kva.example:443", "https://own.example/"),
        ("app:8080", "https://example.com/x"),
    ] {
        assert_eq!(server.visit("/x").header("host", host).ask().await.location(), url);
    }
    server.counts("x", 1, 0).await;
    server.counts("x?domain=bücher.example", 2, 0).await;
    assert_eq!(server.visit("/api/health").header("host", "xn--bcher-kva.example").ask().await.status, 404);
}

#[tokio::test]
async fn connections_that_the_database_closed_are_replaced_unnoticed() {
    let server = Server::start().await;
    server.link("a", json!({})).await;
    server.link("b", json!({})).await;
    server.status_of("/a").await;
    server.counts("a", 1, 0).await;
    let others =
        "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND state = 'idle'";
    server.instance.execute(&format!("SELECT pg_terminate_backend(pid, 5000) {others}")).await;
    assert_eq!([server.status_of("/b").await, server.status_of("/c").await], [302, 404]);
    server.link("c", json!({})).await;
}

#[tokio::test]
async fn a_generated_code_follows_every_change_to_its_link_and_its_key() {
    let server = Server::start().await;
    let generate = async || {
        let link = server.create(json!({"url": "https://example.com/first"})).await;
        let code = link["code"].as_str().unwrap().to_owned();
        assert_eq!(server.location_of(&format!("/{code}.")).await, "https://example.com/first");
        (format!("/{code}"), code)
    };

    let (path, code) = generate().await;
    assert_eq!(server.instance.select("SELECT code FROM plain_links").await, code);
    server.edit(&code, json!({"url": "https://example.com/second"})).await;
    assert_eq!(server.location_of(&path).await, "https://example.com/second");
    server.edit(&code, json!({"enabled": false})).await;
    assert_eq!(server.status_of(&path).await, 410);
    server.edit(&code, json!({"enabled": true, "alias": "Renamed"})).await;
    assert_eq!([server.status_of(&path).await, server.status_of("/renamed").await], [302, 302]);

    let (path, code) = generate().await;
    server.delete(&code).await;
    assert_eq!(server.status_of(&path).await, 410);

    let (path, code) = generate().await;
    let flip = |c: char| if c.is_ascii_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
    let twin: String = code.chars().map(flip).collect();
    // A code of digits alone has no twin.
    if twin != code {
        assert_eq!(server.status_of(&format!("/{twin}")).await, 404);
        stdout(server.instance.import(format!("code,url\n{twin},https://example.com/twin\n"), &[]));
        eventually(async || server.status_of(&format!("/{twin}")).await == 302).await;
        assert_eq!(server.location_of(&format!("/{twin}")).await, "https://example.com/twin");
        assert_eq!(server.location_of(&path).await, "https://example.com/first");
    }
}
