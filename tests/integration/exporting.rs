//! Exports, and the way back in.

use proptest::{
    collection::vec,
    option,
    prelude::*,
    strategy::ValueTree,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::harness::*;

const TEXT: &str = "[=+@'\" ,;|\\\\%aé菜😀-]{0,6}|NULL|\\PC{0,12}";

/// What the API can set.
fn any_link() -> impl Strategy<Value = Value> {
    let url = || "https://example\\.com/[a-z%2,;\"' é]{0,8}(\\?[a-z=&+,]{0,8})?(#[a-z]{0,3})?";
    let time = |year: i64| {
        let micros = (year - 1970) * 31_536_000_000_000..(year - 1969) * 31_536_000_000_000;
        option::of(micros.prop_map(|micros| chrono::DateTime::from_timestamp_micros(micros).unwrap()))
    };
    let named = (option::of("[a-zA-Z0-9é菜😀_-]{3,6}([./][a-z]{1,3})?"), url(), option::of(TEXT), vec(TEXT, 0..4));
    let limited = (any::<bool>(), time(2020), time(2200), option::of(1..1000), option::of(url()));
    let routed = (option::of(any::<bool>()), any::<bool>(), vec(url(), 0..3), option::of((url(), TEXT)), 0..4_usize);
    (named, limited, routed).prop_map(|((alias, url, title, tags), limited, (query, path, rules, extra, status))| {
        let (enabled, starts_at, expires_at, max_clicks, expired_url) = limited;
        let tags: Vec<String> = tags.iter().map(|tag| tag.replace(',', "")).collect();
        let rules: Vec<Value> = rules.iter().map(|url| json!({"when": {"country": ["DE"]}, "url": url})).collect();
        let status = [301, 302, 307, 308][status];
        json!({
            "alias": alias, "url": url, "title": title, "tags": tags, "enabled": enabled, "starts_at": starts_at,
            "expires_at": expires_at, "max_clicks": max_clicks, "expired_url": expired_url, "forward_query": query,
            "forward_path": path, "rules": rules, "redirect_status": status,
            "split": extra.as_ref().map(|(other, _)| json!([{"url": url, "weight": 1}, {"url": other, "weight": 3}])),
            "card": extra.map(|(image, title)| json!({"title": title, "image_url": image})),
        })
    })
}

/// What only an import can bring: any code, with a past.
fn any_import() -> impl Strategy<Value = Value> {
    ("[a-cA-C=+'%é 😀-]{1,4}z(%2541)?[+.]?", 0..2_000_000_000_i64, 0..1_000_000).prop_map(|(code, created, clicks)| {
        let created = chrono::DateTime::from_timestamp(created, 0);
        json!({"code": code, "url": "https://example.org/", "created": created, "clicks": clicks})
    })
}

/// Without versions, since history is not exported.
async fn links_of(server: &Server) -> Vec<Value> {
    let mut links = server.get("/links?limit=1000").await["links"].as_array().unwrap().clone();
    links.iter_mut().for_each(|link| link["version"] = Value::Null);
    links
}

#[tokio::test]
async fn an_export_imported_into_an_empty_instance_gives_the_same_links() {
    for seed in [1, 2] {
        let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
        let (created, imported) =
            (vec(any_link(), 400), vec(any_import(), 150)).new_tree(&mut runner).unwrap().current();
        let origin = Server::start().await;
        origin.api("POST", "/links/bulk").json(&json!({"links": created})).ask().await.expect(200);
        stdout(origin.instance.import(json!(imported).to_string(), &[]));
        let links = links_of(&origin).await;
        assert!(links.len() > 520, "only {} links were valid", links.len());

        for format in ["json", "csv"] {
            let (file, copy) = (origin.instance.export(EMAIL, format), Server::start().await);
            stdout(copy.instance.import(&file, &[]));
            let copies = links_of(&copy).await;
            assert_eq!(copies.len(), links.len());
            for (link, copied) in links.iter().zip(&copies) {
                let in_csv = "code url title tags clicks created_at starts_at expires_at max_clicks enabled";
                in_csv.split(' ').for_each(|field| assert_eq!(link[field], copied[field], "seed {seed}: {link}"));
                assert!(format == "csv" || link == copied, "seed {seed}: {link} became {copied}");
            }
            assert_eq!(copy.instance.export(EMAIL, format), file);
        }
    }
}

#[tokio::test]
async fn json_carries_passwords_old_codes_and_uses() {
    let (origin, copy) = (Server::start().await, Server::start().await);
    origin.link("locked", json!({"password": "sesame"})).await;
    origin.link("once", json!({"max_clicks": 1})).await;
    origin.location_of("/once").await;
    origin.counts("once", 1, 0).await;
    let generated = origin.create(json!({"url": "https://example.com/r", "long_code": true})).await;
    let generated = generated["code"].as_str().unwrap();
    origin.edit(generated, json!({"alias": "renamed"})).await;

    stdout(copy.instance.import(origin.api("GET", "/export?format=json").ask().await.text, &[]));
    assert_eq!(links_of(&copy).await, links_of(&origin).await);
    assert_eq!(copy.location_of(&format!("/{generated}")).await, "https://example.com/r");
    assert_eq!(copy.status_of(&format!("/{}", generated.to_uppercase())).await, 404);
    assert_eq!(copy.status_of("/once").await, 410);
    let unlocked = copy
        .request("POST", "/locked")
        .header("user-agent", DESKTOP)
        .form(&[("waypost_from", ""), ("password", "sesame")]);
    assert!(unlocked.ask().await.mentions("https://example.com/locked"));
}

#[tokio::test]
async fn an_export_holds_no_formula_and_only_what_the_caller_may_see() {
    let mut server = Server::start().await;
    assert_eq!(server.get("/export?format=json").await, json!({"links": []}));
    server.link("-1", json!({"title": "=1+1", "tags": ["@a"], "password": "sesame"})).await;
    server.link("deleted", json!({})).await;
    server.delete("deleted").await;

    let csv = server.api("GET", "/export").ask().await;
    assert!(csv.header("content-disposition").ends_with(".csv"));
    assert!(csv.text.contains(",'-1,https://example.com/-1,'=1+1,'@a,") && csv.text.lines().count() == 2, "{csv:?}");
    assert!(!csv.mentions("argon2"));
    server.key = stdout(server.instance.run(&["key", "add", EMAIL, "--read-only"], "")).trim().into();
    assert_eq!(pluck(&server.get("/export?format=json").await["links"], "password_hash"), ["null"]);
    server.key = server.instance.add_user("other@example.com");
    assert_eq!(server.get("/export?format=json").await, json!({"links": []}));
}
