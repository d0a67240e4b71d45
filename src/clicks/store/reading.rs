//! Reading the stored summaries that make up a range.

use std::ops::Range;

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use sqlx::PgConnection;

use crate::{
    clicks::{Span, summary::Packed},
    db::{LinkId, WorkspaceId, column},
    error::Result,
};

/// How much of each summary to read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Timeline,
    Visitors,
    Breakdowns,
}

pub struct Reading<'a> {
    pub workspace: WorkspaceId,
    /// None for the workspace's own summaries. Links without any are passed over.
    pub links: Option<&'a [LinkId]>,
    /// In order of time.
    pub ranges: &'a [(Range<DateTime<Utc>>, Detail)],
}

/// Streams the summaries, each with the index of its range. It is one statement, so a fold cannot come in between.
pub async fn read(
    connection: &mut PgConnection,
    Reading { workspace, links, ranges }: Reading<'_>,
    mut visit: impl FnMut(usize, LinkId, &Packed<&[u8]>) -> Result<()>,
) -> Result<()> {
    let cover = |(range, detail): &(Range<_>, Detail)| {
        let detail = *detail;
        Span::cover(range.clone()).into_iter().map(move |(span, piece)| (span, piece, detail))
    };
    let pieces: Vec<_> = ranges.iter().flat_map(cover).collect();
    // A visitor counts once a day. So whole days need only their head count, unless parts or other links share them.
    let shares_visitors = links.is_some_and(|links| links.len() > 1);
    let query = sqlx::query!(
        r#"SELECT link AS "link!: LinkId", since AS "since!", timeline AS "timeline!",
                  CASE WHEN NOT with_visitors THEN '' WHEN is_whole THEN head_count ELSE visitors END AS "visitors!",
                  CASE WHEN with_breakdowns THEN breakdowns ELSE '' END AS "breakdowns!"
           FROM (
               SELECT link_id FROM link_totals WHERE link_id = ANY ($2) AND rolled_up UNION ALL SELECT 0 WHERE $2 IS NULL
           ) owners (link), LATERAL (
               SELECT * FROM unnest($3::smallint[], $4::timestamptz[], $5::timestamptz[], $6::bool[], $7::bool[], $8::int[])
                   piece (length, since, until, with_visitors, with_breakdowns, days),
               LATERAL (
                   SELECT found.*, days IS NOT NULL AND NOT EXISTS (
                              SELECT FROM rollup_parts WHERE (workspace_id, link_id) = ($1, link)
                                AND starts_at >= found.starts_at AND starts_at < found.starts_at + days * interval '24 hours'
                          ) AS is_whole
                   FROM rollups found WHERE (workspace_id, link_id, span) = ($1, link, length)
                     AND starts_at >= since AND starts_at < until
                   UNION ALL
                   SELECT *, false FROM rollup_parts
                   WHERE (workspace_id, link_id) = ($1, link) AND starts_at >= since AND starts_at < until
                   OFFSET 0
               ) summaries OFFSET 0
           ) of_owner"#,
        workspace.0,
        links as _,
        &column(&pieces, |(span, ..)| *span as i16),
        &column(&pieces, |(_, piece, _)| piece.start),
        &column(&pieces, |(_, piece, _)| piece.end),
        &column(&pieces, |(.., detail)| *detail >= Detail::Visitors),
        &column(&pieces, |(.., detail)| *detail >= Detail::Breakdowns),
        column(&pieces, |(span, ..)| span.most_days().filter(|_| !shares_visitors)) as _,
    );
    let mut rows = query.fetch(connection);
    while let Some(row) = rows.try_next().await? {
        let index = ranges.partition_point(|(range, _)| range.end <= row.since);
        visit(
            index,
            row.link,
            &Packed { timeline: &row.timeline, visitors: &row.visitors, breakdowns: &row.breakdowns },
        )?;
        tokio::task::consume_budget().await;
    }
    Ok(())
}
