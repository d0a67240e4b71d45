//! Clients that are slow, oversized or too many.

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use sqlx::Executor;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{harness::*, rig::*};

async fn send(server: &Server, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(server.base.trim_start_matches("http://")).await.unwrap();
    _ = stream.write_all(text.as_bytes()).await;
    stream
}

async fn until_closed(mut stream: TcpStream) -> String {
    let mut answer = Vec::new();
    _ = stream.read_to_end(&mut answer).await;
    String::from_utf8_lossy_owned(answer)
}

fn megabytes_used(server: &Server) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap();
    status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap() >> 10
}

fn allow_many_connections() {
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    setrlimit(Resource::RLIMIT_NOFILE, most, most).unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn clients_that_stall_are_disconnected() {
    let server = Server::of(observed(Instance::external().await), String::new());
    let key = server.instance.add_user(EMAIL);
    let post = format!(
        "POST /api/links HTTP/1.1\r\nhost: s.example\r\nauthorization: Bearer {key}\r\n\
         content-type: application/json\r\ncontent-length: 100\r\n\r\n{{"
    );
    let never_reads = "GET /api/openapi.json HTTP/1.1\r\nhost: s.example\r\n\r\n".repeat(400);
    let mut stalled = Vec::new();
    for text in ["", "GET /a HTTP/1.1\r\nhost: s.exa", &post, &never_reads] {
        stalled.push(send(&server, text).await);
    }
    server.until_metric("waypost_connections_open", 4).await;
    server.until_metric("waypost_connections_open", 0).await;
    assert!(until_closed(stalled.remove(2)).await.starts_with("HTTP/1.1 4"));
}

#[tokio::test(flavor = "multi_thread")]
async fn oversized_headers_and_surplus_connections_are_shed_in_bounded_memory() {
    allow_many_connections();
    let server = Server::with_user(observed(Instance::external().await).with(&[("WAYPOST_MAX_CONNECTIONS", "100")]));
    server.cached_link("hot").await;
    let unfinished = |bytes| format!("GET /hot HTTP/1.1\r\nhost: s.example\r\ncookie: {}", "x".repeat(bytes));
    assert!(until_closed(send(&server, &unfinished(32 << 10)).await).await.starts_with("HTTP/1.1 431"));

    let visits = Load::visits(&server.base, "/hot");
    visits.serves(200).await;
    let (before, mut flood) = (megabytes_used(&server), Vec::new());
    for _ in 0..3000 {
        flood.push(send(&server, &unfinished(30_000)).await);
    }
    eventually(async || server.metric("waypost_connections_shed_total").await >= 2900).await;
    visits.serves(200).await;
    // Keeping them all would take 90 MB.
    assert!(megabytes_used(&server) < before + 50);
    visits.finish_without_failure().await;

    drop(flood);
    eventually(async || client().head(format!("{}/hot", server.base)).send().await.is_ok()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thousand_requests_for_an_uncached_link_make_one_query() {
    allow_many_connections();
    let postgres = Postgres::new().await;
    let server = Server::with_user(node_on(&postgres.url()));
    server.uncached_link("viral").await;
    server.cached_link("other").await;
    let sql = postgres.sql();
    sql.execute("ALTER SYSTEM SET log_statement = 'all'").await;
    sql.execute("SELECT pg_reload_conf()").await;
    eventually(async || postgres.log().contains("pg_current_snapshot")).await;

    // The first query is held up, so that the other requests arrive while it runs.
    let mut lock = sql.pool().begin().await.unwrap();
    lock.execute("LOCK TABLE addresses").await.unwrap();
    let release = async {
        eventually(async || sql.select("SELECT count(*) FROM pg_locks WHERE NOT granted").await != "0").await;
        lock.commit().await.unwrap();
    };
    let (answers, ()) = tokio::join!(all_at_once((0..1000).map(|_| server.visit("/viral"))), release);
    assert_eq!(count_with_status(&answers, 302), 1000);
    assert_eq!(postgres.log().lines().filter(|line| line.contains("viral")).count(), 1);
}
