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

pub struct New<'a> {
    pub link: &'a Link,
    pub creator: UserId,
    /// Its code was generated, and is alone on its key.
    pub is_direct: bool,
    /// Set for an imported row that had no code.
    pub source_row: Option<Uuid>,
}

/// Stores each link with its totals.
pub async fn links(connection: &mut PgConnection, links: &[New<'_>]) -> Result<()> {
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
                            enabled, code, url, title, password_hash, behaviour, search, tags, uses, source_row,
                            is_direct, suspended)
         SELECT id, workspace, creator, created, starts, expires, max_clicks, domain,
                enabled, code, url, title, password_hash, behaviour, search, string_to_array(tags, ','), uses, source_row,
                is_direct, creator IN (SELECT users.id FROM users WHERE suspended_at IS NOT NULL)
         FROM unnest($1, $2, $3::bigint[], $4::timestamptz[], $5::timestamptz[], $6::timestamptz[], $7::bigint[],
                     $8::int[], $9::bool[], $10::text[], $11::text[], $12::text[], $13::text[], $14::jsonb[],
                     $15::text[], $16::text[], $17::bigint[], $21::uuid[], $22::bool[])
             new (id, workspace, creator, created, starts, expires, max_clicks, domain,
                  enabled, code, url, title, password_hash, behaviour, search, tags, uses, source_row, is_direct)",
        &column(links, |new| new.link.id.0),
        &column(links, |new| new.link.workspace.0),
        &column(links, |new| new.creator.0),
        &column(links, |new| new.link.created_at),
        column(links, |new| new.link.settings.starts_at) as _,
        column(links, |new| new.link.settings.expires_at) as _,
        column(links, |new| new.link.settings.max_clicks) as _,
        &column(links, |new| new.link.domain.0),
        &column(links, |new| new.link.settings.enabled),
        column(links, |new| new.link.code.as_str()) as _,
        column(links, |new| new.link.settings.url.as_str()) as _,
        column(links, |new| new.link.settings.title.as_deref()) as _,
        column(links, |new| new.link.settings.password_hash.as_deref()) as _,
        column(links, |new| behaviour(new.link)) as _,
        &column(links, |new| new.link.search_text()),
        &column(links, |new| new.link.settings.tags.join(",")),
        &column(links, |new| new.link.uses),
        &column(links, |new| new.link.clicks),
        &column(links, |new| new.link.bots),
        column(links, |new| new.link.last_click_at) as _,
        column(links, |new| new.source_row) as _,
        &column(links, |new| new.is_direct),
    );
    query.execute(connection).await?;
    Ok(())
}
