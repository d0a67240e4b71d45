//! Blocked hosts, and the sweep that compares links with them.

use sqlx::{PgConnection, PgExecutor, PgPool, types::Json};

use super::column;
use crate::{
    db::LinkId,
    error::Result,
    links::{
        Behaviour, Settings,
        blocklist::{Entry, Source, hash},
    },
};

/// Eight bytes for each entry, in one value, which is several times quicker to read than as many rows.
pub async fn hashes(pool: &PgPool) -> Result<Vec<u8>> {
    let query = sqlx::query_scalar!("SELECT string_agg(int8send(hash), '') FROM blocked_hosts");
    Ok(query.fetch_one(pool).await?.unwrap_or_default())
}

pub async fn count(connection: &mut PgConnection) -> Result<i64> {
    Ok(sqlx::query_scalar!(r#"SELECT count(*) AS "count!" FROM blocked_hosts"#).fetch_one(connection).await?)
}

pub async fn hosts_of(connection: &mut PgConnection, source: &str) -> Result<String> {
    let query = sqlx::query_scalar!("SELECT string_agg(host, ' ') FROM blocked_hosts WHERE source = $1", source);
    Ok(query.fetch_one(connection).await?.unwrap_or_default())
}

pub async fn insert(connection: &mut PgConnection, source: &str, hosts: &[&str]) -> Result<u64> {
    let query = sqlx::query!(
        "INSERT INTO blocked_hosts SELECT *, $3 FROM unnest($1::bigint[], $2::text[]) ON CONFLICT DO NOTHING",
        &column(hosts, |host| hash(host)),
        hosts as _,
        source,
    );
    Ok(query.execute(connection).await?.rows_affected())
}

pub async fn delete(connection: &mut PgConnection, source: &str, hosts: &[&str]) -> Result<u64> {
    let query = sqlx::query!(
        "DELETE FROM blocked_hosts b USING unnest($1::text[]) gone WHERE b.host = gone AND source = $2",
        hosts as _,
        source,
    );
    Ok(query.execute(connection).await?.rows_affected())
}

/// The entries that are one of `hosts`, or without those the typed ones from `after` on.
pub async fn entries(pool: &PgPool, hosts: Option<&[&str]>, after: &str, limit: i64) -> Result<Vec<Entry>> {
    let query = sqlx::query_as!(
        Entry,
        r#"(SELECT host AS "host!", source AS "source!" FROM blocked_hosts WHERE host = ANY ($1))
           UNION ALL
           (SELECT host, source FROM blocked_hosts WHERE $1 IS NULL AND source = '' AND host > $2 ORDER BY host LIMIT $3)"#,
        hosts as _,
        after,
        limit,
    );
    Ok(query.fetch_all(pool).await?)
}

pub async fn sources(pool: &PgPool) -> Result<Vec<Source>> {
    let query = sqlx::query_as!(
        Source,
        r#"SELECT source AS name, count(*) AS "hosts!" FROM blocked_hosts WHERE source <> '' GROUP BY 1 ORDER BY 1"#
    );
    Ok(query.fetch_all(pool).await?)
}

/// Edits and the sweep take turns on this row. Returns the sweep's place, and the seconds since the last edit.
pub async fn lock_sweep(connection: &mut PgConnection) -> Result<(i64, f64)> {
    let query = sqlx::query!(
        r#"SELECT below_id, extract(epoch FROM now() - changed_at)::float8 AS "age!" FROM blocklist_sweep FOR UPDATE"#
    );
    let row = query.fetch_one(connection).await?;
    Ok((row.below_id, row.age))
}

pub async fn restart_sweep(connection: &mut PgConnection) -> Result<()> {
    sqlx::query!("UPDATE blocklist_sweep SET below_id = $1, changed_at = clock_timestamp()", i64::MAX)
        .execute(connection)
        .await?;
    Ok(())
}

pub async fn sweep_position(executor: impl PgExecutor<'_>) -> Result<i64> {
    Ok(sqlx::query_scalar!("SELECT below_id FROM blocklist_sweep").fetch_one(executor).await?)
}

pub async fn move_sweep(connection: &mut PgConnection, below: i64) -> Result<()> {
    sqlx::query!("UPDATE blocklist_sweep SET below_id = $1", below).execute(connection).await?;
    Ok(())
}

/// Each link with its destinations, and the host for which it is blocked.
pub async fn links_below(
    connection: &mut PgConnection,
    below: i64,
    limit: i64,
) -> Result<Vec<(LinkId, Settings, Option<String>)>> {
    let query = sqlx::query!(
        r#"SELECT id, url, behaviour AS "behaviour: Json<Behaviour>", blocked_host FROM links
           WHERE id < $1 ORDER BY id DESC LIMIT $2"#,
        below,
        limit,
    );
    let links = query.fetch_all(connection).await?.into_iter().map(|row| {
        let settings = Settings { url: row.url, behaviour: row.behaviour.unwrap_or_default().0, ..Settings::default() };
        (row.id.into(), settings, row.blocked_host)
    });
    Ok(links.collect())
}

pub async fn mark(connection: &mut PgConnection, verdicts: &[(LinkId, Option<String>)]) -> Result<()> {
    let query = sqlx::query!(
        "UPDATE links SET blocked_host = host FROM unnest($1::bigint[], $2::text[]) verdict (link, host) WHERE id = link",
        &column(verdicts, |(id, _)| id.0),
        column(verdicts, |(_, host)| host.as_deref()) as _,
    );
    query.execute(connection).await?;
    Ok(())
}
