//! Storing new links.

use sqlx::PgConnection;
use uuid::Uuid;

use super::{behaviour, column};
use crate::{
    db::{LinkId, Lock, UserId},
    error::Result,
    links::Link,
};

pub async fn next_ids(connection: &mut PgConnection, count: usize) -> Result<Vec<LinkId>> {
    let query = sqlx::query_scalar!(
        r#"SELECT nextval('links_id_seq') AS "id!: LinkId" FROM generate_series(1, $1::bigint)"#,
        count as i64,
    );
    Ok(query.fetch_all(connection).await?)
}

/// Stores each link with its creator and its totals. `source_rows` is empty unless they are imported.
pub async fn links(
    connection: &mut PgConnection,
    links: &[(&Link, UserId)],
    source_rows: &[Option<Uuid>],
) -> Result<()> {
    // A statement apart, so that the next one sees a suspension that this one waited for.
    Lock::NewLinks.share(connection).await?;
    let query = sqlx::query!(
        "WITH totals AS (
             INSERT INTO link_totals (link_id, workspace_id, clicks, bots, last_click_at,
                                      imported_clicks, ranked_clicks, ranked_last_click)
             SELECT *, clicks, clicks, coalesce(last_click, 'epoch')
             FROM unnest($1::bigint[], $2::bigint[], $18::bigint[], $19::bigint[], $20::timestamptz[])
                 new (id, workspace, clicks, bots, last_click)
         )
         INSERT INTO links (id, workspace_id, created_by, created_at, starts_at, expires_at, max_clicks, domain_id,
                            enabled, code, url, title, password_hash, behaviour, search, tags, uses, source_row, suspended)
         SELECT id, workspace, creator, created, starts, expires, max_clicks, domain,
                enabled, code, url, title, password_hash, behaviour, search, string_to_array(tags, ','), uses, source_row,
                creator IN (SELECT users.id FROM users WHERE suspended_at IS NOT NULL)
         FROM unnest($1, $2, $3::bigint[], $4::timestamptz[], $5::timestamptz[], $6::timestamptz[], $7::bigint[],
                     $8::int[], $9::bool[], $10::text[], $11::text[], $12::text[], $13::text[], $14::jsonb[],
                     $15::text[], $16::text[], $17::bigint[], $21::uuid[])
             new (id, workspace, creator, created, starts, expires, max_clicks, domain,
                  enabled, code, url, title, password_hash, behaviour, search, tags, uses, source_row)",
        &column(links, |(link, _)| link.id.0),
        &column(links, |(link, _)| link.workspace.0),
        &column(links, |(_, creator)| creator.0),
        &column(links, |(link, _)| link.created_at),
        column(links, |(link, _)| link.settings.starts_at) as _,
        column(links, |(link, _)| link.settings.expires_at) as _,
        column(links, |(link, _)| link.settings.max_clicks) as _,
        &column(links, |(link, _)| link.domain.0),
        &column(links, |(link, _)| link.settings.enabled),
        column(links, |(link, _)| link.code.as_str()) as _,
        column(links, |(link, _)| link.settings.url.as_str()) as _,
        column(links, |(link, _)| link.settings.title.as_deref()) as _,
        column(links, |(link, _)| link.settings.password_hash.as_deref()) as _,
        column(links, |(link, _)| behaviour(link)) as _,
        &column(links, |(link, _)| link.search_text()),
        &column(links, |(link, _)| link.settings.tags.join(",")),
        &column(links, |(link, _)| link.uses),
        &column(links, |(link, _)| link.clicks),
        &column(links, |(link, _)| link.bots),
        column(links, |(link, _)| link.last_click_at) as _,
        source_rows as _,
    );
    query.execute(connection).await?;
    Ok(())
}
