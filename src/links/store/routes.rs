//! What the redirect path reads.

use compact_str::CompactString;
use sqlx::{PgConnection, PgPool, types::Json};

use crate::{
    db::DomainId,
    error::Result,
    links::{Behaviour, Route, code::Key, hold::HoldKind, lookup::Entry},
};

/// Every address on these keys, each with the index of its key.
pub async fn on_keys(
    connection: &mut PgConnection,
    domains: Vec<i32>,
    keys: Vec<CompactString>,
) -> sqlx::Result<Vec<(usize, Entry)>> {
    // An address outlives a link that was erased with its account.
    let query = sqlx::query!(
        r#"SELECT place AS "place!", coalesce(plain.code, a.code) AS "code!: CompactString",
                  generated IS NOT FALSE AS "generated!", coalesce(plain.id, link_id) AS "link_id!",
                  coalesce(plain.workspace_id, a.workspace_id) AS "workspace_id!", coalesce(plain.url, l.url) AS url,
                  enabled IS NOT FALSE AS "enabled!", deleted_at IS NOT NULL AS "deleted!", starts_at, expires_at,
                  uses < max_clicks AS has_uses_left, password_hash, behaviour AS "behaviour: Json<Box<Behaviour>>",
                  CASE WHEN blocked_host IS NOT NULL OR suspended THEN 'taken_down' ELSE hold END AS "hold: HoldKind"
           FROM unnest($1::int[], $2::text[]) WITH ORDINALITY wanted (domain, key, place)
           LEFT JOIN plain_links plain ON plain.key = wanted.key AND plain.domain_id = wanted.domain
           LEFT JOIN addresses a ON a.key = CASE WHEN plain.id IS NULL THEN wanted.key END AND a.domain_id = wanted.domain
           LEFT JOIN links l ON l.id = link_id
           WHERE coalesce(plain.id, link_id) IS NOT NULL"#,
        &domains,
        keys as _,
    );
    let entries = query.fetch_all(connection).await?.into_iter().map(|row| {
        let route = Route {
            link: row.link_id.into(),
            workspace: row.workspace_id.into(),
            deleted: row.deleted || row.url.is_none(),
            url: row.url.unwrap_or_default().into(),
            enabled: row.enabled,
            hold: row.hold,
            starts_at: row.starts_at,
            expires_at: row.expires_at,
            has_uses_left: row.has_uses_left,
            password_hash: row.password_hash.map(Box::from),
            behaviour: row.behaviour.map(|behaviour| behaviour.0),
        };
        (row.place as usize - 1, Entry { code: row.code, generated: row.generated, route })
    });
    Ok(entries.collect())
}

/// Roughly how many addresses there are, without counting them.
pub async fn estimate(pool: &PgPool) -> Result<usize> {
    let query = sqlx::query_scalar!(r#"SELECT coalesce(max(link_id), 0) AS "count!" FROM addresses"#);
    Ok(query.fetch_one(pool).await? as usize)
}

pub async fn keys_after(pool: &PgPool, (domain, key): &Key, limit: i64) -> Result<Vec<Key>> {
    let query = sqlx::query!(
        "SELECT domain_id, key FROM addresses WHERE (key, domain_id) > ($1, $2) ORDER BY key, domain_id LIMIT $3",
        key.as_str(),
        domain.0,
        limit,
    );
    Ok(query.fetch_all(pool).await?.into_iter().map(|row| (DomainId(row.domain_id), row.key.into())).collect())
}
