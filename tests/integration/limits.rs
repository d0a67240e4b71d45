//! Files, bodies and downloads past their stated limits.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
};

use crate::harness::*;

const FORM: &str = "multipart/form-data; boundary=x";
const FILE_BEGINS: &str = "--x\r\nContent-Disposition: form-data; name=\"file\"; filename=\"links.csv\"\r\n\r\n";

#[tokio::test]
async fn a_file_past_200_mb_is_refused_whether_or_not_it_is_announced() {
    let server = Server::start().await;
    let cookie = server.signed_in(EMAIL).await.cookie();
    let chunk = |text: &str| format!("{:x}\r\n{text}\r\n", text.len());
    let megabyte = chunk(&"x".repeat(1_000_000));
    let streamed = [vec![chunk(FILE_BEGINS)], vec![megabyte; 200], vec![chunk(&"x".repeat(1000))]].concat();
    // Neither body ever ends, so the answer cannot have waited for that.
    for (framing, body) in [("Content-Length: 201000000", vec![]), ("Transfer-Encoding: chunked", streamed)] {
        let mut stream = TcpStream::connect(server.base.trim_start_matches("http://")).unwrap();
        let head = format!("Host: s.example\r\nCookie: {cookie}\r\nContent-Type: {FORM}\r\n{framing}");
        write!(stream, "POST /app/transfer HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
        body.iter().for_each(|chunk| stream.write_all(chunk.as_bytes()).unwrap());
        let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
        assert!(lines.next().unwrap().contains(" 413 "));
        assert!(lines.any(|line| line.contains("at most 200 MB")));
    }
    assert_eq!(server.instance.select("SELECT count(*) FROM uploads").await, "0");
}

#[tokio::test]
async fn a_file_that_has_not_arrived_whole_is_not_imported() {
    let server = Server::start().await;
    let browser = server.signed_in(EMAIL).await;
    let mut stream = TcpStream::connect(server.base.trim_start_matches("http://")).unwrap();
    let head = format!("Host: s.example\r\nCookie: {}\r\nContent-Type: {FORM}", browser.cookie());
    let half = format!("{FILE_BEGINS}url\n{}", "https://example.com/page\n".repeat(50_000));
    let request = format!("POST /app/transfer HTTP/1.1\r\n{head}\r\nContent-Length: {}\r\n\r\n{half}", 2 * half.len());
    stream.write_all(request.as_bytes()).unwrap();
    eventually(async || server.instance.select("SELECT count(*) FROM upload_parts").await == "1").await;
    let preview = format!("/app/transfer/{}/preview", server.instance.select("SELECT id FROM uploads").await);
    assert!(browser.post(&preview, &[]).await.mentions("has not arrived whole"));
}

#[tokio::test]
async fn a_command_refuses_too_many_columns_and_a_password_without_end() {
    let instance = Instance::external().await;
    instance.add_user(EMAIL);
    let message = stderr(instance.import("url\na.example\n", &["--column=url="; 201]));
    assert!(message.contains("at most 200 columns"), "{message}");
    let mut add = instance.command(&["user", "add", "other@example.com", "--password-stdin"]);
    let message = stderr(add.stdin(std::fs::File::open("/dev/zero").unwrap()).output().unwrap());
    assert!(message.contains("8 to 256 characters"), "{message}");
}

#[tokio::test]
async fn the_dashboard_stops_a_file_of_nothing_but_bad_rows() {
    let server = Server::start().await;
    let browser = server.signed_in(EMAIL).await;
    let file = format!("{FILE_BEGINS}url,title\n{}\r\n--x--\r\n", ",x\n".repeat(110_000));
    let preview =
        browser.request("POST", "/app/transfer").header("content-type", FORM).body(file).ask().await.location();
    let progress = browser.post(&preview, &[]).await.location();
    eventually(async || browser.get(&progress).await.mentions("More than 100000 rows were refused")).await;
    assert_eq!(server.instance.select("SELECT count(*) FROM upload_refusals").await, "102000");
}

#[tokio::test]
async fn a_workbook_past_a_limit_is_refused() {
    let instance = Instance::external().await;
    instance.add_user(EMAIL);
    let (header, half) = (["url", "title", "tags", "", ""], "x".repeat(600_000));
    let with_part = |name, content| workbook(&[header], &[(name, content)]);
    let texts = format!("<sst>{}</sst>", format!("<si><t>{half}</t></si>").repeat(170));
    for (file, cause) in [
        ([&b"PK\x03\x04"[..], &vec![0; 50_000_000]].concat(), "A workbook can have at most 50 MB"),
        (with_part("xl/media/image", "x".repeat(300_000_000)), "Unpacked, a workbook can have at most 300 MB"),
        (with_part("xl/sharedStrings.xml", texts), "The text of a workbook can have at most 100 MB"),
        (
            workbook(&[header, ["a.example", &[&*half; 2].join("</t><t>"), "", "", ""]], &[]),
            "A cell of this workbook is longer",
        ),
        (workbook(&[header, ["a.example", &half, &half, "", ""]], &[]), "row 2: This row is longer than 1 MB"),
    ] {
        let message = stderr(instance.import(file, &[]));
        assert!(message.contains(cause), "{message}");
    }
}

#[tokio::test]
async fn rows_with_many_codes_are_stored_in_smaller_batches() {
    let instance = Instance::external().await;
    instance.add_user(EMAIL);
    let row = |row, codes| format!("a.example,{}\n", (0..codes).map(|n| format!("{row}-{n} ")).collect::<String>());
    let file = format!("url,custom links\n{}{}", (0..102).map(|n| row(n, 100)).collect::<String>(), row(102, 1001));
    assert!(stderr(instance.import(file, &[])).contains("at most 1000 codes"));
    assert_eq!(instance.select("SELECT (count(*), count(DISTINCT xmin::text)) FROM links").await, "(102,2)");
}

#[tokio::test]
async fn one_link_in_bulk_has_the_limit_of_a_body() {
    let server = Server::start().await;
    let links = json!({"links": [{"url": "a.example", "tags": vec![""; 400_000]}, {"url": "a.example"}]});
    let answer = server.api("POST", "/links/bulk").header("idempotency-key", "k").json(&links).ask().await.expect(200);
    assert_eq!([&answer["results"][0]["error"]["code"], &answer["results"][1]["status"]], ["body_too_large", "active"]);
    let huge = server.api("POST", "/links/bulk").body(vec![b' '; (10 << 20) + 1]);
    huge.ask().await.problem(413, "body_too_large");
}

#[tokio::test]
async fn a_fifth_export_has_to_wait_for_one_of_four() {
    let server = Server::start().await;
    let mut obstacle = server.instance.pool().begin().await.unwrap();
    sqlx::query("LOCK link_totals").execute(&mut *obstacle).await.unwrap();
    let mut running = Vec::new();
    for _ in 0..4 {
        running.push(server.api("GET", "/export?format=json").send().await.unwrap());
    }
    server.api("GET", "/export").ask().await.problem(429, "rate_limited");
    obstacle.rollback().await.unwrap();
    for export in running {
        assert_eq!(export.json::<Value>().await.unwrap(), json!({"links": []}));
    }
    server.api("GET", "/export").ask().await.expect(200);
}
