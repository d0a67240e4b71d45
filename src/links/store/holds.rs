//! Holds on links.

use sqlx::PgConnection;

use crate::{
    db::{LinkId, UserId},
    error::Result,
    links::hold::Hold,
};

pub async fn set(
    connection: &mut PgConnection,
    id: LinkId,
    hold: Option<&Hold>,
    blocked: Option<String>,
) -> Result<()> {
    let query = sqlx::query!(
        "UPDATE links SET hold = $2, hold_reason = $3, blocked_host = $4 WHERE id = $1",
        id.0,
        hold.map(|hold| hold.kind) as _,
        hold.map(|hold| hold.reason.as_str()),
        blocked,
    );
    query.execute(connection).await?;
    Ok(())
}

pub async fn take_down_if_suspended(connection: &mut PgConnection, user: UserId) -> Result<Vec<LinkId>> {
    let query = sqlx::query_scalar!(
        r#"UPDATE links SET hold = 'taken_down', hold_reason = 'The account that created it was suspended.'
           WHERE EXISTS (SELECT FROM users WHERE id = $1 AND suspended_at IS NOT NULL)
             AND created_by = $1 AND hold IS DISTINCT FROM 'taken_down'
           RETURNING id AS "id: LinkId""#,
        user.0,
    );
    Ok(query.fetch_all(connection).await?)
}

/// Returns whether any link changed.
pub async fn match_standing(connection: &mut PgConnection, user: UserId) -> Result<bool> {
    let query = sqlx::query!(
        "UPDATE links SET suspended = NOT suspended
         WHERE (created_by = $1
                OR workspace_id = ANY (ARRAY(SELECT workspace_id FROM members WHERE user_id = $1 AND role = 'owner')))
           AND suspended <> coalesce((SELECT suspended_at IS NOT NULL FROM users WHERE id = links.created_by),
                                     workspace_id IN (TABLE suspended_workspaces))",
        user.0,
    );
    Ok(query.execute(connection).await?.rows_affected() > 0)
}
