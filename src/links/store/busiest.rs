//! The links that a new node should have in its cache.

use sqlx::PgPool;

use crate::{db::DomainId, error::Result, links::code::Key};

/// The keys of the most clicked links, the busiest first.
pub async fn keys(pool: &PgPool, most_links: i64) -> Result<Vec<Key>> {
    let query = sqlx::query!(
        "SELECT domain_id, key
         FROM (SELECT link_id, ranked_clicks FROM link_totals WHERE ranked_clicks > 0
               ORDER BY ranked_clicks DESC LIMIT $1) busiest
         JOIN addresses USING (link_id) ORDER BY ranked_clicks DESC",
        most_links,
    );
    Ok(query.fetch_all(pool).await?.into_iter().map(|row| (DomainId(row.domain_id), row.key.into())).collect())
}
