//! Members.

use sqlx::{PgConnection, PgExecutor};

use crate::{
    accounts::{Role, teams::members::Member},
    db::{UserId, WorkspaceId},
    error::Result,
};

pub async fn list(executor: impl PgExecutor<'_>, workspace: WorkspaceId) -> Result<Vec<Member>> {
    let query = sqlx::query_as!(
        Member,
        r#"SELECT user_id AS "user", email, email_verified, suspended_at IS NOT NULL AS "is_suspended!",
                  role AS "role: Role", home_id IS NOT DISTINCT FROM workspace_id AS "is_at_home!"
           FROM members JOIN users ON users.id = user_id WHERE workspace_id = $1 ORDER BY role DESC, lower(email)"#,
        workspace.0,
    );
    Ok(query.fetch_all(executor).await?)
}

pub async fn set(connection: &mut PgConnection, workspace: WorkspaceId, user: UserId, role: Role) -> Result<()> {
    let query = sqlx::query!(
        "INSERT INTO members VALUES ($1, $2, $3) ON CONFLICT (workspace_id, user_id) DO UPDATE SET role = $3",
        workspace.0,
        user.0,
        role as _,
    );
    query.execute(connection).await?;
    Ok(())
}

pub async fn delete(connection: &mut PgConnection, workspace: WorkspaceId, user: UserId) -> Result<()> {
    let query = sqlx::query!(
        "WITH sent AS (DELETE FROM invitations WHERE workspace_id = $1 AND invited_by = $2)
         DELETE FROM members WHERE workspace_id = $1 AND user_id = $2",
        workspace.0,
        user.0,
    );
    query.execute(connection).await?;
    Ok(())
}
