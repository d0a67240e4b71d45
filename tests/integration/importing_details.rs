//! What an import makes of a row's details.

use crate::harness::*;

#[tokio::test]
async fn a_row_without_a_code_is_known_by_all_that_it_says() {
    let server = Server::start().await;
    let rows =
        ["a,,1", "b,,1", "a,2040-01-01,1", "a,,2", "a,,1"].map(|details| format!("https://a.example,{details}\n"));
    let file = format!("url,tags,expires,clicks\n{}", rows.concat());
    for options in [&["--dry-run"][..], &[]] {
        assert!(stdout(server.instance.import(&file, options)).contains(" 4 links. Already here: 1."));
    }
    let codes = pluck(&server.get("/links").await["links"], "code");
    server.edit(&codes[0], json!({"url": "b.example", "title": "New", "alias": "new"})).await;
    server.delete(&codes[1]).await;
    let report = stdout(server.instance.import(&file, &["--time-zone", "Asia/Tokyo"]));
    assert!(report.contains("Imported 0 links. Already here: 5.") && report.contains("stays deleted"), "{report}");

    server.instance.add_user("other@example.com");
    assert!(stdout(server.instance.import_as("other@example.com", &file, &[])).contains("Imported 4 links."));
}

#[tokio::test]
async fn dead_links_stay_dead_and_keep_their_totals() {
    let server = Server::start().await;
    let kutt = |code, banned| json!({"address": code, "target": "a.example", "banned": banned});
    stdout(server.instance.import(json!({"data": [kutt("banned", true), kutt("fine", false)]}).to_string(), &[]));
    let shlink = |code, meta| json!({"shortCode": code, "longUrl": "a.example", "meta": meta, "visitsSummary": {"total": 9, "nonBots": 7, "bots": 2}});
    let data = [
        shlink("open", json!({"validSince": null, "validUntil": null, "maxVisits": 10})),
        shlink("over", json!({"validUntil": "2020-01-01T00:00:00+01:00"})),
        shlink("early", json!({"validSince": "2200-01-01T00:00:00+01:00"})),
        shlink("spent", json!({"maxVisits": 9})),
    ];
    let page = json!({"shortUrls": {"data": data, "pagination": {"totalItems": 40}}});
    assert!(stdout(server.instance.import(page.to_string(), &[])).contains("only 4 of 40 links"));
    let statuses = pluck(&server.get("/links").await["links"], "status");
    assert_eq!(statuses, ["used_up", "scheduled", "expired", "active", "active", "disabled"]);
    server.counts("open", 7, 2).await;
}

#[tokio::test]
async fn a_detail_with_an_obvious_reading_does_not_cost_the_link() {
    let server = Server::start().await;
    let (title, tags) = ("é".repeat(501), (0..51).map(|n| format!("{n:x<65},")).collect::<String>());
    let mut file = format!("code\turl\ttitle\texpires\ttags\nlong\ta.example\t{title}\t\t{tags}\n");
    file += "quoted\ta.example\t\"Quoted\" title\t2040-07-01 12:00 CEST\n";
    for never in ["9999-12-31", "12/31/9999 23:59", "9999-12-31T23:59:59Z", "253402300799", "2958465"] {
        file += &format!("\ta.example\t{never}\t{never}\n");
    }
    let report = stdout(server.instance.import(file, &["--time-zone", "America/New_York"]));
    for note in ["title is cut to 500", "tag is cut to 64", "first 50 tags", "5 rows: An expiry in the year 9999"] {
        assert!(report.contains(note), "{report}");
    }
    assert_eq!(server.get("/links/long").await["title"], "é".repeat(500));
    let quoted = server.get("/links/quoted").await;
    assert_eq!([&quoted["title"], &quoted["expires_at"]], ["\"Quoted\" title", "2040-07-01T10:00:00Z"]);
    assert_eq!(server.instance.select("SELECT (count(*), count(expires_at)) FROM links").await, "(7,1)");
}

#[tokio::test]
async fn damaged_text_is_never_passed_over() {
    let server = Server::start().await;
    let file = "\u{FEFF}code,url,title\na,a.example/#,A\nb#,a.example,B\nc,a.example,Caf#\n";
    // Half of a surrogate pair takes the place of each #.
    let units = file.encode_utf16().map(|unit| if unit == u16::from(b'#') { 0xD800 } else { unit });
    let output = server.instance.import(units.flat_map(u16::to_le_bytes).collect::<Vec<_>>(), &[]);
    let report = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(report.contains("1 row: A title holds “\u{FFFD}”") && report.contains("Imported 1 link."), "{report}");
    assert_eq!(stderr(output).matches("text is damaged").count(), 2);
    assert_eq!(pluck(&server.get("/links?q=%EF%BF%BD").await["links"], "code").len(), 1);
}

#[tokio::test]
async fn a_link_from_shlink_forwards_the_query_as_it_did_there() {
    let server = Server::start().await;
    let cases = [
        ("plain", "https://a.example/", true, "https://a.example/?b=2"),
        ("off", "a.example", false, "https://a.example/"),
        ("added", "https://a.example/?a=1", true, "https://a.example/?a=1&b=2"),
    ];
    let data =
        cases.map(|(code, url, forwards, _)| json!({"shortCode": code, "longUrl": url, "forwardQuery": forwards}));
    stdout(server.instance.import(json!({"shortUrls": {"data": data}}).to_string(), &[]));
    for (code, .., location) in cases {
        assert_eq!(server.location_of(&format!("/{code}?b=2")).await, location);
    }
    assert_eq!(server.get("/links/plain").await["forward_query"], json!(null));
}
