//! Each link's stored totals.

use std::{collections::BTreeMap, ops::Range};

use chrono::{DateTime, Utc};
use foldhash::HashMap;
use futures_util::TryStreamExt;
use sqlx::PgConnection;

use crate::{
    db::{LinkId, WorkspaceId, column},
    error::Result,
};

/// With this many rows, a link gets rollups of its own.
const BUSY: i64 = 2000;
/// A batch that touches more links than this may leave their ranking for later.
const MOST_RANKED_AT_ONCE: usize = 2000;
const MOST_BATCHES_RANKED: i64 = 30;

pub struct Increase {
    pub link: LinkId,
    pub clicks: i64,
    pub bots: i64,
    pub last_click_at: Option<DateTime<Utc>>,
}

/// Returns the busy links, each with whether it has rollups yet. `increases` are sorted by link.
pub async fn add(connection: &mut PgConnection, increases: &[Increase]) -> Result<Vec<(LinkId, bool)>> {
    let links = column(increases, |increase| increase.link.0);
    // Ranking later saves work only where links are clicked again and again.
    let clicks: i64 = increases.iter().map(|increase| increase.clicks).sum();
    let ranks_now = links.len() <= MOST_RANKED_AT_ONCE || 2 * clicks < 3 * links.len() as i64;
    let query = sqlx::query!(
        "WITH updated AS (
             UPDATE link_totals t SET clicks = t.clicks + new.clicks, bots = t.bots + new.bots,
                 last_click_at = greatest(t.last_click_at, new.last_click_at),
                 ranked_clicks = CASE WHEN $6 THEN t.clicks + new.clicks ELSE ranked_clicks END,
                 ranked_last_click = CASE WHEN $6 THEN greatest(t.last_click_at, new.last_click_at, 'epoch')
                                          ELSE ranked_last_click END
             FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::timestamptz[]) new (link, clicks, bots, last_click_at)
             WHERE link_id = new.link RETURNING link_id, rolled_up, t.clicks + t.bots AS total
         )
         SELECT link_id, rolled_up FROM updated WHERE rolled_up OR total >= $5",
        &links,
        &column(increases, |increase| increase.clicks),
        &column(increases, |increase| increase.bots),
        column(increases, |increase| increase.last_click_at) as _,
        BUSY,
        ranks_now,
    );
    let busy = query.fetch_all(&mut *connection).await?;
    if !ranks_now {
        sqlx::query!("INSERT INTO unranked_links VALUES ($1)", &links).execute(connection).await?;
    }
    Ok(busy.into_iter().map(|row| (row.link_id.into(), row.rolled_up)).collect())
}

/// Ranks links that batches left for later, and returns whether those were the last.
pub async fn rank_some(connection: &mut PgConnection) -> Result<bool> {
    let query = sqlx::query_scalar!(
        "DELETE FROM unranked_links WHERE ctid = ANY (ARRAY(SELECT ctid FROM unranked_links LIMIT $1)) RETURNING link_ids",
        MOST_BATCHES_RANKED,
    );
    let (mut rows, mut links, mut batches) = (query.fetch(&mut *connection), Vec::new(), 0);
    // Merged as they arrive, since batches mostly name the same links.
    while let Some(more) = rows.try_next().await? {
        links.extend(more);
        links.sort();
        links.dedup();
        batches += 1;
    }
    drop(rows);
    rank(connection, &links).await?;
    Ok(batches < MOST_BATCHES_RANKED)
}

async fn rank(connection: &mut PgConnection, links: &[i64]) -> Result<()> {
    let query = sqlx::query!(
        "UPDATE link_totals SET ranked_clicks = clicks, ranked_last_click = coalesce(last_click_at, 'epoch')
         FROM unnest($1::bigint[]) link WHERE link_id = link AND ranked_clicks <> clicks",
        links,
    );
    query.execute(connection).await?;
    Ok(())
}

/// Returns the links that were not yet marked, by workspace.
pub async fn mark_rolled_up(
    connection: &mut PgConnection,
    links: &[LinkId],
) -> Result<BTreeMap<WorkspaceId, Vec<LinkId>>> {
    let query = sqlx::query!(
        "UPDATE link_totals SET rolled_up = true WHERE link_id = ANY ($1) AND NOT rolled_up RETURNING workspace_id, link_id",
        links as _,
    );
    let mut marked = BTreeMap::<WorkspaceId, Vec<LinkId>>::new();
    for row in query.fetch_all(connection).await? {
        marked.entry(row.workspace_id.into()).or_default().push(row.link_id.into());
    }
    Ok(marked)
}

pub async fn unrolled_during(connection: &mut PgConnection, range: &Range<DateTime<Utc>>) -> Result<Vec<LinkId>> {
    let query = sqlx::query_scalar!(
        r#"SELECT link_id AS "link: LinkId" FROM link_totals
           WHERE NOT rolled_up AND link_id IN (SELECT DISTINCT link_id FROM clicks WHERE clicked_at >= $1 AND clicked_at < $2)
           ORDER BY link_id"#,
        range.start,
        range.end,
    );
    Ok(query.fetch_all(connection).await?)
}

pub async fn resets_since(
    connection: &mut PgConnection,
    since: DateTime<Utc>,
) -> Result<HashMap<LinkId, DateTime<Utc>>> {
    let query = sqlx::query!("SELECT link_id, reset_at FROM click_resets WHERE reset_at >= $1", since);
    Ok(query.fetch_all(connection).await?.into_iter().map(|row| (row.link_id.into(), row.reset_at)).collect())
}

pub async fn reset(connection: &mut PgConnection, link: LinkId) -> Result<()> {
    let query = sqlx::query!(
        "WITH noted AS (INSERT INTO click_resets VALUES ($1, $2) ON CONFLICT (link_id) DO UPDATE SET reset_at = $2)
         UPDATE link_totals SET clicks = 0, imported_clicks = 0, bots = 0, last_click_at = NULL, ranked_clicks = 0,
             ranked_last_click = 'epoch', rolled_up = false
         WHERE link_id = $1",
        link.0,
        Utc::now(),
    );
    query.execute(connection).await?;
    Ok(())
}
