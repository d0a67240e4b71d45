//! Second factors.

use sqlx::{PgExecutor, PgPool};

use crate::{
    accounts::sign_in::sessions::SignedIn,
    db::{SignInId, UserId},
    error::Result,
};

pub struct Factor {
    pub secret: Vec<u8>,
    pub is_on: bool,
    pub recovery_codes: Vec<Vec<u8>>,
}

pub async fn find(pool: &PgPool, user: UserId) -> Result<Option<Factor>> {
    let query = sqlx::query_as!(
        Factor,
        r#"SELECT secret, last_step IS NOT NULL AS "is_on!", recovery_codes FROM second_factors WHERE user_id = $1"#,
        user.0,
    );
    Ok(query.fetch_optional(pool).await?)
}

/// Never replaces a factor that is on.
pub async fn offer(pool: &PgPool, user: UserId, secret: &[u8]) -> Result<()> {
    let query = sqlx::query!(
        "INSERT INTO second_factors AS old (user_id, secret) VALUES ($1, $2)
         ON CONFLICT (user_id) DO UPDATE SET secret = $2 WHERE old.last_step IS NULL",
        user.0,
        secret,
    );
    query.execute(pool).await?;
    Ok(())
}

pub async fn turn_on(pool: &PgPool, user: &SignedIn, secret: &[u8], step: i64, codes: &[Vec<u8>]) -> Result<bool> {
    let query = sqlx::query!(
        "WITH ended AS (DELETE FROM sign_ins WHERE user_id = $1 AND id <> $2)
         UPDATE second_factors SET last_step = $4, recovery_codes = $5
         WHERE user_id = $1 AND secret = $3 AND last_step IS NULL",
        user.actor.user.0,
        user.id.0,
        secret,
        step,
        codes,
    );
    Ok(query.execute(pool).await?.rows_affected() > 0)
}

pub async fn delete(executor: impl PgExecutor<'_>, user: UserId) -> Result<()> {
    sqlx::query!("DELETE FROM second_factors WHERE user_id = $1", user.0).execute(executor).await?;
    Ok(())
}

pub async fn delete_offer(pool: &PgPool, user: UserId) -> Result<()> {
    sqlx::query!("DELETE FROM second_factors WHERE user_id = $1 AND last_step IS NULL", user.0).execute(pool).await?;
    Ok(())
}

pub async fn spend_step(pool: &PgPool, user: UserId, step: i64) -> Result<bool> {
    let query =
        sqlx::query!("UPDATE second_factors SET last_step = $2 WHERE user_id = $1 AND last_step < $2", user.0, step);
    Ok(query.execute(pool).await?.rows_affected() > 0)
}

pub async fn spend_recovery_code(pool: &PgPool, user: UserId, hash: &[u8]) -> Result<bool> {
    let query = sqlx::query!(
        "UPDATE second_factors SET recovery_codes = array_remove(recovery_codes, $2)
         WHERE user_id = $1 AND $2 = ANY (recovery_codes)",
        user.0,
        hash,
    );
    Ok(query.execute(pool).await?.rows_affected() > 0)
}

pub async fn awaited_from(pool: &PgPool, sign_in: SignInId) -> Result<Option<UserId>> {
    let query = sqlx::query_scalar!(
        r#"SELECT user_id AS "user: UserId" FROM sign_ins
           WHERE id = $1 AND awaits_code AND created_at > now() - interval '10 minutes'"#,
        sign_in.0,
    );
    Ok(query.fetch_optional(pool).await?)
}

pub async fn mark_passed(pool: &PgPool, sign_in: SignInId) -> Result<()> {
    sqlx::query!("UPDATE sign_ins SET awaits_code = false WHERE id = $1", sign_in.0).execute(pool).await?;
    Ok(())
}
