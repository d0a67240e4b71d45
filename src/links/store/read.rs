//! Reading whole links.

use foldhash::HashMap;
use sqlx::{PgConnection, PgExecutor, types::Json};

use super::column;
use crate::{
    db::{DomainId, LinkId, WorkspaceId},
    error::Result,
    links::{
        Behaviour, Link, Settings,
        hold::{Hold, HoldKind},
    },
};

/// In the order asked for.
pub async fn by_ids(executor: impl PgExecutor<'_>, ids: &[LinkId]) -> Result<Vec<Link>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    // The subquery hides how many there are. PostgreSQL then keeps its plan, which costs more to make than to run.
    let query = sqlx::query!(
        r#"SELECT links.id, links.workspace_id, domain_id, code, url, title, tags, enabled, starts_at, expires_at,
                  max_clicks, password_hash, behaviour AS "behaviour: Json<Behaviour>", created_at, deleted_at,
                  version, uses, clicks, bots, last_click_at, hold AS "hold: HoldKind", hold_reason, blocked_host,
                  suspended
           FROM unnest((SELECT $1::bigint[])) WITH ORDINALITY wanted (id, place)
           JOIN links USING (id) JOIN link_totals ON link_id = links.id ORDER BY place"#,
        ids as _,
    );
    let links = query.fetch_all(executor).await?.into_iter().map(|row| Link {
        id: row.id.into(),
        workspace: row.workspace_id.into(),
        domain: row.domain_id.into(),
        code: row.code,
        settings: Settings {
            url: row.url,
            title: row.title,
            tags: row.tags,
            enabled: row.enabled,
            starts_at: row.starts_at,
            expires_at: row.expires_at,
            max_clicks: row.max_clicks,
            password_hash: row.password_hash,
            behaviour: row.behaviour.unwrap_or_default().0,
        },
        created_at: row.created_at,
        deleted_at: row.deleted_at,
        hold: Hold::strongest(
            row.hold.zip(row.hold_reason).map(|(kind, reason)| Hold { kind, reason }),
            row.blocked_host,
            row.suspended,
        ),
        version: row.version,
        uses: row.uses,
        clicks: row.clicks,
        bots: row.bots,
        last_click_at: row.last_click_at,
    });
    Ok(links.collect())
}

/// The oldest live link without restrictions that could stand in for each wanted one.
/// Other requests to reuse in these workspaces wait for this transaction, so that they find what it creates.
pub async fn reusable(
    connection: &mut PgConnection,
    wanted: &[&Link],
) -> Result<HashMap<(WorkspaceId, DomainId, String), LinkId>> {
    let workspaces = column(wanted, |link| link.workspace.0);
    sqlx::query!("SELECT FROM workspaces WHERE id = ANY ($1) ORDER BY id FOR NO KEY UPDATE", &workspaces)
        .execute(&mut *connection)
        .await?;
    // A wanted link has an expiry only by the operator's default, and then a live link with that same lifetime will do.
    // A long code is a secret, and is never handed out.
    // OFFSET 0 keeps the planner on the index of destinations, whatever it believes about the other columns.
    let query = sqlx::query!(
        r#"SELECT workspace AS "workspace!", domain AS "domain!", wanted.url AS "url!", min(id) AS "id!"
           FROM unnest($1::bigint[], $2::int[], $3::text[], $4::bigint[]) wanted (workspace, domain, url, lifetime),
           LATERAL (
               SELECT * FROM links WHERE hashtextextended(url, workspace_id) = hashtextextended(wanted.url, workspace)
               OFFSET 0
           ) found
           WHERE (found.url, workspace_id, domain_id) = (wanted.url, workspace, domain)
             AND enabled AND deleted_at IS NULL AND code !~ '^[0-9A-Za-z]{22}$'
             AND (expires_at IS NULL OR (expires_at > now() AND round(extract(epoch FROM expires_at - created_at)) = lifetime))
             AND starts_at IS NULL AND max_clicks IS NULL AND password_hash IS NULL AND behaviour IS NULL
             AND hold IS NULL AND blocked_host IS NULL AND NOT suspended
           GROUP BY 1, 2, 3"#,
        &workspaces,
        &column(wanted, |link| link.domain.0),
        column(wanted, |link| link.settings.url.as_str()) as _,
        column(wanted, |link| link.settings.expires_at.map(|expiry| (expiry - link.created_at).num_seconds())) as _,
    );
    let rows = query.fetch_all(connection).await?.into_iter();
    Ok(rows.map(|row| ((row.workspace.into(), row.domain.into(), row.url), row.id.into())).collect())
}

/// What statistics call a link.
#[derive(Clone)]
pub struct Name {
    /// None on the default domain.
    pub domain: Option<String>,
    pub code: String,
}

impl Name {
    /// Such as `/menu` or `go.example/menu`.
    pub fn label(&self) -> String {
        format!("{}/{}", self.domain.as_deref().unwrap_or_default(), self.code)
    }

    /// For a column of codes, in which only a link on another domain needs more.
    pub fn cell(&self) -> String {
        if self.domain.is_some() { self.label() } else { self.code.clone() }
    }
}

/// Those of the links that still exist, for labelling clicks that the caller may see.
pub async fn names_of(executor: impl PgExecutor<'_>, ids: &[LinkId]) -> Result<HashMap<LinkId, Name>> {
    let query = sqlx::query!(
        "SELECT id, code, CASE WHEN domain_id <> 0 THEN (SELECT host FROM domains WHERE id = domain_id) END AS domain
         FROM links WHERE id = ANY ($1)",
        ids as _,
    );
    let rows = query.fetch_all(executor).await?.into_iter();
    Ok(rows.map(|row| (row.id.into(), Name { domain: row.domain, code: row.code })).collect())
}
