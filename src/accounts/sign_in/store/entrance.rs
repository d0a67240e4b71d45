//! The sign-up policy, mailed links and identities.

use sqlx::{PgConnection, PgExecutor, PgPool};

use crate::{
    accounts::{
        Email,
        oidc::Identity,
        sign_in::{mailed::Purpose, policy::Policy},
    },
    db::UserId,
    error::Result,
};

pub async fn policy(pool: &PgPool) -> Result<Policy> {
    let query = sqlx::query_as!(Policy, "SELECT is_open, owners_invite, mail_domains, link_quota FROM sign_up_policy");
    Ok(query.fetch_one(pool).await?)
}

pub async fn set_policy(connection: &mut PgConnection, policy: &Policy) -> Result<()> {
    let query = sqlx::query!(
        "UPDATE sign_up_policy SET is_open = $1, mail_domains = $2, link_quota = $3, owners_invite = $4",
        policy.is_open,
        &policy.mail_domains,
        policy.link_quota,
        policy.owners_invite,
    );
    query.execute(connection).await?;
    Ok(())
}

/// An account without a password belongs to the provider, and mail must not open a way around that.
pub async fn resettable(pool: &PgPool, email: &Email) -> Result<Option<(UserId, String)>> {
    let query = sqlx::query!(
        "SELECT id, email FROM users
         WHERE lower(email) = lower($1) AND email_verified AND password_hash IS NOT NULL AND suspended_at IS NULL",
        email.as_str(),
    );
    Ok(query.fetch_optional(pool).await?.map(|row| (row.id.into(), row.email)))
}

pub async fn insert_mail_token(
    executor: impl PgExecutor<'_>,
    hash: &[u8],
    purpose: Purpose,
    email: &Email,
    user: Option<UserId>,
    hours: i32,
) -> Result<()> {
    let query = sqlx::query!(
        "INSERT INTO mail_tokens VALUES ($1, $2, $3, $4, now() + make_interval(hours => $5))",
        hash,
        purpose as _,
        email.as_str(),
        user as _,
        hours,
    );
    query.execute(executor).await?;
    Ok(())
}

pub async fn mailed_to(pool: &PgPool, purpose: Purpose, hash: &[u8]) -> Result<Option<String>> {
    let query = sqlx::query_scalar!(
        "SELECT email FROM mail_tokens WHERE hash = $1 AND purpose = $2 AND expires_at > now()",
        hash,
        purpose as _,
    );
    Ok(query.fetch_optional(pool).await?)
}

/// A link counts only while its account still has the address that it went to. The lock keeps that so.
pub async fn take_mail_token(
    connection: &mut PgConnection,
    purpose: Purpose,
    hash: &[u8],
) -> Result<Option<(String, Option<UserId>)>> {
    let query = sqlx::query!(
        "DELETE FROM mail_tokens t WHERE hash = $1 AND purpose = $2 AND expires_at > now()
           AND (user_id IS NULL OR EXISTS (SELECT FROM users WHERE id = user_id AND email = t.email FOR NO KEY UPDATE))
         RETURNING email, user_id",
        hash,
        purpose as _,
    );
    Ok(query.fetch_optional(connection).await?.map(|row| (row.email, row.user_id.map(UserId))))
}

pub async fn user_of(pool: &PgPool, identity: &Identity) -> Result<Option<UserId>> {
    let query = sqlx::query_scalar!(
        r#"SELECT user_id AS "user: UserId" FROM identities WHERE issuer = $1 AND subject = $2"#,
        identity.issuer,
        identity.subject,
    );
    Ok(query.fetch_optional(pool).await?)
}

pub async fn connect(executor: impl PgExecutor<'_>, identity: &Identity, user: UserId) -> Result<bool> {
    let query = sqlx::query!(
        "INSERT INTO identities VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        identity.issuer,
        identity.subject,
        user.0,
    );
    Ok(query.execute(executor).await?.rows_affected() > 0)
}

pub async fn is_connected(pool: &PgPool, issuer: &str, user: UserId) -> Result<bool> {
    let query = sqlx::query!("SELECT user_id FROM identities WHERE issuer = $1 AND user_id = $2", issuer, user.0);
    Ok(query.fetch_optional(pool).await?.is_some())
}

pub async fn disconnect(pool: &PgPool, user: UserId) -> Result<()> {
    sqlx::query!("DELETE FROM identities WHERE user_id = $1", user.0).execute(pool).await?;
    Ok(())
}
