//! What the real clients in `tests/clients` do not reach of the YOURLS and Shlink APIs.

use reqwest::RequestBuilder;

use crate::harness::*;

fn yourls(server: &Server, query: &str) -> RequestBuilder {
    server.request("GET", &format!("/yourls-api.php?signature={}&{query}", server.key))
}

fn shlink(server: &Server, method: &str, path: &str) -> RequestBuilder {
    server.request(method, &format!("/rest{path}")).header("x-api-key", &server.key)
}

#[tokio::test]
async fn yourls_answers_in_each_format() {
    let server = Server::start().await;
    let xml = yourls(&server, "action=shorturl&url=example.com/%3Fa%26b&keyword=k&title=%3Cb%3E").ask().await;
    assert_eq!((xml.status, xml.header("content-type")), (200, "application/xml; charset=utf-8"));
    for part in [
        "<result>",
        "<statusCode>200</statusCode>",
        "<title>&lt;b&gt;</title>",
        "<url>https://example.com/?a&amp;b</url>",
    ] {
        assert!(xml.text.contains(part), "{}", xml.text);
    }
    assert_eq!(yourls(&server, "action=expand&shorturl=k&format=simple").ask().await.text, "https://example.com/?a&b");
    assert!(yourls(&server, "action=stats&limit=1").ask().await.text.contains("<links><link_1><clicks>0</clicks>"));
    assert_eq!(yourls(&server, "action=version&format=json").ask().await.expect(200), json!({"version": "1.10.2"}));

    let fields =
        [("signature", &*server.key), ("action", "shorturl"), ("url", "example.com/?a&b"), ("format", "simple")];
    let parts = fields
        .map(|(name, value)| format!("--x\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n"));
    let post = server.request("POST", "/yourls-api.php").header("content-type", "multipart/form-data; boundary=x");
    assert_eq!(post.body(parts.concat() + "--x--\r\n").ask().await.text, "https://s.example/k");
}

#[tokio::test]
async fn yourls_refuses_with_the_reason() {
    let server = Server::start().await;
    for (query, status, reason) in [
        ("", 403, "Please log in"),
        ("signature=wrong", 403, "key"),
        ("username=a&password=b", 403, "user name and password"),
        (&format!("signature={}&timestamp=1", server.key), 403, "recoverable secret"),
        (&format!("signature={}&format=jsonp&callback=f", server.key), 400, "JSONP"),
    ] {
        let path = format!("/yourls-api.php?action=version&format=json&{query}");
        let failure = server.request("GET", &path).ask().await.expect(status);
        assert_eq!(failure["errorCode"], status.to_string());
        assert!(failure["message"].as_str().unwrap().contains(reason), "{failure}");
    }
}

#[tokio::test]
async fn both_apis_keep_to_a_keys_scope_and_workspace() {
    let mut server = Server::start().await;
    server.link("mine", json!({"tags": ["t"]})).await;
    server.key = stdout(server.instance.run(&["key", "add", EMAIL, "--read-only"], "")).trim().into();
    yourls(&server, "action=expand&shorturl=mine").ask().await.expect(200);
    yourls(&server, "action=shorturl&url=example.com").ask().await.expect(403);
    for (method, path) in
        [("POST", "/v3/short-urls"), ("DELETE", "/v3/short-urls/mine"), ("DELETE", "/v3/tags?tags[]=t")]
    {
        shlink(&server, method, path).json(&json!({"longUrl": "example.com"})).ask().await.expect(403);
    }
    server.key = server.instance.add_user("other@example.com");
    yourls(&server, "action=expand&shorturl=mine").ask().await.expect(404);
    shlink(&server, "GET", "/v3/short-urls/mine").ask().await.expect(404);
    assert_eq!(shlink(&server, "GET", "/v3/short-urls").ask().await.expect(200)["shortUrls"]["data"], json!([]));
}

#[tokio::test]
async fn a_key_in_a_query_reaches_no_log() {
    use std::{io::Read, process::Stdio};

    let instance = Instance::external().await.with(&[("RUST_LOG", "trace")]);
    let (key, mut log) = (instance.add_user(EMAIL), tempfile::tempfile().unwrap());
    let mut process = instance.command(&[]).stdout(Stdio::piped()).stderr(log.try_clone().unwrap()).spawn().unwrap();
    let mut output = std::io::BufRead::lines(std::io::BufReader::new(process.stdout.take().unwrap()));
    let base = output.next().unwrap().unwrap().replace("Waypost is serving on ", "");
    let (client, mut statuses) = (reqwest::Client::builder().no_proxy().build().unwrap(), Vec::new());
    for path in ["yourls-api.php?action=version&signature", "rest/v3/short-urls/shorten?longUrl=a.example&apiKey"] {
        statuses.push(client.get(format!("{base}/{path}={key}")).ask().await.status);
    }
    process.kill().unwrap();
    process.wait().unwrap();
    let mut written = String::new();
    std::io::Seek::rewind(&mut log).and_then(|()| log.read_to_string(&mut written)).unwrap();
    assert_eq!(statuses, [200, 200]);
    assert!(written.contains("/yourls-api.php") && !written.contains(&key[10..]));
}

#[tokio::test]
async fn clients_of_a_workspaces_domain_get_links_on_it() {
    let server = Server::start().await;
    server.give_domain("go.example").await;
    let created =
        yourls(&server, "action=shorturl&url=example.com&keyword=k&format=simple").header("host", "go.example");
    assert_eq!(created.ask().await.text, "https://go.example/k");
    let link = shlink(&server, "GET", "/v2/short-urls/k?domain=go.example").ask().await.expect(200);
    assert_eq!(link["domain"], "go.example");
}

#[tokio::test]
async fn shlink_answers_every_version_and_every_error_as_json() {
    let server = Server::start().await;
    for path in ["/health", "/v1/health", "/v3/health"] {
        assert_eq!(server.request("GET", &format!("/rest{path}")).ask().await.expect(200)["status"], "pass");
    }
    let shorten = format!("/rest/v1/short-urls/shorten?apiKey={}&longUrl=example.com&format=txt", server.key);
    assert!(server.request("GET", &shorten).ask().await.text.starts_with("https://s.example/"));
    for (request, status, kind) in [
        (server.request("GET", "/rest/v3/tags"), 401, "missing-authentication"),
        (shlink(&server, "POST", "/v3/short-urls").body("{"), 400, "invalid-data"),
        (shlink(&server, "GET", "/v3/short-urls?page=x"), 400, "invalid-data"),
        (shlink(&server, "GET", "/v3/short-urls?orderBy=x-ASC"), 400, "invalid-data"),
        (shlink(&server, "PUT", "/v3/short-urls"), 501, "not-supported"),
        (shlink(&server, "POST", "/v3/short-urls/x/redirect-rules"), 501, "not-supported"),
        (shlink(&server, "GET", "/v4/short-urls"), 501, "not-supported"),
    ] {
        let answer = request.ask().await;
        assert_eq!(answer.expect(status)["type"], format!("https://shlink.io/api/error/{kind}"));
        assert_eq!(answer.header("content-type"), "application/problem+json");
    }
    let preflight = server.request("OPTIONS", "/rest/v3/tags").header("origin", "https://client.example");
    let preflight = preflight.header("access-control-request-method", "PUT").ask().await;
    assert_eq!(preflight.header("access-control-allow-origin"), "https://client.example");
    assert_eq!(preflight.header("access-control-allow-credentials"), "");
}

#[tokio::test]
async fn text_that_is_not_utf8_is_refused() {
    let server = Server::start().await;
    let post =
        || server.request("POST", &format!("/yourls-api.php?signature={}&action=shorturl&url=a.example", server.key));
    let part = b"--x\r\nContent-Disposition: form-data; name=\"title\"\r\n\r\nCaf\xE9\r\n--x--\r\n";
    for request in [
        yourls(&server, "action=shorturl&url=a.example/caf%E9"),
        post().body("title=Caf%E9"),
        post().header("content-type", "multipart/form-data; boundary=x").body(&part[..]),
        shlink(&server, "GET", &format!("/v3/short-urls/shorten?apiKey={}&longUrl=a.example/%E9", server.key)),
        server.api("GET", "/links?q=%E9"),
    ] {
        request.ask().await.shows(400, "not UTF-8");
    }
    assert_eq!(server.instance.select("SELECT count(*) FROM links").await, "0");
    yourls(&server, "action=shorturl&url=a.example/caf%25E9&title=Caf%C3%A9").ask().await.shows(200, "Café");
}

#[tokio::test]
async fn shlink_reads_arrays_with_and_without_indexes() {
    let server = Server::start().await;
    for tag in ["a", "b", "c"] {
        server.link(tag, json!({"tags": [tag]})).await;
    }
    for query in ["tags[]=a&tags[]=b", "tags[0]=a&tags%5B1%5D=b", "excludeTags[0]=c"] {
        let list = shlink(&server, "GET", &format!("/v3/short-urls?{query}")).ask().await.expect(200);
        assert_eq!(pluck(&list["shortUrls"]["data"], "shortCode"), ["b", "a"], "{query}");
    }
    shlink(&server, "DELETE", "/v3/tags?tags[0]=a&tags[1]=c").ask().await.expect(204);
    assert_eq!(pluck(&server.get("/tags").await["tags"], "name"), ["b"]);
}
