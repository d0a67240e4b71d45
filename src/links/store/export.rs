//! Every link of a workspace, in one query.

use chrono::{DateTime, Utc};
use futures_util::stream::BoxStream;
use sqlx::{PgPool, types::Json};

use crate::{
    db::{DomainId, LinkId, WorkspaceId},
    links::Behaviour,
};

pub struct Exported {
    pub domain: DomainId,
    pub code: String,
    pub url: String,
    pub title: Option<String>,
    /// Separated by commas, which no tag contains.
    pub tags: String,
    pub enabled: bool,
    pub created_at: DateTime<Utc>,
    pub starts_at: Option<DateTime<Utc>>,
    pub expires_at: Option<DateTime<Utc>>,
    pub max_clicks: Option<i64>,
    pub has_password: bool,
    pub password_hash: Option<String>,
    pub behaviour: Option<Json<Box<Behaviour>>>,
    pub uses: i64,
    pub clicks: i64,
    pub bots: i64,
    pub last_click_at: Option<DateTime<Utc>>,
    pub(in crate::links) id: LinkId,
    pub(in crate::links) address_domain: DomainId,
    /// None for the address that the link shows.
    pub(in crate::links) other_code: Option<String>,
    pub(in crate::links) generated: bool,
}

/// One row for each address. Those of a link follow each other.
pub fn by_address(pool: &PgPool, workspace: WorkspaceId, with_hashes: bool) -> BoxStream<'_, sqlx::Result<Exported>> {
    sqlx::query_as!(
        Exported,
        r#"SELECT links.domain_id AS domain, links.code, url, title, array_to_string(tags, ',') AS "tags!", enabled,
                  created_at, starts_at, expires_at, max_clicks, password_hash IS NOT NULL AS "has_password!",
                  CASE WHEN $2 THEN password_hash END AS password_hash, behaviour AS "behaviour: Json<Box<Behaviour>>",
                  uses, clicks, bots, last_click_at, id, a.domain_id AS address_domain, generated,
                  CASE WHEN (a.domain_id, a.code) <> (links.domain_id, links.code) THEN a.code END AS other_code
           FROM links JOIN link_totals t ON t.link_id = id JOIN addresses a ON a.link_id = id
           WHERE links.workspace_id = $1 AND deleted_at IS NULL ORDER BY id"#,
        workspace.0,
        with_hashes,
    )
    .fetch(pool)
}
