//! The blocklist, holds and reports.

use nix::sys::signal::Signal;

use crate::harness::*;

async fn decide(admin: &Browser<'_>, link: u32, verdict: &str) {
    let form = [("verdict", verdict), (&format!("reason-{link}"), "Imitates a bank")];
    admin.submit(&format!("/app/admin/links/{link}"), &form).await;
}

fn load(server: &Server, content: &str) -> std::process::Output {
    let file = server.instance.data_dir().join("feed");
    std::fs::write(&file, content).unwrap();
    server.instance.run(&["blocklist", "load", "feed", file.to_str().unwrap()], "")
}

#[tokio::test]
async fn a_blocked_host_is_refused_in_every_destination() {
    let server = Server::start().await;
    let admin = server.new_admin().await;
    server.link("fine", json!({"url": "https://notbad.example/bad.example"})).await;
    admin.submit("/app/admin/blocklist", &[("form", "add"), ("host", "https://Bad.example/login")]).await;
    let (bad, good) = ("https://login.BAD.example./", "https://example.com/");
    for (field, fields) in [
        ("url", json!({"url": bad})),
        ("expired_url", json!({"url": good, "expired_url": bad})),
        ("rules[0].url", json!({"url": good, "rules": [{"when": {"country": ["DE"]}, "url": bad}]})),
        ("split[1].url", json!({"url": good, "split": [{"url": good, "weight": 1}, {"url": bad, "weight": 1}]})),
    ] {
        assert_eq!(server.api("PATCH", "/links/fine").json(&fields).ask().await.problem(422, "blocked_host"), field);
        assert_eq!(server.try_create(fields).await.problem(422, "blocked_host"), field);
    }
    let file = server.instance.data_dir().join("links.csv");
    std::fs::write(&file, format!("url\n{bad}\n{good}\n")).unwrap();
    server.instance.run(&["import", file.to_str().unwrap(), "--user", EMAIL], "");
    assert_eq!(pluck(&server.get("/links").await["links"], "url"), [good, "https://notbad.example/bad.example"]);
    admin.get("/app/admin/blocklist?q=a.b.bad.example").await.shows(200, "Unblock bad.example");
    admin.submit("/app/admin/blocklist", &[("form", "remove"), ("host", "bad.example")]).await;
    server.create(json!({"url": bad})).await;
}

#[tokio::test]
async fn a_loaded_list_takes_existing_links_down_until_it_drops_their_host() {
    let server = Server::start().await;
    server.link("oldest", json!({"url": "https://www.a.example/"})).await;
    for _ in 0..3 {
        let links = json!({"links": vec![json!({"url": "https://example.com/"}); 800]});
        server.api("POST", "/links/bulk").json(&links).ask().await.expect(200);
    }
    server.link("fallback", json!({"expired_url": "https://b.example/"})).await;
    assert_eq!((server.status_of("/oldest").await, server.status_of("/fallback").await), (302, 302));

    let loaded = load(&server, "# A feed\n0.0.0.0 a.example\nb.example\n???\n");
    assert!(
        String::from_utf8_lossy(&loaded.stderr)
            .contains("added: 2. Removed: 0. Lines that name no host: 1, from line 4")
    );
    eventually(async || server.status_of("/oldest").await == 410).await;
    assert_eq!(pluck(&server.get("/links?status=taken_down").await["links"], "code"), ["fallback", "oldest"]);
    let edited = server.edit("oldest", json!({"url": "https://example.com/"})).await;
    assert_eq!(edited["hold"]["reason"], "a.example is on this server's blocklist.");

    for failed_download in ["", "<html>\n<h1>502 Bad Gateway</h1>\n</html>"] {
        assert!(stderr(load(&server, failed_download)).contains("nothing was changed"));
    }
    stdout(load(&server, "a.example"));
    eventually(async || server.instance.select("SELECT below_id FROM blocklist_sweep").await == "0").await;
    assert_eq!((server.status_of("/oldest").await, server.status_of("/fallback").await), (410, 302));
    stdout(server.instance.run(&["blocklist", "unload", "feed"], ""));
    eventually(async || server.status_of("/oldest").await == 302).await;
}

#[tokio::test]
async fn nothing_that_an_owner_does_lifts_a_takedown() {
    let server = Server::start().await;
    let admin = server.new_admin().await;
    server.link("bait", json!({})).await;
    assert_eq!(server.status_of("/bait").await, 302);
    admin.post("/app/admin/links/1", &[("verdict", "take_down")]).await.shows(422, "Give a reason");
    decide(&admin, 1, "take_down").await;
    assert_eq!(server.get("/links/bait").await["hold"], json!({"kind": "taken_down", "reason": "Imitates a bank"}));
    server.try_create(json!({"url": "https://example.com/bait", "reuse": true})).await.expect(201);

    let way_out = json!({"alias": "other", "url": "https://example.com/a", "expired_url": "https://example.com/b"});
    server.instance.execute("UPDATE links SET expires_at = now() WHERE id = 1").await;
    assert_eq!(server.edit("bait", way_out).await["status"], "taken_down");
    assert_eq!(server.status_of("/other").await, 410);
    server.edit("other", json!({"alias": "bait", "expires_at": null})).await;
    server.delete("bait").await;
    server.try_create(json!({"alias": "bait", "url": "https://example.com/"})).await.problem(409, "alias_taken");
    server.api("POST", "/links/bait/restore").ask().await.expect(200);
    for path in ["/bait", "/other", "/bait+"] {
        let answer = server.visit(path).ask().await;
        answer.shows(410, "taken down");
        assert!(!answer.mentions("example.com") && !answer.mentions("Imitates"));
    }
    decide(&admin, 1, "release").await;
    assert_eq!(server.status_of("/bait").await, 302);
    admin.get("/app/admin/audit").await.shows(200, "Took down https://s.example/bait");
}

#[tokio::test]
async fn a_flagged_link_warns_before_every_way_onward() {
    let server = Server::start().await;
    let admin = server.new_admin().await;
    server.link("odd", json!({"redirect_status": 301})).await;
    decide(&admin, 1, "flag").await;
    let go_on = |password| server.request("POST", "/odd").form(&[("waypost_from", ""), ("password", password)]);
    server.visit("/odd").ask().await.shows(200, "may be unsafe");
    assert_eq!(go_on("").ask().await.location(), "https://example.com/odd");

    server.edit("odd", json!({"password": "open sesame"})).await;
    server.visit("/odd").ask().await.shows(200, "type=\"password\"");
    assert_eq!((go_on("").ask().await.status, go_on("open sesame").ask().await.status), (403, 303));
    server.instance.execute("UPDATE links SET expires_at = now()").await;
    server.edit("odd", json!({"expired_url": "https://example.com/b"})).await;
    server.visit("/odd").ask().await.shows(200, "may be unsafe");
}

#[tokio::test]
async fn reports_are_limited_across_nodes_and_a_filled_honeypot_stores_nothing() {
    let server = Server::start().await;
    let (admin, other_node) = (server.new_admin().await, server.second_node());
    server.link("bait", json!({})).await;
    let report = |node: &Server, link: &str, homepage: &str| {
        node.request("POST", "/app/report").form(&[("link", link), ("details", "<b>Fake</b>"), ("homepage", homepage)])
    };
    report(&server, "https://s.example/bait", "spam.example").ask().await.location();
    report(&server, "https://other.example/bait", "").ask().await.shows(422, "not a short link of this server");
    admin.get("/app/admin/reports").await.shows(200, "No open reports");
    let answers =
        all_at_once((0..5).flat_map(|_| [&server, &other_node].map(|node| report(node, "s.example/Bait.", "")))).await;
    assert_eq!((count_with_status(&answers, 303), count_with_status(&answers, 429)), (8, 2));

    server.edit("bait", json!({"url": "https://example.com/harmless"})).await;
    let queue = admin.get("/app/admin/reports").await;
    for text in ["&lt;b&gt;Fake", "then led to https://example.com/bait", "And 3 later reports"] {
        queue.shows(200, text);
    }
    admin.submit("/app/admin/reports/1", &[("verdict", "dismiss")]).await;
    admin.get("/app/admin/reports").await.shows(200, "No open reports");
    assert_eq!(server.status_of("/bait").await, 302);
}

#[tokio::test]
async fn an_admin_finds_links_in_every_workspace() {
    let server = Server::start().await;
    let admin = server.new_admin().await;
    server.link("oldest", json!({"url": "https://bücher.example/a_b"})).await;
    let links = json!({"links": vec![json!({"url": "https://example.com/axb"}); 50]});
    server.api("POST", "/links/bulk").json(&links).ask().await.expect(200);
    for query in ["q=https://xn--bcher-kva.example", "q=BÜCHER", "q=a_b", "q=s.example/oldest", "creator=1&before=2"] {
        let found = admin.get(&format!("/app/admin/links?{query}")).await;
        assert!(found.mentions("s.example/oldest") && !found.mentions("axb"), "{query}");
    }
    admin.get("/app/admin/links").await.shows(200, "?before=2");
    admin.get("/app/admin/links?held=on").await.shows(200, "No link matches");
}

#[tokio::test]
async fn reports_outlast_their_link_its_workspace_and_its_creator() {
    let server = Server::start().await;
    let (admin, owner) = (server.new_admin().await, server.signed_in(EMAIL).await);
    let team = owner.new_workspace("Brief").await;
    owner.submit("/app/", &[("url", "example.com/bank"), ("alias", "bait")]).await;
    for details in ["Asks for my PIN", "Fake"] {
        server.browser().submit("/app/report", &[("link", "s.example/bait"), ("details", details)]).await;
    }
    owner.submit(&format!("{team}/delete"), &[("confirm_name", "Brief")]).await;
    stdout(server.instance.run(&["user", "remove", EMAIL, "--yes"], ""));
    let queue = admin.get("/app/admin/reports").await;
    for text in ["s.example/bait", "Erased", "https://example.com/bank", EMAIL, "Asks for my PIN", "Fake"] {
        queue.shows(200, text);
    }
    admin.submit("/app/admin/cases/1/close", &[]).await;
    admin.get("/app/admin/reports").await.shows(200, "No open reports");
    admin.get("/app/admin/audit").await.shows(200, "Closed the reports of s.example/bait");
}

#[tokio::test]
async fn a_domains_own_redirects_can_be_reported() {
    let server = Server::start().await;
    let (admin, owner) = (server.new_admin().await, server.signed_in(EMAIL).await);
    server.give_domain("go.example").await;
    let report = async |link| server.browser().post("/app/report", &[("link", link), ("details", "Fake")]).await;
    report("go.example").await.shows(422, "not a short link of this server");
    let redirects = [("root_url-1", "example.com/front"), ("not_found_url-1", "example.com/lost")];
    owner.submit("/app/workspaces/1/domains/1/redirects", &redirects).await;
    for link in ["go.example", "https://go.example/anything"] {
        report(link).await.location();
    }
    let queue = admin.get("/app/admin/reports").await;
    for text in ["Domain redirect", "https://example.com/front", "https://example.com/lost", EMAIL] {
        queue.shows(200, text);
    }
    admin.submit("/app/admin/cases/1/close", &[]).await;
    admin.get("/app/admin/reports").await.shows(200, "No open reports");
}

#[tokio::test]
async fn a_blocked_link_keeps_its_alias_when_it_is_deleted() {
    let server = Server::start().await;
    server.link("bait", json!({"url": "https://bad.example/"})).await;
    stdout(load(&server, "bad.example"));
    eventually(async || server.status_of("/bait").await == 410).await;
    server.delete("bait").await;
    server.try_create(json!({"alias": "bait", "url": "https://example.com/"})).await.problem(409, "alias_taken");
    server.instance.import("code,url\nbait,https://example.com/\nother,https://example.com/\n", &[]);
    assert_eq!((server.status_of("/other").await, server.status_of("/bait").await), (302, 410));
}

#[tokio::test]
async fn a_purge_does_not_free_the_code_of_a_link_that_was_taken_down() {
    let mut server = Server::with(&[("WAYPOST_PURGE_AFTER", "7d")]).await;
    server.link("bait", json!({})).await;
    server.link("fine", json!({})).await;
    decide(&server.new_admin().await, 1, "take_down").await;
    server.instance.execute("UPDATE links SET deleted_at = now() - interval '8 days'").await;
    server.stop(Signal::SIGTERM);
    server.resume();
    eventually(async || server.status_of("/fine").await == 404).await;
    assert_eq!(server.instance.select("SELECT count(*) FROM links").await, "0");
    assert_eq!(server.status_of("/bait").await, 410);
    server.try_create(json!({"alias": "bait", "url": "https://example.com/"})).await.problem(409, "alias_taken");
}

#[tokio::test]
async fn the_owner_cannot_lead_the_visitors_of_a_link_that_was_taken_down_elsewhere() {
    let server = Server::start().await;
    server.link("bait", json!({"forward_path": true})).await;
    decide(&server.new_admin().await, 1, "take_down").await;
    server.edit("bait", json!({"alias": "Bait"})).await;
    server.try_create(json!({"alias": "bait/in", "url": "https://example.com/"})).await.problem(409, "alias_taken");
    let codes = ["bait", "BAIT", "bait/in"];
    let file = codes.map(|code| format!("{code},https://example.com/new\n")).concat();
    let refusals = stderr(server.instance.import(format!("code,url\n{file}"), &[]));
    assert_eq!(refusals.matches("on hold").count(), 3);
    for code in codes {
        assert_eq!(server.status_of(&format!("/{code}")).await, 410, "{code}");
    }
}
