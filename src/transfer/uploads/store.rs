//! The SQL of uploads. A running import that has been silent for a minute has lost its node.

use sqlx::{PgPool, types::Json};

use super::{State, Upload};
use crate::{
    accounts::Actor,
    db::column,
    error::Result,
    transfer::{Options, Refusal, Report},
};

/// None while an import of the user's runs.
pub async fn replace(pool: &PgPool, actor: &Actor, name: &str) -> Result<Option<i64>> {
    let query = sqlx::query_scalar!(
        "WITH earlier AS (
             SELECT id, running AND touched_at > now() - interval '1 minute' AS is_running FROM uploads WHERE user_id = $2
         ), removed AS (DELETE FROM uploads WHERE id IN (SELECT id FROM earlier WHERE NOT is_running))
         INSERT INTO uploads (workspace_id, user_id, name)
         SELECT $1, $2, $3 WHERE NOT EXISTS (SELECT FROM earlier WHERE is_running) RETURNING id",
        actor.workspace.0,
        actor.user.0,
        name,
    );
    Ok(query.fetch_optional(pool).await?)
}

pub async fn add_part(pool: &PgPool, id: i64, number: i32, content: &[u8]) -> Result<()> {
    sqlx::query!("INSERT INTO upload_parts SELECT id, $2, $3 FROM uploads WHERE id = $1", id, number, content)
        .execute(pool)
        .await?;
    Ok(())
}

pub async fn part(pool: &PgPool, id: i64, number: i32) -> Result<Option<Vec<u8>>> {
    let query =
        sqlx::query_scalar!("SELECT content FROM upload_parts WHERE upload_id = $1 AND number = $2", id, number);
    Ok(query.fetch_optional(pool).await?)
}

pub async fn find(pool: &PgPool, actor: &Actor, id: Option<i64>) -> Result<Option<Upload>> {
    let query = sqlx::query!(
        r#"SELECT id, name, running, touched_at > now() - interval '1 minute' AS "is_fresh!", failure,
                  options AS "options: Json<Options>", report AS "report: Json<Report>"
           FROM uploads WHERE workspace_id = $1 AND user_id = $2 AND (id = $3) IS NOT FALSE ORDER BY id DESC LIMIT 1"#,
        actor.workspace.0,
        actor.user.0,
        id,
    );
    Ok(query.fetch_optional(pool).await?.map(|row| {
        let state = match row.failure {
            Some(reason) => State::Failed(reason),
            None if row.running && row.is_fresh => State::Running,
            None if row.running => State::Failed("The server stopped during this import.".into()),
            None if row.report.is_some() => State::Finished,
            None => State::Waiting,
        };
        let (options, report) = (row.options.unwrap_or_default().0, row.report.map(|report| report.0));
        Upload { id: row.id, name: row.name, options, report, state }
    }))
}

/// False if it is running already.
pub async fn begin(pool: &PgPool, id: i64, options: &Options, report: &Report) -> Result<bool> {
    let query = sqlx::query_scalar!(
        "WITH begun AS (
             UPDATE uploads SET running = true, touched_at = now(), options = $2, report = $3, failure = NULL
             WHERE id = $1 AND NOT (running AND touched_at > now() - interval '1 minute') RETURNING id
         ), cleared AS (DELETE FROM upload_refusals WHERE upload_id IN (TABLE begun))
         TABLE begun",
        id,
        Json(options) as _,
        Json(report) as _,
    );
    Ok(query.fetch_optional(pool).await?.is_some())
}

pub async fn touch(pool: &PgPool, id: i64) -> Result<()> {
    sqlx::query!("UPDATE uploads SET touched_at = now() WHERE id = $1", id).execute(pool).await?;
    Ok(())
}

pub async fn advance(pool: &PgPool, id: i64, report: &Report, refusals: &[Refusal]) -> Result<()> {
    let query = sqlx::query!(
        "WITH advanced AS (UPDATE uploads SET report = $2 WHERE id = $1)
         INSERT INTO upload_refusals SELECT $1, * FROM unnest($3::bigint[], $4::text[]) ON CONFLICT DO NOTHING",
        id,
        Json(report) as _,
        &column(refusals, |refusal| refusal.line as i64),
        column(refusals, |refusal| refusal.reason.as_str()) as _,
    );
    query.execute(pool).await?;
    Ok(())
}

/// A file that is spent is dropped at once, and only its report stays.
pub async fn end(pool: &PgPool, id: i64, failure: Option<String>, is_spent: bool) -> Result<()> {
    let query = sqlx::query!(
        "WITH dropped AS (DELETE FROM upload_parts WHERE upload_id = $1 AND $3)
         UPDATE uploads SET running = false, touched_at = now(), failure = $2 WHERE id = $1",
        id,
        failure,
        is_spent,
    );
    query.execute(pool).await?;
    Ok(())
}

pub async fn refusals(pool: &PgPool, id: i64, after_line: u64, limit: i64) -> Result<Vec<Refusal>> {
    let query = sqlx::query!(
        "SELECT line, reason FROM upload_refusals WHERE upload_id = $1 AND line > $2 ORDER BY line LIMIT $3",
        id,
        after_line as i64,
        limit,
    );
    Ok(query
        .fetch_all(pool)
        .await?
        .into_iter()
        .map(|row| Refusal { line: row.line as u64, reason: row.reason })
        .collect())
}

pub async fn remove(pool: &PgPool, id: i64) -> Result<()> {
    sqlx::query!("DELETE FROM uploads WHERE id = $1", id).execute(pool).await?;
    Ok(())
}

pub async fn prune(pool: &PgPool) -> Result<()> {
    sqlx::query!("DELETE FROM uploads WHERE touched_at < now() - interval '1 day'").execute(pool).await?;
    Ok(())
}
