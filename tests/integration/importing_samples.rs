//! The export files of other shorteners.

use crate::harness::*;

/// Each path, with its destination below example.com, or with nothing if it must answer 410.
const SAMPLES: &[(&str, &[(&str, &str)])] = &[
    ("bitly.csv", &[("3aBcDeF", "launch"), ("launch", "launch"), ("4GhIjKl", "prices.pdf")]),
    ("chhoto.json", &[("brave-otter", "otters"), ("sale", "")]),
    ("dub.csv", &[("shop/cake", "cakes?utm_source=flyer"), ("v1.2", "releases/1.2")]),
    ("kutt.json", &[("talk", "slides"), ("board", "")]),
    (
        "shlink.csv",
        &[("docs", "manual#:~:text=first%20steps"), ("c++", "languages/cpp"), ("菜单", "menu"), ("007", "?ll=1,2")],
    ),
    ("yourls-links.csv", &[("1", "first"), ("api", "number-13878"), ("ozh", "a?b=c&d=e")]),
    ("yourls-clicks.csv", &[]),
    ("yourls-plugin.csv", &[("menu", "menu"), ("x9", "nine")]),
];

#[tokio::test]
async fn each_sample_imports_and_its_codes_redirect() {
    let Some(folder) = test_data("exports") else { return };
    let server = Server::start().await;
    let mut reports = String::new();
    for (name, visits) in SAMPLES {
        let file = std::fs::read(folder.join(name)).unwrap();
        reports += &stdout(server.instance.import(&file, &[]));
        assert!(stdout(server.instance.import(&file, &[])).contains("Imported 0 "), "{name}");
        for (code, destination) in *visits {
            // HEAD, which leaves the totals as they were imported.
            let answer = server.request("HEAD", &format!("/{code}")).ask().await;
            match *destination {
                "" => assert_eq!(answer.status, 410, "{code}"),
                _ => assert_eq!(answer.location(), format!("https://example.com/{destination}")),
            }
        }
    }
    assert!(reports.contains("had a password") && reports.contains("is read as UTC"), "{reports}");
    for (code, field, value) in [
        ("docs", "created_at", json!("2024-03-05T00:00:00Z")),
        ("docs", "tags", json!(["help", "public"])),
        ("shop%2Fcake", "tags", json!(["print", "spring"])),
        ("3aBcDeF", "clicks", json!(9310)),
        ("talk", "expires_at", json!("2040-01-01T00:00:00Z")),
        ("board", "status", json!("disabled")),
        ("api", "title", json!(null)),
        ("ozh", "title", json!("Café & bar")),
    ] {
        assert_eq!(server.get(&format!("/links/{code}")).await[field], value, "{code}");
    }
    server.counts("1", 2, 1).await;
}

#[tokio::test]
async fn the_other_known_shapes_import() {
    let server = Server::start().await;
    for (code, file) in [
        ("a", "Long URL;Short code;Domain;Title;Tags\nhttps://example.com/a;a;DEFAULT;A;x|y"),
        ("b", "Long URL,Short URL\nhttps://example.com/b,https://old.example/b"),
        ("c", "id,createdAt,shortUrl,destination\n9f,2024-01-01T00:00:00.000Z,old.example/c,https://example.com/c"),
        (
            "d",
            "shortURL,originalURL,title,clicks,createdAt\nhttps://old.example/d,https://example.com/d,D,1,2024-01-01",
        ),
        ("e", "source,target,hits\n/e/,https://example.com/e,1"),
        ("f", r#"{"total": 1, "data": [{"address": "f", "target": "https://example.com/f", "password": false}]}"#),
        ("g", r#"[{"shortlink": "g", "longlink": "https://example.com/g", "hits": 1, "expiry_time": 0}]"#),
    ] {
        stdout(server.instance.import(file, &[]));
        assert_eq!(server.location_of(&format!("/{code}")).await, format!("https://example.com/{code}"));
    }
}
