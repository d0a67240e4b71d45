//! Invitations.

use sqlx::{PgConnection, PgExecutor, PgPool};

use crate::{
    accounts::{
        Email, Role,
        teams::invitations::{Invitation, LIFETIME_DAYS},
    },
    db::{UserId, WorkspaceId},
    error::Result,
};

pub async fn insert(
    connection: &mut PgConnection,
    hash: &[u8],
    workspace: Option<WorkspaceId>,
    role: Role,
    email: Option<&Email>,
    by: UserId,
) -> Result<()> {
    let query = sqlx::query!(
        "INSERT INTO invitations (hash, workspace_id, role, email, invited_by, expires_at)
         VALUES ($1, $2, $3, $4, $5, now() + make_interval(days => $6))",
        hash,
        workspace as _,
        role as _,
        email.map(Email::as_str),
        by.0,
        LIFETIME_DAYS,
    );
    query.execute(connection).await?;
    Ok(())
}

pub async fn find(executor: impl PgExecutor<'_>, hash: &[u8]) -> Result<Option<Invitation>> {
    let query = sqlx::query_as!(
        Invitation,
        r#"SELECT i.id, i.workspace_id AS "workspace: WorkspaceId", name AS "workspace_name?", i.role AS "role: Role",
                  i.email, sender.email AS invited_by, expires_at,
                  is_admin OR (SELECT owners_invite FROM sign_up_policy) AS "admits_newcomer!"
           FROM invitations i JOIN users sender ON sender.id = invited_by
           LEFT JOIN workspaces w ON w.id = i.workspace_id
           LEFT JOIN members m ON (m.workspace_id, m.user_id) = (w.id, sender.id)
           WHERE hash = $1 AND expires_at > now() AND suspended_at IS NULL
             AND CASE WHEN w.id IS NULL THEN is_admin ELSE m.role = 'owner' END"#,
        hash,
    );
    Ok(query.fetch_optional(executor).await?)
}

pub async fn list(pool: &PgPool, workspace: Option<WorkspaceId>) -> Result<Vec<Invitation>> {
    let query = sqlx::query_as!(
        Invitation,
        r#"SELECT i.id, workspace_id AS "workspace: WorkspaceId", name AS "workspace_name?", role AS "role: Role",
                  i.email, sender.email AS invited_by, expires_at,
                  is_admin OR (SELECT owners_invite FROM sign_up_policy) AS "admits_newcomer!"
           FROM invitations i JOIN users sender ON sender.id = invited_by LEFT JOIN workspaces w ON w.id = workspace_id
           WHERE workspace_id IS NOT DISTINCT FROM $1 AND expires_at > now() ORDER BY i.id DESC"#,
        workspace as _,
    );
    Ok(query.fetch_all(pool).await?)
}

pub async fn delete(connection: &mut PgConnection, id: i64) -> Result<bool> {
    Ok(sqlx::query!("DELETE FROM invitations WHERE id = $1", id).execute(connection).await?.rows_affected() > 0)
}
