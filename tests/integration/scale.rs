//! What a request reads does not grow with the data. PostgreSQL's own counters say how much that was.

use crate::harness::*;

const LINKS: &str = "
    INSERT INTO links (workspace_id, created_by, created_at, domain_id, enabled, code, url, tags, search)
    SELECT 1, 1, now() - n * interval '1 minute', 0, true, 'c' || n, 'https://example.com/' || n,
           ARRAY['all', 't' || n % 8000], ' c' || n
    FROM generate_series(1, 100000) n;
    INSERT INTO link_totals (link_id, workspace_id, clicks, ranked_clicks)
    SELECT id, 1, id % 400 + id / 99999 * 1000, id % 400 + id / 99999 * 1000 FROM links;
    INSERT INTO tags SELECT 1, count(*), tag FROM links, unnest(tags) tag GROUP BY tag;
    SELECT ensure_click_partition(date_trunc('month', now(), 'UTC'));
    INSERT INTO clicks (workspace_id, link_id, clicked_at, visitor, is_bot) SELECT 1, id, now(), id, false FROM links;
    ANALYZE";

/// Rows and index entries of links, totals and clicks that have been read so far.
async fn rows_read(server: &Server) -> u64 {
    // A connection reports its counts for certain only as it ends.
    let others = "SELECT bool_and(pg_terminate_backend(pid, 60000)) FROM pg_stat_activity
                  WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'";
    server.instance.select(others).await;
    let read = "SELECT sum(pg_stat_get_tuples_returned(oid)) FROM pg_class
                WHERE relname ~ '^(links|link_totals|clicks)(_|$)'";
    server.instance.select(read).await.parse().unwrap()
}

#[tokio::test]
async fn lists_tags_and_reuse_read_little_of_a_large_workspace() {
    let server = Server::start().await;
    server.instance.execute(&format!("ALTER TABLE links SET (autovacuum_enabled = off); {LINKS}")).await;
    let mut before = rows_read(&server).await;
    let mut read_at_most = async |most: u64, what: &str| {
        let after = rows_read(&server).await;
        assert!(after - before <= most, "{what} read {} rows", after - before);
        before = after;
    };

    // A rare tag is first looked for among the nearest 3,000 links.
    for (query, first, most) in [
        ("", "c1", 500),
        ("sort=clicks", "c99999", 500),
        ("sort=last_click", "c100000", 500),
        ("tag=all", "c1", 500),
        ("tag=all&sort=clicks", "c99999", 500),
        ("tag=t7000", "c7000", 4000),
    ] {
        assert_eq!(server.get(&format!("/links?{query}")).await["links"][0]["code"], first, "{query}");
        read_at_most(most, query).await;
    }

    let tags = server.get("/tags").await;
    assert_eq!(json!([pluck(&tags["tags"], "name").len(), tags["tags"][0]["links"]]), json!([8001, 100_000]));
    read_at_most(0, "the list of tags").await;

    let reused = server.try_create(json!({"url": "https://example.com/77777", "reuse": true})).await.expect(200);
    assert_eq!(reused["code"], "c77777");
    read_at_most(20, "reuse").await;

    // The counters do see a scan.
    server.instance.select("SELECT count(url) FROM links").await;
    assert!(rows_read(&server).await >= before + 100_000);
}
