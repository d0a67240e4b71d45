//! `waypost import`.

use std::process::Stdio;

use crate::harness::*;

const OTHER: &str = "other@example.com";

fn numbered(count: usize) -> String {
    let rows = (1..=count).map(|number| format!("c{number},https://example.com/{number},t{}\n", number % 3));
    format!("code,url,tags\n{}", rows.collect::<String>())
}

async fn empty() -> Instance {
    let instance = Instance::external().await;
    instance.add_user(EMAIL);
    instance
}

#[tokio::test]
async fn a_bad_row_is_reported_and_a_second_run_adds_nothing() {
    let instance = empty().await;
    let file = numbered(100).replace("https://example.com/39,", "javascript:alert(1),");
    for (options, summary) in [
        (&["--dry-run"][..], "Would import 99 links. Already here: 0. Refused: 1."),
        (&[], "Imported 99 links. Already here: 0. Refused: 1."),
        (&[], "Imported 0 links. Already here: 99. Refused: 1."),
    ] {
        let output = instance.import(&file, options);
        assert!(String::from_utf8_lossy(&output.stdout).contains(summary), "{output:?}");
        assert!(stderr(output).contains("line 40: In “url”: This server does not allow “javascript:”"));
    }
    assert_eq!(instance.select("SELECT sum(links) FROM tags").await, "99");
}

#[tokio::test]
async fn an_import_that_was_killed_is_completed_by_running_it_again() {
    let (instance, file) = (empty().await, tempfile::NamedTempFile::new().unwrap());
    let content = numbered(4500).replace("c4000,https://example.com/4000,t1", "c4000,https://example.com/4000,last");
    std::fs::write(&file, &content).unwrap();
    // The second batch will wait for this tag, half stored.
    let mut obstacle = instance.pool().begin().await.unwrap();
    sqlx::query("INSERT INTO tags SELECT id, 0, 'last' FROM workspaces").execute(&mut *obstacle).await.unwrap();
    let mut command = instance.command(&["import", file.path().to_str().unwrap(), "--user", EMAIL]);
    let mut process = command.stdout(Stdio::null()).spawn().unwrap();
    let waiting =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'";
    eventually(async || instance.select(waiting).await == "1").await;
    process.kill().unwrap();
    process.wait().unwrap();
    obstacle.rollback().await.unwrap();

    assert!(stdout(instance.import(&content, &[])).contains("Imported 2,500 links. Already here: 2,000."));
    let counts = "SELECT ((SELECT count(*) FROM links), (SELECT count(*) FROM addresses), sum(links)) FROM tags";
    assert_eq!(instance.select(counts).await, "(4500,4500,4500)");
}

#[tokio::test]
async fn a_dry_run_sees_repeats_across_the_whole_file() {
    let (instance, file) = (empty().await, numbered(2100) + "c1,https://example.com/1\nc2,https://example.org/\n");
    for options in [&["--dry-run"][..], &[]] {
        let output = instance.import(&file, options);
        assert!(String::from_utf8_lossy(&output.stdout).contains(" 2,100 links. Already here: 1. Refused: 1."));
    }
}

#[tokio::test]
async fn existing_links_are_neither_overwritten_nor_captured() {
    let server = Server::start().await;
    server.instance.add_user(OTHER);
    for alias in ["menu", "gone", "reused"] {
        server.link(alias, json!({})).await;
    }
    server.delete("gone").await;
    server.delete("reused").await;

    let theirs = "code,url\nmenu,a.example\nMenu,a.example\nmenu.,a.example\nmenu/x,a.example\ngone,a.example\n";
    assert_eq!(stderr(server.instance.import_as(OTHER, theirs, &[])).matches("another workspace").count(), 5);
    let own = "code,url\nmenu,a.example\nMENU,b.example\ngone,example.com/gone\nreused,c.example\n";
    assert!(stderr(server.instance.import(own, &[])).starts_with("line 2: “menu” already leads to another"));
    assert_eq!(server.location_of("/menu").await, "https://example.com/menu");
    eventually(async || server.location_of("/MENU").await == "https://b.example/").await;
    assert_eq!(server.location_of("/reused").await, "https://c.example/");
    assert_eq!(server.status_of("/gone").await, 410);
}

#[tokio::test]
async fn any_code_that_a_visit_can_reach_is_kept() {
    let (server, long) = (Server::start().await, "x".repeat(255));
    let codes = ["aB", "Ab", "api", "app", "c", "c++", "a.b/c", "🎉", "1", "NULL", "end.", "end", &long];
    let rows: String = codes.iter().zip(0..).map(|(code, n)| format!("{code},https://example.com/{n}\n")).collect();
    stdout(server.instance.import(format!("keyword,url\n{rows}"), &[]));
    for (code, number) in codes.iter().zip(0..) {
        assert_eq!(server.location_of(&format!("/{code}")).await, format!("https://example.com/{number}"));
    }
    let unreachable = format!("keyword,url\napp/x,a.example\na/../b,a.example\n{long}x,a.example\na%00,a.example\n");
    assert_eq!(stderr(server.instance.import(unreachable, &[])).matches("In “keyword”").count(), 4);
}

#[tokio::test]
async fn a_row_with_two_links_becomes_one_link_on_the_workspaces_domain() {
    let server = Server::start().await;
    server.give_domain("go.example").await;
    let file = "Bitlink,Custom Bitlink,Long URL,Clicks\nbit.example/3aB,go.example/sale,https://example.com/s,7\n";
    let report = stdout(server.instance.import(file, &[]));
    assert!(report.contains("“bit.example” is not a domain of this workspace, so s.example is used"), "{report}");
    assert_eq!(server.location_of("/3aB").await, "https://example.com/s");
    assert_eq!(server.visit("/sale").header("host", "go.example").ask().await.location(), "https://example.com/s");
    server.counts("3aB", 9, 0).await;

    stdout(server.instance.import("domain,slashtag,destination\nold.example,x,a.example", &["--domain", "go.example"]));
    assert_eq!(server.get("/links/x?domain=go.example").await["short_url"], "https://go.example/x");
}

#[tokio::test]
async fn the_blocklist_and_the_quota_apply() {
    let instance = empty().await;
    stdout(instance.run(&["blocklist", "add", "bad.example"], ""));
    instance.execute("UPDATE workspaces SET link_quota = 2").await;
    let refusals = stderr(instance.import("code,url\na,www.bad.example\nb,a.example\n,b.example\nd,c.example\n", &[]));
    assert!(refusals.contains("line 2: In “url”: bad.example is on this server's blocklist."), "{refusals}");
    assert!(refusals.contains("line 5: This workspace has as many links as it may."), "{refusals}");
    assert_eq!(instance.select("SELECT count(*) FROM links").await, "2");
}

#[tokio::test]
async fn a_file_as_people_save_it_gives_the_same_link() {
    let clean =
        "code,url,title,created,clicks\nx,\"https://example.com/?ll=1,2\",Café,2023-01-31T08:00:00+08:00,1204\n";
    let tabs =
        "\u{FEFF}Clicks\tCODE\tLong URL\tTitle\tCreated\r\n1,204\tx\thttps://example.com/?ll=1,2\tCafé\t44957\r\n";
    let files: [Vec<u8>; 7] = [
        clean.into(),
        tabs.into(),
        tabs.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "sep=;\nOur links;;\n\nSlug;Ziel;Name;Date;Hits;\n;;\nx;https://example.com/?ll=1,2;Café;31.01.2023;1.204;\nTotal;;;;1.204;\n".into(),
        "code, url, title, created, clicks\rx, \"https://example.com/?ll=1,2\", Café, 1/31/2023, 1204.0".into(),
        r#"[{"address": "x", "target": "https://example.com/?ll=1,2", "notes": "Café", "created": 1675123200, "hits": "1204"}]"#.into(),
        workbook(&[["Code", "URL", "Title", "Created", "Clicks"], ["x", "https://example.com/?ll=1,2", "Café", "44957", "1204"]], &[]),
    ];
    let instance = empty().await;
    for file in files {
        stdout(instance.import(&file, &[]));
        let expected =
            "https://s.example/x,x,\"https://example.com/?ll=1,2\",Café,,1204,2023-01-31T00:00:00Z,,,,true,false,";
        assert_eq!(instance.export(EMAIL, "csv").lines().nth(1), Some(expected), "{}", String::from_utf8_lossy(&file));
        instance.execute("TRUNCATE links, addresses, link_totals CASCADE").await;
    }
}

#[tokio::test]
async fn a_bare_list_of_addresses_gets_codes_once() {
    let (instance, file) = (empty().await, "https://example.com/a\nhttps://example.com/?ll=1,2\nexample.com/c\n");
    assert!(stdout(instance.import(file, &[])).contains("Imported 3 links."));
    assert!(stdout(instance.import(file, &[])).contains("Imported 0 links. Already here: 3."));
    assert!(instance.export(EMAIL, "csv").contains("https://example.com/?ll=1,2"));
}

#[tokio::test]
async fn what_is_ambiguous_is_refused_until_an_option_settles_it() {
    let (instance, file) = (empty().await, "Page,Mirror,Date\nhttps://a.example,https://b.example,03/04/2025 12:00\n");
    assert!(stderr(instance.import(file, &[])).contains("Choose the column that holds the destination"));
    assert!(stderr(instance.import(file, &["--column", "mirror=url"])).contains("ambiguous: 3 April or 4 March"));
    let options = ["--column", "2=url", "--date-order", "day-first", "--time-zone", "Europe/Berlin"];
    assert!(stdout(instance.import(file, &options)).contains("A time without a zone is read as Europe/Berlin."));
    assert!(instance.export(EMAIL, "csv").contains("https://b.example/,,,0,2025-04-03T10:00:00Z"));
}

#[tokio::test]
async fn what_cannot_be_read_is_refused_with_its_cause() {
    let instance = empty().await;
    let costly_hash = r#"[{"url": "a.example", "password_hash": "$argon2id$v=19$m=4000000,t=2,p=1$c2FsdHNhbHQ$aGFzaGhhc2hoYXNoaGFzaA"}]"#;
    for (file, cause) in [
        (&b"url,title\nhttps://a.example,Caf\xE9\n"[..], "line 2: This is not UTF-8"),
        (b"url,title\nhttps://a.example/?ll=1,2,Map\n", "line 2: This row has more values"),
        (br#"[{"url": "https://a.example"}, {"url": "#, "JSON cannot be read"),
        (costly_hash.as_bytes(), "item 1: In “password_hash”"),
        (b"PK\x03\x04 cut short", "workbook is damaged"),
        (b"// links\n[{\"url\": \"a.example\"}]", "JSON begins on line 2"),
        (b"", "empty"),
    ] {
        let message = stderr(instance.import(file, &[]));
        assert!(message.contains(cause), "{message}");
    }
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(2_000_000_001).unwrap();
    assert!(
        stderr(instance.run(&["import", huge.path().to_str().unwrap(), "--user", EMAIL], "")).contains("at most 2 GB")
    );
    assert_eq!(instance.select("SELECT count(*) FROM links").await, "0");
}

#[tokio::test]
async fn a_click_log_becomes_history_without_counting_twice() {
    let server = Server::start().await;
    let click =
        |id: u8, agent| format!("{id},2023-0{id}-01 10:00:00,x,https://news.example/a?b,\"{agent}\",192.0.2.7,DE\n");
    let header = "click_id,click_time,shorturl,referrer,user_agent,ip_address,country_code\n";
    let log = [header, &click(1, DESKTOP), &click(2, MASTODON), &click(3, IPHONE)].concat();
    assert!(
        stderr(server.instance.import(&log, &[])).contains("line 2: There is no link “x”. Import the links first.")
    );
    stdout(server.instance.import("keyword,url,clicks\nx,https://example.com,4\n", &[]));
    server.status_of("/x").await;
    server.counts("x", 5, 0).await;

    assert!(stdout(server.instance.import(&log, &["--dry-run"])).contains("Would import 3 clicks."));
    assert!(stdout(server.instance.import(&log, &[])).contains("Imported 3 clicks."));
    server.counts("x", 4, 1).await;
    // A later log repeats the first. Only its fifth click is beyond the imported total.
    let later = [&log, &click(4, DESKTOP), &click(5, DESKTOP)].map(String::as_str).concat();
    assert!(stdout(server.instance.import(later, &[])).contains("Imported 2 clicks. Already here: 3."));
    server.counts("x", 5, 1).await;
    for path in ["/links/x/stats", "/stats"] {
        let stats = server.get(&format!("{path}?from=2023-01-01&to=2023-12-31")).await;
        assert_eq!((&stats["clicks"], &stats["bots"]), (&json!(4), &json!(1)));
        assert_eq!(
            [pluck(&stats["countries"], "value"), pluck(&stats["referrers"], "value")],
            [["DE"], ["news.example"]]
        );
    }
}
