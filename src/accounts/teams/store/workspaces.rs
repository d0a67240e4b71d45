//! Workspaces.

use sqlx::{PgConnection, PgExecutor};

use crate::{
    accounts::{Role, teams::workspaces::Workspace},
    db::{UserId, WorkspaceId},
    error::{Error, Result},
};

pub async fn of_user(executor: impl PgExecutor<'_>, user: UserId) -> Result<Vec<Workspace>> {
    let query = sqlx::query_as!(
        Workspace,
        r#"SELECT w.id, workspace_label(w, users) AS "name!", role AS "role: Role",
                  w.id IS NOT DISTINCT FROM home_id AS "is_personal!",
                  (SELECT link_quota FROM workspaces WHERE id = coalesce(w.quota_of, w.id)),
                  w.quota_of IS NOT NULL AS "shares_quota!"
           FROM members JOIN workspaces w ON w.id = workspace_id JOIN users ON users.id = user_id
           WHERE user_id = $1 ORDER BY 4 DESC, lower(name), w.id"#,
        user.0,
    );
    Ok(query.fetch_all(executor).await?)
}

/// Locks the user first, so that parallel requests count one after the other.
pub async fn count_created(connection: &mut PgConnection, user: UserId) -> Result<i64> {
    sqlx::query!("SELECT FROM users WHERE id = $1 FOR NO KEY UPDATE", user.0).execute(&mut *connection).await?;
    let query = sqlx::query_scalar!(r#"SELECT count(*) AS "count!" FROM workspaces WHERE created_by = $1"#, user.0);
    Ok(query.fetch_one(connection).await?)
}

/// A user's first workspace gets the policy's quota, and their later ones share it. An admin's have none.
pub async fn insert(connection: &mut PgConnection, owner: UserId, name: &str) -> Result<WorkspaceId> {
    let query = sqlx::query_scalar!(
        "WITH workspace AS (
             INSERT INTO workspaces (name, created_by, link_quota, quota_of)
             SELECT $2, users.id, CASE WHEN NOT is_admin AND home_id IS NULL THEN policy.link_quota END,
                    CASE WHEN NOT is_admin THEN coalesce(home.quota_of, home.id) END
             FROM sign_up_policy policy, users LEFT JOIN workspaces home ON home.id = home_id WHERE users.id = $1
             RETURNING id
         )
         INSERT INTO members SELECT id, $1, 'owner' FROM workspace RETURNING workspace_id",
        owner.0,
        name,
    );
    Ok(query.fetch_one(connection).await?.into())
}

pub async fn set_home(connection: &mut PgConnection, user: UserId, workspace: WorkspaceId) -> Result<()> {
    sqlx::query!("UPDATE users SET home_id = $2 WHERE id = $1", user.0, workspace.0).execute(connection).await?;
    Ok(())
}

/// Returns its name.
pub async fn lock(connection: &mut PgConnection, workspace: WorkspaceId) -> Result<String> {
    let query = sqlx::query_scalar!("SELECT name FROM workspaces WHERE id = $1 FOR NO KEY UPDATE", workspace.0);
    query.fetch_optional(connection).await?.ok_or_else(|| Error::not_found("workspace"))
}

pub async fn rename(connection: &mut PgConnection, workspace: WorkspaceId, name: &str) -> Result<()> {
    sqlx::query!("UPDATE workspaces SET name = $2 WHERE id = $1", workspace.0, name).execute(connection).await?;
    Ok(())
}

pub async fn set_quota(connection: &mut PgConnection, workspace: WorkspaceId, quota: Option<i32>) -> Result<()> {
    let query =
        sqlx::query!("UPDATE workspaces SET link_quota = $2, quota_of = NULL WHERE id = $1", workspace.0, quota);
    query.execute(connection).await?;
    Ok(())
}

pub async fn empty(connection: &mut PgConnection, workspace: WorkspaceId) -> Result<()> {
    let query = sqlx::query!(
        "WITH invited AS (DELETE FROM invitations WHERE workspace_id = $1),
              requested AS (DELETE FROM domain_requests WHERE workspace_id = $1),
              served AS (UPDATE domains SET removed_at = now() WHERE workspace_id = $1 AND removed_at IS NULL),
              uncounted AS (UPDATE workspaces SET created_by = NULL WHERE id = $1)
         DELETE FROM members WHERE workspace_id = $1",
        workspace.0,
    );
    query.execute(connection).await?;
    Ok(())
}
