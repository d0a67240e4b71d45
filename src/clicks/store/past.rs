//! What keeps imported clicks from counting twice.

use foldhash::HashSet;
use sqlx::PgConnection;

use crate::{
    db::{LinkId, column},
    error::Result,
};

/// Returns those of the links' clicks that were not known before.
pub async fn remember(connection: &mut PgConnection, ids: &[(LinkId, i64)]) -> Result<HashSet<(LinkId, i64)>> {
    let query = sqlx::query!(
        "INSERT INTO imported_clicks SELECT * FROM unnest($1::bigint[], $2::bigint[]) ORDER BY 1, 2
         ON CONFLICT DO NOTHING RETURNING link_id, source_id",
        &column(ids, |(link, _)| link.0),
        &column(ids, |(_, id)| *id),
    );
    Ok(query.fetch_all(connection).await?.into_iter().map(|row| (row.link_id.into(), row.source_id)).collect())
}

/// Takes one click off a link's imported total for each time that it is listed.
pub async fn take_from_imported_totals(connection: &mut PgConnection, links: &[LinkId]) -> Result<()> {
    let query = sqlx::query!(
        "UPDATE link_totals SET clicks = clicks - least(imported_clicks, logged),
             ranked_clicks = clicks - least(imported_clicks, logged), imported_clicks = greatest(imported_clicks - logged, 0)
         FROM (SELECT link, count(*) AS logged FROM unnest($1::bigint[]) link GROUP BY link ORDER BY link) log
         WHERE link_id = link",
        links as _,
    );
    query.execute(connection).await?;
    Ok(())
}
