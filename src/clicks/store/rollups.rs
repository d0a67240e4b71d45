//! Stored summaries: the parts that batches add, and the rollups that they are folded into.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use sqlx::PgConnection;

use crate::{
    clicks::{
        Span,
        summary::{Packed, Summary},
    },
    db::{LinkId, WorkspaceId, column},
    error::Result,
};

/// Stands for the workspace as a whole.
const NO_LINK: LinkId = LinkId(0);
/// Of the parts that are taken at once, the bytes bound the memory, and the owners the time.
const MOST_PARTS: usize = 2000;
const MOST_BYTES: usize = 1_000_000;
const MOST_OWNERS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub workspace: WorkspaceId,
    pub link: LinkId,
    pub starts_at: DateTime<Utc>,
}

pub struct Rollup {
    place: Place,
    head_count: Vec<u8>,
    packed: Packed,
}

impl Rollup {
    pub fn new(workspace: WorkspaceId, link: Option<LinkId>, starts_at: DateTime<Utc>, summary: Summary) -> Self {
        Self::at(Place { workspace, link: link.unwrap_or(NO_LINK), starts_at }, Span::Quarter, summary)
    }

    pub fn at(place: Place, span: Span, summary: Summary) -> Self {
        // Only whole days are ever read by their head count.
        let head_count = if span >= Span::Day { summary.pack_head_count() } else { Vec::new() };
        Self { place, head_count, packed: summary.pack(span) }
    }
}

/// Runs `$sql`, which takes one array for each column of `rollups` but the span, and then any further values.
macro_rules! write_rollups {
    ($connection:expr, $rollups:expr, $sql:literal $(, $more:expr)*) => {
        sqlx::query!(
            $sql,
            &column($rollups, |rollup| rollup.place.workspace.0),
            &column($rollups, |rollup| rollup.place.link.0),
            &column($rollups, |rollup| rollup.place.starts_at),
            column($rollups, |rollup| rollup.packed.timeline.as_slice()) as _,
            column($rollups, |rollup| rollup.packed.visitors.as_slice()) as _,
            column($rollups, |rollup| rollup.packed.breakdowns.as_slice()) as _,
            column($rollups, |rollup| rollup.head_count.as_slice()) as _,
            $($more),*
        )
        .execute($connection)
    };
}

pub async fn add_parts(connection: &mut PgConnection, parts: &[Rollup]) -> Result<()> {
    write_rollups!(
        connection,
        parts,
        "INSERT INTO rollup_parts (span, workspace_id, link_id, starts_at, timeline, visitors, breakdowns, head_count)
         SELECT 0, * FROM unnest($1::bigint[], $2::bigint[], $3::timestamptz[], $4::bytea[], $5::bytea[], $6::bytea[],
                                 $7::bytea[])"
    )
    .await?;
    Ok(())
}

pub async fn put(connection: &mut PgConnection, span: Span, rollups: &[Rollup]) -> Result<()> {
    write_rollups!(
        connection,
        rollups,
        "INSERT INTO rollups (span, workspace_id, link_id, starts_at, timeline, visitors, breakdowns, head_count)
         SELECT $8, * FROM unnest($1::bigint[], $2::bigint[], $3::timestamptz[], $4::bytea[], $5::bytea[], $6::bytea[],
                                 $7::bytea[])
         ON CONFLICT (workspace_id, link_id, span, starts_at) DO UPDATE
         SET timeline = excluded.timeline, visitors = excluded.visitors, breakdowns = excluded.breakdowns,
             head_count = excluded.head_count",
        span as i16
    )
    .await?;
    Ok(())
}

struct Row {
    workspace_id: i64,
    link_id: i64,
    starts_at: DateTime<Utc>,
    timeline: Vec<u8>,
    visitors: Vec<u8>,
    breakdowns: Vec<u8>,
}

impl Row {
    fn absorb_into(&self, summaries: &mut BTreeMap<Place, Summary>) -> Result<()> {
        let place = Place { workspace: self.workspace_id.into(), link: self.link_id.into(), starts_at: self.starts_at };
        let packed =
            Packed::<&[u8]> { timeline: &self.timeline, visitors: &self.visitors, breakdowns: &self.breakdowns };
        summaries.entry(place).or_default().absorb(&packed)
    }
}

/// Removes some parts, and returns them merged by place, and whether they were the last.
pub async fn take_parts(
    connection: &mut PgConnection,
    workspace: Option<WorkspaceId>,
    from_owner_of: Option<Place>,
) -> Result<(BTreeMap<Place, Summary>, bool)> {
    let query = sqlx::query_as!(
        Row,
        "DELETE FROM rollup_parts WHERE ctid = ANY (ARRAY(
             SELECT ctid FROM (
                 SELECT ctid, sum(bytes) OVER (ORDER BY workspace_id, link_id, starts_at ROWS UNBOUNDED PRECEDING) - bytes AS before,
                        dense_rank() OVER (ORDER BY workspace_id, link_id) AS owner
                 FROM (
                     SELECT ctid, workspace_id, link_id, starts_at, octet_length(visitors) + octet_length(breakdowns) AS bytes
                     FROM rollup_parts WHERE (workspace_id = $1) IS NOT FALSE AND (workspace_id, link_id) >= ($2, $3)
                     ORDER BY workspace_id, link_id, starts_at LIMIT $4
                 ) first
             ) counted WHERE before < $5 AND owner <= $6
         ))
         RETURNING workspace_id, link_id, starts_at, timeline, visitors, breakdowns",
        workspace.map(|workspace| workspace.0),
        from_owner_of.map_or(0, |place| place.workspace.0),
        from_owner_of.map_or(0, |place| place.link.0),
        MOST_PARTS as i64,
        MOST_BYTES as i64,
        MOST_OWNERS as i64,
    );
    let (mut rows, mut summaries) = (query.fetch(connection), BTreeMap::new());
    let (mut parts, mut bytes, mut owners) = (0, 0, BTreeSet::new());
    while let Some(row) = rows.try_next().await? {
        row.absorb_into(&mut summaries)?;
        parts += 1;
        bytes += row.visitors.len() + row.breakdowns.len();
        owners.insert((row.workspace_id, row.link_id));
    }
    Ok((summaries, parts < MOST_PARTS && bytes < MOST_BYTES && owners.len() < MOST_OWNERS))
}

/// Adds to each summary, which covers one `span`, the stored rollups that it is made of.
pub async fn absorb(connection: &mut PgConnection, span: Span, summaries: &mut BTreeMap<Place, Summary>) -> Result<()> {
    let places: Vec<Place> = summaries.keys().copied().collect();
    let query = sqlx::query_as!(
        Row,
        r#"SELECT workspace_id, link_id, since AS "starts_at!", timeline, visitors, breakdowns
           FROM unnest($1::bigint[], $2::bigint[], $3::timestamptz[], $4::timestamptz[]) place (workspace, link, since, until),
           LATERAL (
               SELECT * FROM rollups WHERE (workspace_id, link_id, span) = (workspace, link, $5)
                 AND starts_at >= since AND starts_at < until OFFSET 0
           ) found"#,
        &column(&places, |place| place.workspace.0),
        &column(&places, |place| place.link.0),
        &column(&places, |place| place.starts_at),
        &column(&places, |place| span.around(place.starts_at).end),
        span.made_of() as i16,
    );
    let mut rows = query.fetch(connection);
    while let Some(row) = rows.try_next().await? {
        row.absorb_into(summaries)?;
    }
    Ok(())
}

pub async fn delete_links(connection: &mut PgConnection, links: &[(WorkspaceId, LinkId)]) -> Result<()> {
    let query = sqlx::query!(
        "WITH gone AS (SELECT * FROM unnest($1::bigint[], $2::bigint[])),
              parts AS (DELETE FROM rollup_parts WHERE (workspace_id, link_id) IN (TABLE gone))
         DELETE FROM rollups WHERE (workspace_id, link_id) IN (TABLE gone)",
        &column(links, |(workspace, _)| workspace.0),
        &column(links, |(_, link)| link.0),
    );
    query.execute(connection).await?;
    Ok(())
}

/// Removes the workspace's own summaries of parts of the days in `range`.
pub async fn delete_within_days(
    connection: &mut PgConnection,
    workspace: WorkspaceId,
    range: &Range<DateTime<Utc>>,
) -> Result<()> {
    let query = sqlx::query!(
        "WITH parts AS (
             DELETE FROM rollup_parts WHERE (workspace_id, link_id) = ($1, 0) AND starts_at >= $2 AND starts_at < $3
         )
         DELETE FROM rollups
         WHERE (workspace_id, link_id) = ($1, 0) AND span < $4 AND starts_at >= $2 AND starts_at < $3",
        workspace.0,
        range.start,
        range.end,
        Span::Day as i16,
    );
    query.execute(connection).await?;
    Ok(())
}
