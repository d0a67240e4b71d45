//! The record of changes.

use serde_json::{Map, Value};
use sqlx::{PgConnection, PgPool, types::Json};

use crate::{
    db::{LinkId, UserId},
    error::Result,
    links::{Link, difference::Difference, history::Entry},
};

pub async fn record(connection: &mut PgConnection, link: &Link, user: UserId, difference: &Difference) -> Result<()> {
    let query = sqlx::query!(
        "INSERT INTO link_history (link_id, version, user_id, before, after) VALUES ($1, $2, $3, $4, $5)",
        link.id.0,
        link.version,
        user.0,
        Json(&difference.before) as _,
        Json(&difference.after) as _,
    );
    query.execute(connection).await?;
    Ok(())
}

/// Newest first, from `version` back.
pub async fn entries(pool: &PgPool, link: LinkId, version: i32, limit: i64) -> Result<Vec<Entry>> {
    let query = sqlx::query!(
        r#"SELECT version, changed_at, email AS "email?", before AS "before: Json<Map<String, Value>>",
                  after AS "after: Json<Map<String, Value>>"
           FROM link_history LEFT JOIN users ON users.id = user_id
           WHERE link_id = $1 AND version <= $2 ORDER BY version DESC LIMIT $3"#,
        link.0,
        version,
        limit,
    );
    let entries = query.fetch_all(pool).await?.into_iter().map(|row| Entry {
        version: row.version,
        changed_at: row.changed_at,
        changed_by: row.email,
        difference: Difference { before: row.before.0, after: row.after.0 },
    });
    Ok(entries.collect())
}
