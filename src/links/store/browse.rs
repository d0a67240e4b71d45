//! Numbered pages and totals. Their conditions vary, so these queries are built rather than checked at compile time.

use sqlx::{PgPool, Postgres, QueryBuilder};

use crate::{
    db::{LinkId, WorkspaceId},
    error::Result,
    links::browse::{Filter, Order, Totals, Window},
};

pub async fn ids(
    pool: &PgPool,
    workspace: WorkspaceId,
    filter: &Filter,
    terms: &[String],
    window: &Window,
) -> Result<Vec<LinkId>> {
    let order = match window.order {
        Order::Created => "created_at",
        Order::Code => "code",
        Order::Url => "url",
        Order::Title => "coalesce(title, '')",
        Order::Clicks => "ranked_clicks",
        Order::Visits => "clicks + bots",
        Order::Random => "random()",
    };
    let (direction, offset) = (if window.descending { "DESC" } else { "ASC" }, window.offset.min(i64::MAX as u64));
    let mut query = matching("id", workspace, filter, terms);
    if window.order == Order::Clicks {
        query.push(" AND link_totals.workspace_id = ").push_bind(workspace);
    }
    query.push(format!(" ORDER BY {order} {direction}, id {direction} OFFSET {offset} LIMIT {}", window.limit));
    Ok(query.build_query_scalar().persistent(false).fetch_all(pool).await?)
}

pub async fn count(pool: &PgPool, workspace: WorkspaceId, filter: &Filter, terms: &[String]) -> Result<i64> {
    Ok(matching("count(*)", workspace, filter, terms).build_query_scalar().persistent(false).fetch_one(pool).await?)
}

pub async fn totals(pool: &PgPool, workspace: WorkspaceId) -> Result<Totals> {
    // Leaving out the few deleted links is far quicker than joining all the others.
    let query = sqlx::query_as!(
        Totals,
        r#"SELECT count(*) AS "links!", coalesce(sum(clicks), 0)::bigint AS "clicks!", coalesce(sum(bots), 0)::bigint AS "bots!"
           FROM link_totals WHERE workspace_id = $1
             AND NOT EXISTS (SELECT FROM links WHERE id = link_id AND workspace_id = $1 AND deleted_at IS NOT NULL)"#,
        workspace.0,
    );
    Ok(query.fetch_one(pool).await?)
}

fn matching(columns: &str, workspace: WorkspaceId, filter: &Filter, terms: &[String]) -> QueryBuilder<Postgres> {
    // A left join, which the planner drops when no total is asked for.
    let mut query = QueryBuilder::new(format!("SELECT {columns} FROM links LEFT JOIN link_totals ON link_id = id"));
    query.push(" WHERE deleted_at IS NULL AND links.workspace_id = ").push_bind(workspace);
    super::page::push_terms(&mut query, terms);
    for (tagged, negation) in [(&filter.with, ""), (&filter.without, "NOT")] {
        if !tagged.tags.is_empty() {
            let operator = if tagged.needs_all { "@>" } else { "&&" };
            query
                .push(format!(" AND {negation} (tags <> '{{}}' AND tags {operator} "))
                .push_bind(&tagged.tags)
                .push(")");
        }
    }
    if let Some(domain) = filter.domain {
        query.push(" AND domain_id = ").push_bind(domain);
    }
    for (time, operator) in [(filter.created_from, ">="), (filter.created_until, "<=")] {
        if let Some(time) = time {
            query.push(format!(" AND created_at {operator} ")).push_bind(time);
        }
    }
    for (skip, condition) in [(filter.skip_expired, "expires_at <= now()"), (filter.skip_used_up, "uses >= max_clicks")]
    {
        if skip {
            query.push(format!(" AND ({condition}) IS NOT TRUE"));
        }
    }
    query
}

pub async fn totals_by_tag(pool: &PgPool, workspace: WorkspaceId) -> Result<Vec<(String, Totals)>> {
    let query = sqlx::query!(
        r#"SELECT tag AS "tag!", count(*) AS "links!", sum(clicks)::bigint AS "clicks!", sum(bots)::bigint AS "bots!"
           FROM links JOIN link_totals ON link_id = id, unnest(tags) tag
           WHERE links.workspace_id = $1 AND deleted_at IS NULL GROUP BY tag"#,
        workspace.0,
    );
    let rows = query.fetch_all(pool).await?.into_iter();
    Ok(rows.map(|row| (row.tag, Totals { links: row.links, clicks: row.clicks, bots: row.bots })).collect())
}
