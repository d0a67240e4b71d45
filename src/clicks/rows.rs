//! Reading click rows. The conditions vary, so this query is built rather than checked at compile time.

use std::ops::Range;

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use sqlx::{PgConnection, Postgres, QueryBuilder, Row, postgres::PgRow};

use super::{Click, Dimension};
use crate::{
    db::{LinkId, WorkspaceId},
    error::Result,
};

pub use super::store::log::rows_since;

/// PostgreSQL plans for each member of a list, which takes longer than joining it when there are more than these.
const MOST_LISTED_LINKS: usize = 2000;

#[derive(Clone)]
pub struct Selection<'a> {
    pub workspace: WorkspaceId,
    /// Each at most once.
    pub links: Option<&'a [LinkId]>,
    pub during: Option<Range<DateTime<Utc>>>,
    /// An empty value selects the clicks that have none.
    pub filters: &'a [(Dimension, String)],
    /// Only this many of the latest clicks by people, newest first.
    pub latest: Option<usize>,
    /// If not, every dimension is read as empty.
    pub with_values: bool,
}

impl Selection<'_> {
    pub fn all(workspace: WorkspaceId) -> Self {
        Self { workspace, links: None, during: None, filters: &[], latest: None, with_values: true }
    }

    pub fn query(&self) -> QueryBuilder<Postgres> {
        let mut query = QueryBuilder::new("SELECT workspace_id, link_id, clicked_at, visitor, is_bot");
        for dimension in Dimension::ALL.iter().filter(|_| self.with_values) {
            query.push(", ").push(dimension.name());
        }
        query.push(" FROM clicks");
        match self.links {
            Some(links) if links.len() > MOST_LISTED_LINKS => {
                query.push(" JOIN unnest(").push_bind(links).push(") wanted (link_id) USING (link_id) WHERE")
            }
            Some(links) => query.push(" WHERE link_id = ANY (").push_bind(links).push(") AND"),
            None => query.push(" WHERE"),
        };
        query.push(" workspace_id = ").push_bind(self.workspace);
        if let Some(during) = &self.during {
            query.push(" AND clicked_at >= ").push_bind(during.start).push(" AND clicked_at < ").push_bind(during.end);
        }
        for (dimension, value) in self.filters {
            query.push(" AND ").push(dimension.name());
            if value.is_empty() {
                query.push(" IS NULL")
            } else {
                query.push(" = ").push_bind(value)
            };
        }
        if let Some(count) = self.latest {
            query.push(format!(" AND NOT is_bot ORDER BY clicked_at DESC LIMIT {count}"));
        }
        query
    }
}

/// Reads a row of [`Selection::query`].
pub fn click(row: &PgRow) -> Result<Click<'_>> {
    let mut values = [""; Dimension::COUNT];
    for (index, value) in (5..row.len()).zip(&mut values) {
        *value = row.try_get_unchecked::<Option<&str>, _>(index)?.unwrap_or_default();
    }
    Ok(Click {
        workspace: row.try_get_unchecked(0)?,
        link: row.try_get_unchecked(1)?,
        at: row.try_get_unchecked::<DateTime<Utc>, _>(2)?.timestamp_micros(),
        visitor: row.try_get_unchecked::<i64, _>(3)?.cast_unsigned(),
        is_bot: row.try_get_unchecked(4)?,
        values,
    })
}

/// Streams the selected clicks through `visit`.
pub async fn each(
    connection: &mut PgConnection,
    selection: &Selection<'_>,
    mut visit: impl FnMut(&Click<'_>),
) -> Result<()> {
    if selection.links.is_some_and(<[_]>::is_empty) {
        return Ok(());
    }
    let mut query = selection.query();
    // Not kept prepared, since the best plan depends on the values.
    let mut rows = query.build().persistent(false).fetch(connection);
    while let Some(row) = rows.try_next().await? {
        visit(&click(&row)?);
        tokio::task::consume_budget().await;
    }
    Ok(())
}
