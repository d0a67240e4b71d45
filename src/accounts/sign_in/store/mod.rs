//! The SQL of signing in.

pub mod entrance;
pub mod second_factor;

use chrono_tz::Tz;
use sqlx::{PgExecutor, PgPool, types::Json};

use super::sessions::{Session, SignedIn, Theme};
use crate::{
    accounts::{Actor, Email, Role},
    db::{SignInId, UserId, WorkspaceId},
    error::Result,
};

pub struct Credentials {
    /// As the database compares it, so that no other spelling gets attempts of its own.
    pub folded_email: String,
    pub user: Option<UserId>,
    pub hash: Option<String>,
}

pub async fn credentials(pool: &PgPool, email: &str) -> Result<Credentials> {
    let query = sqlx::query_as!(
        Credentials,
        r#"SELECT folded AS "folded_email!", id AS "user?: UserId", password_hash AS hash
           FROM lower($1) folded LEFT JOIN users ON lower(email) = folded"#,
        email,
    );
    Ok(query.fetch_one(pool).await?)
}

pub async fn has_users(pool: &PgPool) -> Result<bool> {
    Ok(sqlx::query_scalar!(r#"SELECT EXISTS (SELECT FROM users) AS "any!""#).fetch_one(pool).await?)
}

pub async fn add_set_up_token(pool: &PgPool, hash: &[u8]) -> Result<()> {
    sqlx::query!("INSERT INTO set_up_tokens VALUES ($1)", hash).execute(pool).await?;
    Ok(())
}

pub async fn is_set_up_token(executor: impl PgExecutor<'_>, hash: &[u8]) -> Result<bool> {
    let query = sqlx::query_scalar!(
        r#"SELECT EXISTS (SELECT FROM set_up_tokens WHERE hash = $1) AND NOT EXISTS (SELECT FROM users) AS "valid!""#,
        hash,
    );
    Ok(query.fetch_one(executor).await?)
}

pub async fn clear_set_up_tokens(executor: impl PgExecutor<'_>) -> Result<()> {
    sqlx::query!("DELETE FROM set_up_tokens").execute(executor).await?;
    Ok(())
}

/// None for a suspended user.
pub async fn insert_sign_in(pool: &PgPool, user: UserId, device: &str, zone: Option<&str>) -> Result<Option<SignInId>> {
    let query = sqlx::query_scalar!(
        "WITH zoned AS (UPDATE users SET time_zone = $3 WHERE id = $1 AND time_zone IS NULL)
         INSERT INTO sign_ins (user_id, device, awaits_code)
         SELECT id, $2, EXISTS (SELECT FROM second_factors WHERE user_id = $1 AND last_step IS NOT NULL)
         FROM users WHERE id = $1 AND suspended_at IS NULL RETURNING id",
        user.0,
        device,
        zone,
    );
    Ok(query.fetch_optional(pool).await?.map(SignInId))
}

pub async fn switch(pool: &PgPool, id: SignInId, workspace: WorkspaceId) -> Result<bool> {
    let query = sqlx::query!(
        "UPDATE sign_ins s SET workspace_id = $2 FROM members m
         WHERE id = $1 AND (m.user_id, m.workspace_id) = (s.user_id, $2)",
        id.0,
        workspace.0,
    );
    Ok(query.execute(pool).await?.rows_affected() > 0)
}

pub async fn resume(pool: &PgPool, id: SignInId, lifetime_days: i32) -> Result<Option<SignedIn>> {
    let query = sqlx::query!(
        r#"WITH seen AS (UPDATE sign_ins SET seen_at = now() WHERE id = $1 AND seen_at < now() - interval '1 minute')
           SELECT user_id, members.workspace_id, role AS "role: Role", is_admin, email, time_zone, theme AS "theme: Theme",
                  email_verified, password_hash IS NOT NULL AS "has_password!", sign_ins.created_at, workspaces.name,
                  workspace_label(workspaces, users) AS "label!",
                  to_json(ARRAY(
                      SELECT json_build_array(w.id, workspace_label(w, users))
                      FROM members m JOIN workspaces w ON w.id = m.workspace_id
                      WHERE m.user_id = users.id AND w.id <> workspaces.id ORDER BY lower(w.name) LIMIT 10
                  )) AS "others!: Json<Vec<(WorkspaceId, String)>>",
                  is_admin AND EXISTS (SELECT FROM reports) AS "has_reports!",
                  is_admin AND EXISTS (SELECT FROM domain_requests) AS "has_domain_requests!"
           FROM sign_ins JOIN members USING (user_id) JOIN users ON users.id = user_id
           JOIN workspaces ON workspaces.id = members.workspace_id
           WHERE sign_ins.id = $1 AND sign_ins.created_at > now() - make_interval(days => $2)
             AND NOT awaits_code AND suspended_at IS NULL
           ORDER BY members.workspace_id = sign_ins.workspace_id DESC, members.workspace_id = home_id DESC LIMIT 1"#,
        id.0,
        lifetime_days,
    );
    Ok(query.fetch_optional(pool).await?.map(|row| SignedIn {
        id,
        actor: Actor {
            user: row.user_id.into(),
            workspace: row.workspace_id.into(),
            role: row.role,
            is_admin: row.is_admin,
        },
        email: row.email,
        zone: row.time_zone.and_then(|zone| zone.parse().ok()).unwrap_or(Tz::UTC),
        theme: row.theme,
        email_verified: row.email_verified,
        has_password: row.has_password,
        began_at: row.created_at,
        workspace_name: row.name,
        workspace_label: row.label,
        other_workspaces: row.others.0,
        has_reports: row.has_reports,
        has_domain_requests: row.has_domain_requests,
    }))
}

pub async fn sessions(pool: &PgPool, user: UserId) -> Result<Vec<Session>> {
    let query = sqlx::query_as!(
        Session,
        "SELECT id, device, created_at, seen_at FROM sign_ins WHERE user_id = $1 AND NOT awaits_code
         ORDER BY seen_at DESC LIMIT 100",
        user.0,
    );
    Ok(query.fetch_all(pool).await?)
}

pub async fn delete_sign_in(pool: &PgPool, user: UserId, id: SignInId) -> Result<()> {
    sqlx::query!("DELETE FROM sign_ins WHERE id = $1 AND user_id = $2", id.0, user.0).execute(pool).await?;
    Ok(())
}

pub async fn prune(pool: &PgPool, lifetime_days: i32) -> Result<()> {
    let query = sqlx::query!(
        "WITH sessions AS (DELETE FROM tower_sessions.session WHERE expiry_date < now()),
              mailed AS (DELETE FROM mail_tokens WHERE expires_at < now()),
              invited AS (DELETE FROM invitations WHERE expires_at < now())
         DELETE FROM sign_ins WHERE created_at < now() - make_interval(days => $1)",
        lifetime_days,
    );
    query.execute(pool).await?;
    Ok(())
}

/// False if the address is another user's.
pub async fn set_email(pool: &PgPool, user: UserId, email: &Email) -> Result<bool> {
    let query = sqlx::query!(
        "UPDATE users SET email = $2, email_verified = email_verified AND email = $2 WHERE id = $1",
        user.0,
        email.as_str(),
    );
    match query.execute(pool).await {
        Err(sqlx::Error::Database(error)) if error.is_unique_violation() => Ok(false),
        result => Ok(result.map(|_| true)?),
    }
}

/// Ends every sign-in but `kept`, and every link for resetting.
pub async fn set_password(
    executor: impl PgExecutor<'_>,
    user: UserId,
    hash: &str,
    kept: Option<SignInId>,
) -> Result<()> {
    let query = sqlx::query!(
        "WITH ended AS (DELETE FROM sign_ins WHERE user_id = $1 AND id IS DISTINCT FROM $3),
              mailed AS (DELETE FROM mail_tokens WHERE user_id = $1 AND purpose = 'reset')
         UPDATE users SET password_hash = $2 WHERE id = $1",
        user.0,
        hash,
        kept.map(|kept| kept.0),
    );
    query.execute(executor).await?;
    Ok(())
}

pub async fn set_preferences(pool: &PgPool, user: UserId, zone: &str, theme: Theme) -> Result<()> {
    sqlx::query!("UPDATE users SET time_zone = $2, theme = $3 WHERE id = $1", user.0, zone, theme as _)
        .execute(pool)
        .await?;
    Ok(())
}
