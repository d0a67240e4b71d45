//! The SQL of moderation.

use foldhash::HashMap;
use sqlx::{PgConnection, PgPool, QueryBuilder};

use super::{
    directory::{Account, LinkSearch, Workspace},
    reports::Report,
    subject::Subject,
};
use crate::{
    accounts::{Email, audit::PAGE},
    db::{LinkId, UserId},
    error::{Error, Result},
};

pub async fn insert_report(
    pool: &PgPool,
    subject: &Subject,
    short_url: &str,
    details: &str,
    contact: Option<&Email>,
) -> Result<()> {
    let (link, domain, redirect) = match subject {
        Subject::Link(link) => (Some(link.0), None, None),
        Subject::Redirect(domain, url) => (None, Some(domain.0), Some(url)),
    };
    let query = sqlx::query!(
        "INSERT INTO reports (link_id, domain_id, short_url, url, account, details, contact)
         SELECT $1, $2, $4, url, coalesce(
                    (SELECT email FROM users WHERE id = created_by),
                    (SELECT min(email) FROM members m JOIN users ON id = user_id
                     WHERE m.workspace_id = subject.workspace_id AND role = 'owner')
                ), $5, $6
         FROM (SELECT url, workspace_id, created_by FROM links WHERE id = $1
               UNION ALL SELECT $3, workspace_id, NULL FROM domains WHERE id = $2) subject",
        link,
        domain,
        redirect,
        short_url,
        details,
        contact.map(Email::as_str),
    );
    query.execute(pool).await?;
    Ok(())
}

/// Those of one case are next to each other.
pub async fn open_reports(pool: &PgPool) -> Result<Vec<Report>> {
    let query = sqlx::query_as!(
        Report,
        r#"SELECT first AS "case!", link_id AS "link: LinkId", created_at, short_url, url, account, details, contact,
                  count AS "in_case!"
           FROM (SELECT link_id AS link, domain_id AS domain, min(id) AS first, count(*) FROM reports
                 GROUP BY 1, 2 ORDER BY 3 LIMIT $1) waiting,
           LATERAL (SELECT * FROM reports WHERE link_id = link OR domain_id = domain ORDER BY id LIMIT 5) report
           ORDER BY first, id"#,
        PAGE,
    );
    Ok(query.fetch_all(pool).await?)
}

/// Returns the address that was reported.
pub async fn close_case(connection: &mut PgConnection, case: i64) -> Result<String> {
    let query = sqlx::query_scalar!(
        "DELETE FROM reports r USING reports first
         WHERE first.id = $1 AND (r.link_id = first.link_id OR r.domain_id = first.domain_id) RETURNING first.short_url",
        case,
    );
    query.fetch_optional(connection).await?.ok_or_else(|| Error::not_found("report"))
}

pub async fn close_reports(connection: &mut PgConnection, link: LinkId) -> Result<()> {
    sqlx::query!("DELETE FROM reports WHERE link_id = $1", link.0).execute(connection).await?;
    Ok(())
}

pub async fn admin_addresses(pool: &PgPool) -> Result<Vec<String>> {
    let query =
        sqlx::query_scalar!("SELECT email FROM users WHERE is_admin AND email_verified AND suspended_at IS NULL");
    Ok(query.fetch_all(pool).await?)
}

pub async fn accounts(pool: &PgPool, search: &str, before: Option<i64>) -> Result<Vec<Account>> {
    let query = sqlx::query_as!(
        Account,
        r#"SELECT id, email, email_verified, is_admin, suspended_at IS NOT NULL AS "is_suspended!", created_at
           FROM users WHERE strpos(lower(email), lower($1)) > 0 AND id < $2 ORDER BY id DESC LIMIT $3"#,
        search,
        before.unwrap_or(i64::MAX),
        PAGE,
    );
    Ok(query.fetch_all(pool).await?)
}

pub async fn account(connection: &mut PgConnection, user: UserId) -> Result<Account> {
    let query = sqlx::query_as!(
        Account,
        r#"SELECT id, email, email_verified, is_admin, suspended_at IS NOT NULL AS "is_suspended!", created_at
           FROM users WHERE id = $1"#,
        user.0,
    );
    query.fetch_optional(connection).await?.ok_or_else(|| Error::not_found("user"))
}

pub async fn save_standing(connection: &mut PgConnection, account: &Account) -> Result<()> {
    let query = sqlx::query!(
        "WITH ended AS (DELETE FROM sign_ins WHERE user_id = $1 AND $3)
         UPDATE users SET is_admin = $2, suspended_at = CASE WHEN $3 THEN coalesce(suspended_at, now()) END WHERE id = $1",
        account.id.0,
        account.is_admin,
        account.is_suspended,
    );
    query.execute(connection).await?;
    Ok(())
}

pub async fn workspaces(pool: &PgPool, search: &str, before: Option<i64>) -> Result<Vec<Workspace>> {
    let query = sqlx::query_as!(
        Workspace,
        r#"SELECT w.id, name, link_quota, count(*) AS "members!",
                  (SELECT link_quota FROM workspaces WHERE id = w.quota_of) AS shared_quota,
                  coalesce(array_agg(email ORDER BY email) FILTER (WHERE role = 'owner'), '{}') AS "owners!"
           FROM workspaces w JOIN members ON workspace_id = w.id JOIN users ON users.id = user_id
           WHERE w.id < $2 GROUP BY w.id HAVING bool_or(strpos(lower(name || ' ' || email), lower($1)) > 0)
           ORDER BY w.id DESC LIMIT $3"#,
        search,
        before.unwrap_or(i64::MAX),
        PAGE,
    );
    Ok(query.fetch_all(pool).await?)
}

/// Its conditions vary, so this query is built rather than checked at compile time.
pub async fn search_links(pool: &PgPool, term: &str, search: &LinkSearch<'_>) -> Result<Vec<LinkId>> {
    let mut query = QueryBuilder::new("SELECT id FROM links WHERE id < ");
    query.push_bind(search.before.unwrap_or(i64::MAX));
    if !term.is_empty() {
        query.push(" AND search LIKE ").push_bind(format!("%{}%", crate::db::like_literal(term)));
    }
    if let Some(creator) = search.creator {
        query.push(" AND created_by = ").push_bind(creator);
    }
    if let Some(workspace) = search.workspace {
        query.push(" AND workspace_id = ").push_bind(workspace);
    }
    if search.only_held {
        query.push(" AND (hold IS NOT NULL OR blocked_host IS NOT NULL)");
    }
    query.push(format!(" ORDER BY id DESC LIMIT {PAGE}"));
    let mut transaction = pool.begin().await?;
    sqlx::query!("SET LOCAL statement_timeout = '20s'").execute(&mut *transaction).await?;
    Ok(query.build_query_scalar().persistent(false).fetch_all(&mut *transaction).await?)
}

/// The name of each link's workspace, and its creator.
pub async fn origins(pool: &PgPool, ids: &[LinkId]) -> Result<HashMap<LinkId, (String, Option<(UserId, String)>)>> {
    let query = sqlx::query!(
        r#"SELECT links.id, name, links.created_by, email AS "email?"
           FROM links JOIN workspaces w ON w.id = workspace_id LEFT JOIN users ON users.id = links.created_by
           WHERE links.id = ANY ($1)"#,
        ids as _,
    );
    let rows = query.fetch_all(pool).await?.into_iter();
    Ok(rows.map(|row| (row.id.into(), (row.name, row.email.map(|email| (row.created_by.into(), email))))).collect())
}

pub async fn leaves_users_without_admin(connection: &mut PgConnection, user: UserId) -> Result<bool> {
    let query = sqlx::query_scalar!(
        "SELECT bool_or(is_admin AND id = $1) AND NOT bool_or(is_admin AND suspended_at IS NULL) FILTER (WHERE id <> $1) FROM users",
        user.0,
    );
    Ok(query.fetch_one(connection).await?.unwrap_or(false))
}
