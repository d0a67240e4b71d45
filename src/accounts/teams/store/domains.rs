//! Domains and the requests for them. `within` narrows a query to one workspace.

use sqlx::{PgConnection, PgExecutor, PgPool};

use crate::{
    accounts::{
        Actor, Host,
        teams::domains::{OwnDomain, Request},
    },
    db::{DomainId, WorkspaceId},
    error::{Error, Result},
};

pub async fn list(pool: &PgPool, within: Option<WorkspaceId>) -> Result<Vec<OwnDomain>> {
    let query = sqlx::query_as!(
        OwnDomain,
        r#"SELECT d.id, host AS "host!", w.id AS workspace, name AS workspace_name, root_url, not_found_url
           FROM domains d JOIN workspaces w ON w.id = workspace_id
           WHERE removed_at IS NULL AND ($1::bigint IS NULL OR w.id = $1) ORDER BY host"#,
        within as _,
    );
    Ok(query.fetch_all(pool).await?)
}

pub async fn requests(executor: impl PgExecutor<'_>, within: Option<WorkspaceId>) -> Result<Vec<Request>> {
    let query = sqlx::query_as!(
        Request,
        "SELECT r.id, host, w.id AS workspace, name AS workspace_name, requested_by
         FROM domain_requests r JOIN workspaces w ON w.id = workspace_id
         WHERE $1::bigint IS NULL OR w.id = $1 ORDER BY r.id LIMIT 200",
        within as _,
    );
    Ok(query.fetch_all(executor).await?)
}

pub async fn insert_request(connection: &mut PgConnection, actor: &Actor, host: &Host) -> Result<i64> {
    let query = sqlx::query_scalar!(
        "INSERT INTO domain_requests (workspace_id, host, requested_by) SELECT $1, $2, email FROM users WHERE id = $3
         ON CONFLICT (workspace_id, host) DO UPDATE SET requested_by = excluded.requested_by RETURNING id",
        actor.workspace.0,
        host.as_str(),
        actor.user.0,
    );
    Ok(query.fetch_one(connection).await?)
}

pub async fn take_request(
    connection: &mut PgConnection,
    id: i64,
    within: Option<WorkspaceId>,
) -> Result<(String, WorkspaceId)> {
    let query = sqlx::query!(
        "DELETE FROM domain_requests WHERE id = $1 AND ($2::bigint IS NULL OR workspace_id = $2)
         RETURNING host, workspace_id",
        id,
        within as _,
    );
    let row = query.fetch_optional(connection).await?.ok_or_else(|| Error::not_found("request"))?;
    Ok((row.host, row.workspace_id.into()))
}

/// A host counts with and without `www.`. A removed one stays taken if another workspace's codes are on it,
/// since those may be in print.
pub async fn is_taken(connection: &mut PgConnection, host: &Host, by: WorkspaceId) -> Result<bool> {
    let query = sqlx::query_scalar!(
        r#"SELECT EXISTS (
               SELECT FROM domains d WHERE regexp_replace(host, '^www\.', '') = regexp_replace($1, '^www\.', '')
                 AND CASE WHEN removed_at IS NULL THEN true
                          WHEN workspace_id = $2 THEN false
                          ELSE EXISTS (SELECT FROM addresses WHERE domain_id = d.id) END
           ) AS "taken!""#,
        host.as_str(),
        by.0,
    );
    Ok(query.fetch_one(connection).await?)
}

pub async fn give(connection: &mut PgConnection, host: &Host, workspace: WorkspaceId) -> Result<()> {
    let query = sqlx::query!(
        "INSERT INTO domains (host, workspace_id) VALUES ($1, $2)
         ON CONFLICT (host) DO UPDATE SET workspace_id = $2, removed_at = NULL, root_url = NULL, not_found_url = NULL",
        host.as_str(),
        workspace.0,
    );
    query.execute(connection).await?;
    Ok(())
}

pub async fn remove(
    connection: &mut PgConnection,
    domain: DomainId,
    within: Option<WorkspaceId>,
) -> Result<(String, WorkspaceId)> {
    let query = sqlx::query!(
        r#"UPDATE domains SET removed_at = now()
           WHERE id = $1 AND removed_at IS NULL AND workspace_id = coalesce($2, workspace_id)
           RETURNING host AS "host!", workspace_id AS "workspace!""#,
        domain.0,
        within as _,
    );
    let row = query.fetch_optional(connection).await?.ok_or_else(|| Error::not_found("domain"))?;
    Ok((row.host, row.workspace.into()))
}

/// Returns the host.
pub async fn set_redirects(
    connection: &mut PgConnection,
    workspace: WorkspaceId,
    domain: DomainId,
    root: Option<String>,
    not_found: Option<String>,
) -> Result<String> {
    let query = sqlx::query_scalar!(
        r#"UPDATE domains SET root_url = $3, not_found_url = $4
           WHERE id = $1 AND workspace_id = $2 AND removed_at IS NULL RETURNING host AS "host!""#,
        domain.0,
        workspace.0,
        root,
        not_found,
    );
    query.fetch_optional(connection).await?.ok_or_else(|| Error::not_found("domain"))
}
