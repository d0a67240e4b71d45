//! Checks against public data sets, which run when `WAYPOST_TEST_DATA` names their folder.

use std::{fs, process::Command};

use waypost::visitors::{Agent, Locator, Visitor};

use crate::harness::*;

fn read(path: &str) -> Option<String> {
    Some(fs::read_to_string(test_data(path)?).unwrap())
}

/// Where each URL redirects to, or None if it was refused.
async fn shorten_and_visit(server: &Server, urls: &[&str]) -> Vec<Option<String>> {
    let mut locations = Vec::new();
    for urls in urls.chunks(50) {
        for created in all_at_once(urls.iter().map(|url| server.api("POST", "/links").json(&json!({"url": url})))).await
        {
            locations.push(match created.json()["code"].as_str().unwrap() {
                "invalid_field" => None,
                code => Some(server.location_of(&format!("/{code}")).await),
            });
        }
    }
    locations
}

#[tokio::test]
async fn real_links_redirect_to_what_another_url_parser_makes_of_them() {
    let Some(file) = test_data("urls/real-links.txt") else { return };
    let script = "const lines = fs.readFileSync(process.argv[1], 'utf8').trimEnd().split('\\n');
                  console.log(JSON.stringify(lines.map(line => [line, URL.canParse(line) ? new URL(line).href : null])))";
    let parsed = stdout(Command::new("node").args(["-e", script]).arg(file).output().unwrap());
    let (typed, expected): (Vec<String>, Vec<Option<String>>) =
        serde_json::from_str::<Vec<_>>(&parsed).unwrap().into_iter().unzip();

    let server = Server::start().await;
    let locations = shorten_and_visit(&server, &typed.iter().map(String::as_str).collect::<Vec<_>>()).await;
    let departures: Vec<_> = locations.iter().zip(&expected).filter(|(found, expected)| found != expected).collect();
    assert!(typed.len() > 1000 && departures.is_empty(), "{departures:#?}");
    let visits = locations.iter().flatten().count();
    eventually(async || server.get("/stats").await["clicks"] == visits).await;
    assert_eq!(server.instance.select("SELECT count(*) FROM link_totals WHERE clicks = 1").await, visits.to_string());
}

#[tokio::test]
async fn absolute_web_urls_agree_with_the_web_platform_tests() {
    let Some(cases) = read("urls/urltestdata.json") else { return };
    // A few cases hold half of a surrogate pair, which is no text at all.
    let cases: Vec<&serde_json::value::RawValue> = serde_json::from_str(&cases).unwrap();
    let cases: Vec<Value> = cases.iter().filter_map(|case| serde_json::from_str(case.get()).ok()).collect();
    let is_absolute = |case: &&Value| {
        let input = case["input"].as_str().unwrap_or_default().trim().to_lowercase();
        input.starts_with("http://") || input.starts_with("https://")
    };
    let cases: Vec<&Value> = cases.iter().filter(is_absolute).collect();
    let inputs: Vec<&str> = cases.iter().map(|case| case["input"].as_str().unwrap()).collect();
    let locations = shorten_and_visit(&Server::start().await, &inputs).await;

    let mut departures = Vec::new();
    for ((case, input), location) in cases.iter().zip(inputs).zip(locations) {
        // Refused on purpose: credentials can disguise a host, and NUL is never text.
        let is_refused =
            ["username", "password"].iter().any(|part| case[part].as_str().is_some_and(|part| !part.is_empty()))
                || input.contains('\0');
        // These labels are not valid Punycode, so no such host can be registered. The url crate refuses them.
        let is_refused = is_refused || input.to_lowercase().ends_with(".xn--pokxncvks") || input == "https://xn--/";
        if location.as_deref() != case["href"].as_str().filter(|_| !is_refused) {
            departures.push((input, location, &case["href"]));
        }
    }
    assert!(cases.len() > 250 && departures.is_empty(), "{departures:#?}");
}

#[test]
fn crawlers_are_flagged() {
    let Some(crawlers) = read("agents/crawler-user-agents.json") else { return };
    let crawlers: Vec<Value> = serde_json::from_str(&crawlers).unwrap();
    let agents: Vec<&str> = crawlers
        .iter()
        .flat_map(|crawler| crawler["instances"].as_array().unwrap())
        .map(|agent| agent.as_str().unwrap())
        .collect();
    let missed: Vec<_> = agents.iter().filter(|agent| Agent::of(agent).visitor == Visitor::Person).collect();
    println!("{} of {} crawlers missed", missed.len(), agents.len());
    assert!(agents.len() > 1000 && missed.len() * 100 <= agents.len() * 3, "{missed:#?}");
}

/// Each user agent with the family that the data set gives it.
fn labelled(yaml: &str) -> Vec<(String, String)> {
    let value =
        |line: &str| line.split_once(": ").map_or("", |(_, value)| value).trim().trim_matches(['\'', '"']).to_owned();
    let cases = yaml.split("- user_agent_string").skip(1);
    cases
        .map(|case| {
            (value(case.lines().next().unwrap()), value(case.lines().find(|line| line.contains("family:")).unwrap()))
        })
        .collect()
}

#[test]
fn browsers_are_not_flagged() {
    const BROWSERS: &[&str] = &[
        "Chrome",
        "Chromium",
        "Firefox",
        "Safari",
        "Mobile Safari",
        "Edge",
        "IE",
        "Opera",
        "Android",
        "Samsung Internet",
        "Brave",
        "Vivaldi",
        "Whale",
        "Amazon Silk",
        "DuckDuckGo",
        "Puffin",
        "Pale Moon",
        "Waterfox",
        "Maxthon",
        "Coc Coc",
        "Ecosia",
        "Midori",
        "Epiphany",
        "Otter",
        "SeaMonkey",
        "Konqueror",
        "Ladybird",
        "Iron",
        "QupZilla",
        "BlackBerry WebKit",
        "Dolphin",
    ];
    const IN_APP: &[&str] = &[
        "Facebook",
        "Instagram",
        "Pinterest",
        "Snapchat",
        "TikTok",
        "Twitter",
        "LinkedIn",
        "LINE",
        "Weibo",
        "KakaoTalk",
        "Google",
        "Flipboard",
        "Telegram",
    ];
    let Some(yaml) = read("agents/test_ua.yaml") else { return };
    let is_browser = |(agent, family): &(String, String)| {
        let is = |name: &&str| family == name || family.starts_with(&format!("{name} "));
        // An app's own requests carry its name too, but only its browser has an engine.
        let has_engine = agent.contains("AppleWebKit");
        // Filed under a browser, but no person's visit: Safari's background fetches, an SDK, and Google's preview bot.
        let is_program =
            ["CFNetwork", "Client/0.0.0-indev", "Google Web Preview"].iter().any(|mark| agent.contains(mark));
        !is_program
            && (BROWSERS.iter().any(is)
                || (has_engine && (IN_APP.contains(&family.as_str()) || family.contains("Browser"))))
    };
    let browsers: Vec<_> = labelled(&yaml).into_iter().filter(is_browser).collect();
    let flagged: Vec<_> = browsers.iter().filter(|(agent, _)| Agent::of(agent).visitor != Visitor::Person).collect();
    println!("{} of {} browsers flagged: {flagged:#?}", flagged.len(), browsers.len());
    assert!(browsers.len() > 200 && flagged.len() * 200 < browsers.len());
}

#[test]
fn maxminds_test_databases_give_their_published_answers() {
    for name in ["GeoLite2-City-Test", "GeoLite2-Country-Test"] {
        let Some(published) = read(&format!("geoip/{name}.json")) else { return };
        let locator = Locator::open(test_data(&format!("geoip/{name}.mmdb")).as_deref()).unwrap();
        let published: Vec<serde_json::Map<String, Value>> = serde_json::from_str(&published).unwrap();
        assert!(published.len() > 100);
        for (network, record) in published.iter().flatten() {
            let place = locator.place(network.parse::<ipnet::IpNet>().unwrap().network().to_canonical());
            let expected = ["/country/iso_code", "/subdivisions/0/names/en", "/city/names/en"];
            let expected = expected.map(|pointer| record.pointer(pointer).and_then(Value::as_str).unwrap_or_default());
            assert_eq!([place.country, place.region, place.city], expected, "{network}");
        }
    }
}
