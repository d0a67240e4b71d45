//! The SQL of accounts.

use std::time::Duration;

use sqlx::{PgConnection, PgExecutor, PgPool};

use super::{
    Actor, Domain, Email, Role, User, audit,
    domains::Record,
    keys::{Grant, Key, NewKey},
};
use crate::{
    db::{KeyId, UserId, WorkspaceId},
    error::Result,
};

/// None if the address is taken.
pub async fn insert_user(
    connection: &mut PgConnection,
    email: &Email,
    hash: Option<&str>,
    is_admin: bool,
) -> Result<Option<User>> {
    let query = sqlx::query_as!(
        User,
        "INSERT INTO users (email, password_hash, is_admin) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING
         RETURNING id, email, is_admin, created_at",
        email.as_str(),
        hash,
        is_admin,
    );
    Ok(query.fetch_optional(connection).await?)
}

pub async fn mark_verified(connection: &mut PgConnection, user: UserId) -> Result<()> {
    sqlx::query!("UPDATE users SET email_verified = true WHERE id = $1", user.0).execute(connection).await?;
    Ok(())
}

pub async fn users(pool: &PgPool, email: Option<&Email>) -> Result<Vec<User>> {
    let query = sqlx::query_as!(
        User,
        "SELECT id, email, is_admin, created_at FROM users WHERE $1::text IS NULL OR lower(email) = lower($1) ORDER BY id",
        email.map(Email::as_str),
    );
    Ok(query.fetch_all(pool).await?)
}

pub async fn memberships(executor: impl PgExecutor<'_>, user: UserId) -> Result<Vec<Actor>> {
    let query = sqlx::query_as!(
        Actor,
        r#"SELECT user_id AS "user", workspace_id AS workspace, role AS "role: Role", is_admin
           FROM members JOIN users ON users.id = user_id WHERE user_id = $1
           ORDER BY workspace_id = home_id DESC, workspace_id"#,
        user.0,
    );
    Ok(query.fetch_all(executor).await?)
}

pub async fn delete_user(connection: &mut PgConnection, user: UserId) -> Result<()> {
    sqlx::query!("DELETE FROM users WHERE id = $1", user.0).execute(connection).await?;
    Ok(())
}

pub async fn insert_key(pool: &PgPool, actor: &Actor, new: &NewKey, hash: &[u8], prefix: &str) -> Result<Key> {
    let query = sqlx::query_as!(
        Key,
        "INSERT INTO api_keys (workspace_id, user_id, name, hash, prefix, read_only, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7)
         RETURNING id, name, prefix, read_only, expires_at, last_used_at, created_at, NULL AS colleague",
        actor.workspace.0,
        actor.user.0,
        new.name,
        hash,
        prefix,
        new.read_only,
        new.expires_at,
    );
    Ok(query.fetch_one(pool).await?)
}

pub async fn keys(pool: &PgPool, actor: &Actor) -> Result<Vec<Key>> {
    let query = sqlx::query_as!(
        Key,
        "SELECT k.id, name, prefix, read_only, expires_at, last_used_at, k.created_at,
                CASE WHEN user_id <> $2 THEN email END AS colleague
         FROM api_keys k JOIN users ON users.id = user_id
         WHERE workspace_id = $1 AND (user_id = $2 OR $3) ORDER BY k.id DESC",
        actor.workspace.0,
        actor.user.0,
        actor.role == Role::Owner,
    );
    Ok(query.fetch_all(pool).await?)
}

pub async fn delete_key(connection: &mut PgConnection, actor: &Actor, key: KeyId) -> Result<bool> {
    let query = sqlx::query!(
        "DELETE FROM api_keys WHERE id = $1 AND workspace_id = $2 AND (user_id = $3 OR $4)",
        key.0,
        actor.workspace.0,
        actor.user.0,
        actor.role == Role::Owner,
    );
    Ok(query.execute(connection).await?.rows_affected() > 0)
}

/// Finds a key, and notes that it was used.
pub async fn use_key(pool: &PgPool, hash: &[u8]) -> Result<Option<Grant>> {
    let query = sqlx::query!(
        r#"WITH used AS (
               UPDATE api_keys SET last_used_at = now()
               WHERE hash = $1 AND (last_used_at > now() - interval '30 seconds') IS NOT TRUE
                 AND (expires_at <= now()) IS NOT TRUE
           )
           SELECT api_keys.id, user_id, workspace_id, read_only, expires_at, role AS "role: Role", is_admin
           FROM api_keys JOIN members USING (workspace_id, user_id) JOIN users ON users.id = user_id
           WHERE hash = $1 AND suspended_at IS NULL"#,
        hash,
    );
    Ok(query.fetch_optional(pool).await?.map(|row| Grant {
        key: row.id.into(),
        expires_at: row.expires_at,
        actor: Actor {
            user: row.user_id.into(),
            workspace: row.workspace_id.into(),
            role: if row.read_only { Role::Viewer } else { row.role },
            is_admin: row.is_admin && !row.read_only,
        },
    }))
}

/// A suspended workspace's have no redirects.
pub async fn domains(pool: &PgPool) -> Result<Vec<Record>> {
    let query = sqlx::query!(
        r#"SELECT d.id, host AS "host!", workspace_id, removed_at,
                  CASE WHEN s.id IS NULL THEN root_url END AS root_url,
                  CASE WHEN s.id IS NULL THEN not_found_url END AS not_found_url
           FROM domains d LEFT JOIN suspended_workspaces s ON s.id = workspace_id WHERE host IS NOT NULL"#
    );
    let records = query.fetch_all(pool).await?.into_iter().map(|row| {
        let workspace = row.workspace_id.map(WorkspaceId);
        let domain = Domain { id: row.id.into(), workspace, removed: row.removed_at.is_some() };
        Record { host: row.host, domain, root_url: row.root_url, not_found_url: row.not_found_url }
    });
    Ok(records.collect())
}

pub async fn insert_audit_entry(
    connection: &mut PgConnection,
    by: Option<UserId>,
    workspace: Option<WorkspaceId>,
    action: &str,
) -> Result<()> {
    let query = sqlx::query!(
        "INSERT INTO audit_log (actor, workspace_id, action) VALUES ((SELECT email FROM users WHERE id = $1), $2, $3)",
        by as _,
        workspace as _,
        action,
    );
    query.execute(connection).await?;
    Ok(())
}

pub async fn audit_entries(
    pool: &PgPool,
    within: Option<WorkspaceId>,
    before: Option<i64>,
) -> Result<Vec<audit::Entry>> {
    let query = sqlx::query_as!(
        audit::Entry,
        r#"SELECT a.id, at, actor, name AS "workspace?", action
           FROM audit_log a LEFT JOIN workspaces w ON w.id = workspace_id
           WHERE ($1::bigint IS NULL OR workspace_id = $1) AND a.id < $2 ORDER BY a.id DESC LIMIT $3"#,
        within as _,
        before.unwrap_or(i64::MAX),
        audit::PAGE,
    );
    Ok(query.fetch_all(pool).await?)
}

/// Returns the count in the current window, and the seconds until that ends.
pub async fn count_attempt(pool: &PgPool, subject: &[u8], window: Duration) -> Result<(i32, f64)> {
    let query = sqlx::query!(
        r#"INSERT INTO attempts AS old (subject, count, resets_at) VALUES ($1, 1, now() + make_interval(secs => $2))
           ON CONFLICT (subject) DO UPDATE SET
               count = CASE WHEN old.resets_at <= now() THEN 1 ELSE old.count + 1 END,
               resets_at = CASE WHEN old.resets_at <= now() THEN excluded.resets_at ELSE old.resets_at END
           RETURNING count, extract(epoch FROM resets_at - now())::float8 AS "seconds_left!""#,
        subject,
        window.as_secs_f64(),
    );
    let row = query.fetch_one(pool).await?;
    Ok((row.count, row.seconds_left))
}

pub async fn uncount_attempt(pool: &PgPool, subject: &[u8]) -> Result<()> {
    sqlx::query!("UPDATE attempts SET count = count - 1 WHERE subject = $1 AND count > 0", subject)
        .execute(pool)
        .await?;
    Ok(())
}

pub async fn prune_attempts(pool: &PgPool) -> Result<()> {
    sqlx::query!("DELETE FROM attempts WHERE resets_at <= now()").execute(pool).await?;
    Ok(())
}
