//! Statistics from rollups equal a plain count of the rows, whatever the range, zone, filter and order of batches.

use std::collections::BTreeMap;

use chrono::{NaiveDate, TimeDelta};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use sqlx::AssertSqlSafe;
use waypost::{
    clicks::{
        self, Click,
        batch::{Batch, BatchId},
    },
    db::{Db, LinkId, Lock, WorkspaceId},
};

use crate::harness::*;

const FIRST_DAY: NaiveDate = NaiveDate::from_ymd_opt(2026, 9, 20).unwrap();
const DAYS: i64 = 75;
const ZONES: [&str; 7] = [
    "UTC",
    "Europe/Berlin",
    "America/New_York",
    "Asia/Kathmandu",
    "Australia/Lord_Howe",
    "Pacific/Chatham",
    "Pacific/Pago_Pago",
];
const LISTS: [(&str, &str); 4] =
    [("countries", "country"), ("devices", "device"), ("referrers", "referrer"), ("utm_sources", "utm_source")];

fn batch(random: &mut StdRng) -> Vec<u8> {
    let mut records = Vec::new();
    for _ in 0..600 {
        let second = random.random_range(0..DAYS * 86_400);
        // Many fall on the very edge of a quarter-hour.
        let second = *[second, second / 900 * 900].choose(random).unwrap();
        let at = (FIRST_DAY.and_hms_opt(0, 0, 0).unwrap().and_utc().timestamp() + second) * 1_000_000
            - random.random_range(0..2);
        let (mut values, referrer) = ([""; 13], format!("r{}.example", random.random_range(0..40)));
        values[0] = ["DE", "US", "NP", ""].choose(random).unwrap();
        values[3] = ["mobile", "desktop"].choose(random).unwrap();
        values[6] = if random.random() { &referrer } else { "" };
        values[9] = ["", "", "mail", "ü, \"x\""].choose(random).unwrap();
        let (link, visitor) = (
            *[1, 1, 1, 1, 2, 2, 3].choose(random).unwrap(),
            StdRng::seed_from_u64(random.random_range(0..50)).random(),
        );
        Click { workspace: WorkspaceId(1), link: LinkId(link), at, visitor, is_bot: random.random_bool(0.1), values }
            .append_to(&mut records);
    }
    records
}

async fn compare(server: &Server, pool: &sqlx::PgPool, random: &mut StdRng) {
    let from = FIRST_DAY + TimeDelta::days(random.random_range(-3..DAYS));
    let to = from + TimeDelta::days(*[0, 1, 6, 20, 45, 80].choose(random).unwrap());
    let (zone, interval) = (ZONES.choose(random).unwrap(), ["day", "week", "month"].choose(random).unwrap());
    let scopes = [
        ("/stats?", "true"),
        ("/links/l1/stats?", "link_id = 1"),
        ("/links/l2/stats?", "link_id = 2"),
        ("/stats?tag=odd&", "link_id <> 2"),
    ];
    let filters = [
        ("", "true"),
        ("", "true"),
        ("", "true"),
        ("country=DE", "country = 'DE'"),
        ("device=mobile&referrer=(none)", "device = 'mobile' AND referrer IS NULL"),
    ];
    let ((path, scope), (filter, condition)) = (scopes.choose(random).unwrap(), filters.choose(random).unwrap());
    let path = format!("{path}from={from}&to={to}&tz={zone}&interval={interval}&{filter}");
    let stats = server.get(&path).await;

    let local = format!("clicked_at AT TIME ZONE '{zone}'");
    let rows = format!("FROM clicks WHERE ({local})::date BETWEEN '{from}' AND '{to}' AND {scope} AND {condition}");
    let totals = format!(
        "SELECT count(*) FILTER (WHERE NOT is_bot), count(DISTINCT (visitor, date_trunc('day', clicked_at, 'UTC'))) FILTER (WHERE NOT is_bot), count(*) FILTER (WHERE is_bot) {rows}"
    );
    let totals: (i64, i64, i64) = sqlx::query_as(AssertSqlSafe(totals)).fetch_one(pool).await.unwrap();
    assert_eq!(json!([stats["clicks"], stats["visitors"], stats["bots"]]), json!(totals), "{path}");

    let bucket = format!("greatest(date_trunc('{interval}', {local})::date, '{from}')::text");
    for (list, column) in LISTS.into_iter().chain([("links", "'l' || link_id"), ("series", &bucket)]) {
        let grouped = format!("SELECT coalesce({column}, '(none)'), count(*) {rows} AND NOT is_bot GROUP BY 1");
        let expected: Vec<(String, i64)> = sqlx::query_as(AssertSqlSafe(grouped)).fetch_all(pool).await.unwrap();
        let label =
            |row: &Value| row["value"].as_str().unwrap_or_else(|| &row["start"].as_str().unwrap()[..10]).to_owned();
        let served = stats[list].as_array().unwrap().iter().map(|row| (label(row), row["clicks"].as_i64().unwrap()));
        assert_eq!(
            BTreeMap::from_iter(served.filter(|(_, clicks)| *clicks > 0)),
            BTreeMap::from_iter(expected),
            "{list} of {path}"
        );
    }
}

#[tokio::test]
async fn rollups_equal_rows_with_late_and_repeated_batches() {
    let server = Server::start().await;
    for (alias, tag) in [("l1", "odd"), ("l2", "even"), ("l3", "odd")] {
        server.link(alias, json!({"tags": [tag]})).await;
    }
    let (pool, mut random, run) = (server.instance.pool(), StdRng::seed_from_u64(4), uuid::Uuid::new_v4());
    let (db, mut batches) = (Db::from_pool(pool.clone()), Vec::new());
    for number in 0..14 {
        batches.push((batch(&mut random), BatchId { run, number }));
        for (records, id) in [batches.last().unwrap(), batches.choose(&mut random).unwrap()] {
            Batch::new(records.clone()).store(&db, *id).await.unwrap();
        }
        if random.random() {
            clicks::tidy(&db).await.unwrap();
        }
        for _ in 0..10 {
            compare(&server, &pool, &mut random).await;
        }
    }
    assert_eq!(server.instance.select("SELECT count(*) FROM clicks").await, "8400");
    assert_eq!(
        server.instance.select("SELECT array_agg(rolled_up ORDER BY link_id) FROM link_totals").await,
        "{t,t,f}"
    );
}

#[tokio::test]
async fn a_value_that_is_rare_in_each_hour_is_counted_whole_for_its_day() {
    let server = Server::start().await;
    server.link("l1", json!({})).await;
    let (mut records, midnight) = (Vec::new(), FIRST_DAY.and_hms_opt(0, 0, 0).unwrap().and_utc());
    for number in 0..16_000 {
        let referrer = if number % 2000 == 0 { "steady.example".into() } else { format!("once-{number}.example") };
        let (at, mut values) = ((midnight + TimeDelta::milliseconds(5400 * number)).timestamp_micros(), [""; 13]);
        values[6] = &referrer;
        Click { workspace: WorkspaceId(1), link: LinkId(1), at, visitor: 0, is_bot: false, values }
            .append_to(&mut records);
    }
    let db = Db::from_pool(server.instance.pool());
    Batch::new(records).store(&db, BatchId { run: uuid::Uuid::new_v4(), number: 1 }).await.unwrap();
    clicks::tidy(&db).await.unwrap();
    eventually(async || server.instance.select("SELECT count(*) FROM rollup_parts").await == "0").await;
    assert_eq!(server.get("/stats").await["referrers"][0], json!({"value": "steady.example", "clicks": 8}));
}

#[tokio::test]
async fn a_new_click_leaves_the_visitors_of_earlier_months_as_they_were() {
    let server = Server::start().await;
    server.link("l1", json!({})).await;
    let (db, mut random) = (Db::from_pool(server.instance.pool()), StdRng::seed_from_u64(5));
    let mut store = async |days: Vec<i64>| {
        let mut records = Vec::new();
        for day in days {
            let at = (FIRST_DAY + TimeDelta::days(day)).and_hms_opt(0, 0, 0).unwrap().and_utc().timestamp_micros();
            let (workspace, link) = (WorkspaceId(1), LinkId(1));
            Click { workspace, link, at, visitor: random.random(), is_bot: false, values: [""; 13] }
                .append_to(&mut records);
        }
        Batch::new(records).store(&db, BatchId { run: uuid::Uuid::new_v4(), number: 1 }).await.unwrap();
    };
    // Each month has few enough to be counted exactly, but not both together.
    store([[0; 3000], [20; 3000]].concat()).await;
    clicks::tidy(&db).await.unwrap();
    eventually(async || server.instance.select("SELECT count(*) FROM rollup_parts").await == "0").await;
    store(vec![60]).await;
    let stats = server.get("/stats").await;
    assert_eq!(json!([stats["visitors"], stats["visitors_estimated"]]), json!([6001, false]));
}

#[tokio::test]
async fn a_pass_reaches_every_link_and_ends_while_batches_keep_coming() {
    // No server, whose own passes would do the work.
    let instance = Instance::external().await;
    instance.add_user("owner@example.com");
    let links = "
        INSERT INTO links (workspace_id, created_by, created_at, domain_id, enabled, code, url, tags, search)
        SELECT 1, 1, now(), 0, true, 'c' || n, 'https://example.com/', '{}', '' FROM generate_series(1, 2400) n;
        INSERT INTO link_totals (link_id, workspace_id, rolled_up) SELECT id, 1, id <= 150 OR id = 2400 FROM links";
    instance.execute(links).await;
    let (db, midnight) = (Db::from_pool(instance.pool()), FIRST_DAY.and_hms_opt(0, 0, 0).unwrap().and_utc());
    let click_twice_up_to = async |last: i64| {
        let (mut records, at) = (Vec::new(), midnight.timestamp_micros());
        for link in (1..=last).chain(1..=last).map(LinkId) {
            Click { workspace: WorkspaceId(1), link, at, visitor: 0, is_bot: false, values: [""; 13] }
                .append_to(&mut records);
        }
        Batch::new(records).store(&db, BatchId { run: uuid::Uuid::new_v4(), number: 1 }).await.unwrap();
    };
    click_twice_up_to(2400).await;
    let unranked = "SELECT count(*) FROM link_totals WHERE ranked_clicks <> clicks";
    assert_eq!(instance.select(unranked).await, "2400");

    let (mut pass, mut steps) = (clicks::Pass::default(), 0);
    let mut other_node = db.begin().await.unwrap();
    Lock::Tidying.take(&mut other_node).await.unwrap();
    assert!(!pass.advance(&db, std::time::Duration::ZERO).await.unwrap(), "the pass gave up its turn");
    other_node.commit().await.unwrap();
    while !pass.advance(&db, std::time::Duration::ZERO).await.unwrap() {
        steps += 1;
        assert!(steps < 5, "the pass does not end");
        click_twice_up_to(2400).await;
    }
    assert_eq!(instance.select("SELECT count(*) FROM rollups WHERE link_id = 2400").await, "7");
    assert_eq!(instance.select(unranked).await, "0");
}
