//! One page of a list. Its conditions vary, so this query is built rather than checked at compile time.

use sqlx::{PgPool, Postgres, QueryBuilder};

use crate::{
    db::{LinkId, WorkspaceId},
    error::Result,
    links::{
        Sort, Status,
        list::{Position, Selection},
    },
};

/// How far down the sorted list to look for matches before asking the indexes of words and tags.
const NEARBY_ROWS: i64 = 3000;

const TAKEN_DOWN: &str = "(hold = 'taken_down' OR blocked_host IS NOT NULL OR suspended)";

#[derive(Clone, Copy, PartialEq)]
enum Plan {
    /// Walk the list in order until the page is full.
    Walk,
    /// The same, but only a short way. That is quick for what is common.
    WalkNearby,
    /// Find every match and sort them. That is quick for what is rare.
    Gather,
}

pub async fn positions(pool: &PgPool, workspace: WorkspaceId, selection: &Selection<'_>) -> Result<Vec<Position>> {
    let is_narrowed = !selection.terms.is_empty()
        || selection.tag.is_some()
        || selection.status.is_some_and(|status| status != Status::Active);
    if !is_narrowed {
        return fetch(pool, workspace, selection, Plan::Walk).await;
    }
    let nearby = fetch(pool, workspace, selection, Plan::WalkNearby).await?;
    if nearby.len() == selection.limit { Ok(nearby) } else { fetch(pool, workspace, selection, Plan::Gather).await }
}

async fn fetch(pool: &PgPool, workspace: WorkspaceId, selection: &Selection<'_>, plan: Plan) -> Result<Vec<Position>> {
    let (tables, order, id) = match selection.sort {
        Sort::Created => ("links", "created_at", "id"),
        Sort::Clicks => ("link_totals JOIN links ON id = link_id", "ranked_clicks", "link_id"),
        Sort::LastClick => ("link_totals JOIN links ON id = link_id", "ranked_last_click", "link_id"),
    };
    let owner = tables.split(' ').next().unwrap_or(tables);
    let value = if selection.sort == Sort::Clicks { "rank" } else { "(extract(epoch FROM rank) * 1000000)::bigint" };

    let mut query = QueryBuilder::new(format!(
        "SELECT {value}, place FROM (SELECT {order} AS rank, {id} AS place, links.* FROM {tables}"
    ));
    query.push(format!(" WHERE {owner}.workspace_id = ")).push_bind(workspace);
    if let Some(after) = selection.after {
        query.push(format!(" AND ({order}, {id}) < ("));
        if selection.sort == Sort::Clicks {
            query.push_bind(after.value)
        } else {
            query.push_bind(after.time())
        };
        query.push(", ").push_bind(after.id).push(")");
    }
    match plan {
        Plan::Walk => _ = push_conditions(query.push(") links WHERE true"), selection),
        Plan::WalkNearby => {
            query.push(format!(" ORDER BY rank DESC, place DESC LIMIT {NEARBY_ROWS}) links WHERE true"));
            push_conditions(&mut query, selection);
        }
        Plan::Gather => {
            query.push(" AND links.workspace_id = ").push_bind(workspace);
            push_conditions(&mut query, selection).push(" OFFSET 0) links");
        }
    }
    query.push(format!(" ORDER BY rank DESC, place DESC LIMIT {}", selection.limit));
    // Not kept prepared, since the best plan depends on the values.
    let rows: Vec<(i64, LinkId)> = query.build_query_as().persistent(false).fetch_all(pool).await?;
    Ok(rows.into_iter().map(|(value, id)| Position { value, id }).collect())
}

fn push_conditions<'q>(
    query: &'q mut QueryBuilder<Postgres>,
    selection: &Selection<'_>,
) -> &'q mut QueryBuilder<Postgres> {
    push_terms(query, &selection.terms);
    if let Some(tag) = selection.tag {
        query.push(" AND tags <> '{}' AND tags @> ").push_bind(vec![tag.to_owned()]);
    }
    // In the order in which `Route::status` decides.
    let states = [
        (Status::Deleted, "deleted_at IS NOT NULL"),
        (Status::TakenDown, TAKEN_DOWN),
        (Status::Disabled, "NOT enabled"),
        (Status::Expired, "expires_at <= now()"),
        (Status::UsedUp, "uses >= max_clicks"),
        (Status::Scheduled, "starts_at > now()"),
    ];
    for (status, condition) in states {
        if selection.status == Some(status) {
            return query.push(format!(" AND {condition}"));
        }
        query.push(format!(" AND ({condition}) IS NOT TRUE"));
        if selection.status.is_none() {
            break;
        }
    }
    query
}

pub fn push_terms(query: &mut QueryBuilder<Postgres>, terms: &[String]) {
    for term in terms {
        let escaped = crate::db::like_literal(term);
        // A trigram index can find two letters only at the start of a word. Two characters of Chinese are a word.
        let start = if term.len() < 3 { " " } else { "" };
        query.push(" AND search LIKE ").push_bind(format!("%{start}{escaped}%"));
    }
}
