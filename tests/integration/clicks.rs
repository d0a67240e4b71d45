//! What is counted, and what is stored about it.

use nix::sys::signal::Signal;

use crate::harness::*;

#[tokio::test]
async fn head_requests_and_prefetches_are_redirected_but_not_counted() {
    let server = Server::start().await;
    server.link("a", json!({})).await;
    server.request("HEAD", "/a").header("user-agent", DESKTOP).ask().await.location();
    server.visit("/a").header("sec-purpose", "prefetch;prerender").ask().await.location();
    server.visit("/a").header("purpose", "prefetch").ask().await.location();
    server.visit_as("curl/8.5.0", "/a").ask().await.location();
    server.counts("a", 0, 1).await;
}

#[tokio::test]
async fn a_thousand_previews_and_two_people_are_two_clicks() {
    let server = Server::start().await;
    server.link("a", json!({})).await;
    for _ in 0..10 {
        all_at_once((0..100).map(|_| server.visit_as(MASTODON, "/a"))).await;
    }
    all_at_once([server.visit("/a"), server.visit_as(IPHONE, "/a")]).await;
    server.counts("a", 2, 1000).await;
    let stats = server.get("/links/a/stats").await;
    assert_eq!(json!([stats["clicks"], stats["visitors"], stats["bots"]]), json!([2, 2, 1000]));
}

#[tokio::test]
async fn a_click_is_enriched_and_nothing_that_identifies_is_stored() {
    let server = Server::start().await;
    server.link("a", json!({})).await;
    let visit = server.visit_as(IPHONE, "/a?qr&utm_source=Mail%00er&utm_medium=a+b&utm_campaign=%FF&token=hush");
    let visit = visit.header("x-forwarded-for", "129.187.255.1").header("accept-language", "de-AT,de;q=0.9");
    visit.header("referer", "https://www.example.org/hush\"><script>").ask().await.location();
    server.counts("a", 1, 0).await;
    let row = "SELECT concat_ws('|', country, device, browser, os, referrer, language, via, utm_source, utm_medium, utm_campaign) FROM clicks";
    assert_eq!(server.instance.select(row).await, "DE|mobile|Safari|iOS|example.org|de|qr|Mailer|a b|\u{FFFD}");
    let stored = server.instance.select("SELECT clicks FROM clicks").await;
    assert!(["129.187", "Mozilla", "hush"].iter().all(|secret| !stored.contains(secret)), "{stored}");
}

#[tokio::test]
async fn a_forwarded_address_from_an_untrusted_peer_is_ignored() {
    let server = Server::with(&[("WAYPOST_TRUSTED_PROXIES", "10.0.0.0/8")]).await;
    server.link("a", json!({})).await;
    all_at_once(["129.187.255.1", "8.8.8.8"].map(|address| server.visit("/a").header("x-forwarded-for", address)))
        .await;
    server.counts("a", 2, 0).await;
    let stats = server.get("/stats").await;
    assert_eq!(json!([stats["visitors"], stats["countries"]]), json!([1, [{"value": "(none)", "clicks": 2}]]));
}

#[tokio::test]
async fn a_visitor_is_the_same_on_every_node() {
    let first = Server::start().await;
    let second = first.second_node();
    first.link("a", json!({})).await;
    all_at_once([first.visit("/a"), second.visit("/a")]).await;
    first.counts("a", 2, 0).await;
    let per_day = "SELECT count(DISTINCT visitor) = count(DISTINCT date_trunc('day', clicked_at, 'UTC')) FROM clicks";
    assert_eq!(first.instance.select(per_day).await, "true");
}

#[tokio::test]
async fn sigterm_under_load_answers_what_it_accepted_and_loses_no_click() {
    let mut server = Server::start().await;
    server.link("a", json!({})).await;
    let visitor = |request: reqwest::RequestBuilder| async move {
        let mut served = 0;
        while let Ok(response) = request.try_clone().unwrap().send().await {
            assert_eq!(response.status(), 302);
            served += 1;
        }
        served
    };
    let visitors: Vec<_> = (0..8).map(|_| tokio::spawn(visitor(server.visit("/a")))).collect();
    eventually(async || server.get("/links/a").await["clicks"] != 0).await;
    assert!(server.stop(Signal::SIGTERM).success());
    let served: u64 = futures_util::future::try_join_all(visitors).await.unwrap().into_iter().sum();
    assert_eq!(server.instance.select("SELECT count(*) FROM clicks").await, served.to_string());
}

#[tokio::test]
async fn a_flood_of_distinct_values_keeps_rollups_small_and_sums_exact() {
    let server = Server::start().await;
    server.link("a", json!({})).await;
    for round in 0..30 {
        let visit = |n| {
            let huge = format!("{round}-{n}-{}", "x".repeat(3000));
            server
                .visit_as(&format!("{DESKTOP} {huge}"), &format!("/a?utm_campaign={huge}"))
                .header("referer", format!("https://r{round}-{n}.example/"))
        };
        all_at_once((0..100).map(visit)).await;
    }
    server.counts("a", 3000, 0).await;
    eventually(async || server.instance.select("SELECT count(*) FROM rollup_parts").await == "0").await;
    assert_eq!(server.instance.select("SELECT max(length(breakdowns)) < 130000 FROM rollups").await, "true");
    for list in ["referrers", "utm_campaigns"] {
        assert_eq!(
            pluck(&server.get("/stats").await[list], "clicks").iter().map(|n| n.parse::<u32>().unwrap()).sum::<u32>(),
            3000
        );
    }
}
