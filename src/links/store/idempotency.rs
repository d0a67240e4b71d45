//! Answers kept for repeated requests.

use sqlx::{PgConnection, PgPool, types::Json};

use crate::{db::WorkspaceId, error::Result, links::Created};

type Answer = Vec<Result<Created>>;

/// Takes the key, or waits for whoever holds it. Returns its request's hash, and its answer if it has one.
pub async fn take(
    connection: &mut PgConnection,
    workspace: WorkspaceId,
    key_hash: &[u8],
    request_hash: &[u8],
) -> Result<(Vec<u8>, Option<Answer>)> {
    let query = sqlx::query!(
        r#"INSERT INTO idempotency_keys AS first (workspace_id, key_hash, request_hash) VALUES ($1, $2, $3)
           ON CONFLICT (workspace_id, key_hash) DO UPDATE SET request_hash = first.request_hash
           RETURNING request_hash, answer AS "answer: Json<Answer>""#,
        workspace.0,
        key_hash,
        request_hash,
    );
    let row = query.fetch_one(connection).await?;
    Ok((row.request_hash, row.answer.map(|answer| answer.0)))
}

pub async fn answer(
    connection: &mut PgConnection,
    workspace: WorkspaceId,
    key_hash: &[u8],
    answer: &[Result<Created>],
) -> Result<()> {
    // As text, since a refusal may quote a NUL, which jsonb cannot hold.
    let query = sqlx::query!(
        "UPDATE idempotency_keys SET answer = $3::text::json WHERE workspace_id = $1 AND key_hash = $2",
        workspace.0,
        key_hash,
        serde_json::to_string(answer)?,
    );
    query.execute(connection).await?;
    Ok(())
}

pub async fn prune(pool: &PgPool) -> Result<()> {
    sqlx::query!("DELETE FROM idempotency_keys WHERE created_at < now() - interval '24 hours'").execute(pool).await?;
    Ok(())
}

pub async fn forget_workspace(connection: &mut PgConnection, workspace: WorkspaceId) -> Result<()> {
    sqlx::query!("DELETE FROM idempotency_keys WHERE workspace_id = $1", workspace.0).execute(connection).await?;
    Ok(())
}
