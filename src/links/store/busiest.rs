//! The links that a new node should have in its cache.

use sqlx::PgPool;

use crate::{db::DomainId, error::Result, links::code::Key};

/// The keys of the most clicked links, the busiest first.
pub async fn keys(pool: &PgPool, most_links: i64) -> Result<Vec<Key>> {
    // By workspace, since an index across all of them would add to the cost of every click.
    let query = sqlx::query!(
        "WITH liveliest AS (
             SELECT id FROM workspaces
             ORDER BY (SELECT max(ranked_clicks) FROM link_totals WHERE workspace_id = id) DESC NULLS LAST LIMIT 1000
         ), busiest AS (
             SELECT link_id, ranked_clicks FROM liveliest, LATERAL (
                 SELECT link_id, ranked_clicks FROM link_totals WHERE workspace_id = id AND ranked_clicks > 0
                 ORDER BY ranked_clicks DESC LIMIT $1
             ) of_workspace
             ORDER BY ranked_clicks DESC LIMIT $1
         )
         SELECT domain_id, key FROM busiest JOIN addresses USING (link_id) ORDER BY ranked_clicks DESC",
        most_links,
    );
    Ok(query.fetch_all(pool).await?.into_iter().map(|row| (DomainId(row.domain_id), row.key.into())).collect())
}
