//! The count of links on each tag.

use std::collections::BTreeMap;

use sqlx::{PgConnection, PgPool};

use super::column;
use crate::{
    db::{LinkId, UserId, WorkspaceId},
    error::Result,
    links::{Link, tags::Tag},
};

/// Changes to the counts. Sorted, so that two transactions lock rows in the same order.
#[derive(Default)]
pub struct Counts(BTreeMap<(WorkspaceId, String), i64>);

impl Counts {
    pub fn add(&mut self, link: &Link, change: i64) {
        for tag in link.settings.tags.iter().filter(|_| link.deleted_at.is_none()) {
            *self.0.entry((link.workspace, tag.clone())).or_default() += change;
        }
    }

    pub async fn store(self, connection: &mut PgConnection) -> Result<()> {
        let changes: Vec<_> = self.0.into_iter().filter(|(_, change)| *change != 0).collect();
        if changes.is_empty() {
            return Ok(());
        }
        let workspaces = column(&changes, |((workspace, _), _)| workspace.0);
        let names = column(&changes, |((_, name), _)| name.clone());
        let upsert = sqlx::query!(
            "INSERT INTO tags (workspace_id, name, links) SELECT * FROM unnest($1::bigint[], $2::text[], $3::bigint[])
             ON CONFLICT (workspace_id, name) DO UPDATE SET links = tags.links + excluded.links",
            &workspaces,
            &names,
            &column(&changes, |(_, change)| *change),
        );
        upsert.execute(&mut *connection).await?;
        if changes.iter().any(|(_, change)| *change < 0) {
            let sweep = sqlx::query!(
                "DELETE FROM tags WHERE links = 0 AND (workspace_id, name) IN (SELECT * FROM unnest($1::bigint[], $2::text[]))",
                &workspaces,
                &names,
            );
            sweep.execute(connection).await?;
        }
        Ok(())
    }
}

pub async fn count(connection: &mut PgConnection, changes: impl Iterator<Item = (&Link, i64)>) -> Result<()> {
    let mut counts = Counts::default();
    for (link, change) in changes {
        counts.add(link, change);
    }
    counts.store(connection).await
}

pub async fn all(pool: &PgPool, workspace: WorkspaceId) -> Result<Vec<Tag>> {
    let query = sqlx::query_as!(Tag, "SELECT name, links FROM tags WHERE workspace_id = $1", workspace.0);
    Ok(query.fetch_all(pool).await?)
}

pub async fn commonest(pool: &PgPool, workspace: WorkspaceId, limit: i64) -> Result<Vec<String>> {
    let query = sqlx::query_scalar!(
        "SELECT name FROM tags WHERE workspace_id = $1 ORDER BY links DESC LIMIT $2",
        workspace.0,
        limit
    );
    Ok(query.fetch_all(pool).await?)
}

pub async fn link_ids(pool: &PgPool, workspace: WorkspaceId, tag: &str) -> Result<Vec<LinkId>> {
    let query = sqlx::query_scalar!(
        r#"SELECT id AS "id: LinkId" FROM links WHERE workspace_id = $1 AND tags <> '{}' AND tags @> ARRAY[$2]"#,
        workspace.0,
        tag,
    );
    Ok(query.fetch_all(pool).await?)
}

pub async fn lock_links(connection: &mut PgConnection, workspace: WorkspaceId, tag: &str) -> Result<Vec<LinkId>> {
    let query = sqlx::query_scalar!(
        r#"SELECT id AS "id: LinkId" FROM links WHERE workspace_id = $1 AND tags <> '{}' AND tags @> ARRAY[$2]
           ORDER BY id FOR UPDATE"#,
        workspace.0,
        tag,
    );
    Ok(query.fetch_all(connection).await?)
}

/// Each link's new tags, as a change in its history.
pub async fn save(connection: &mut PgConnection, links: &[Link], user: UserId) -> Result<()> {
    let query = sqlx::query!(
        "WITH new AS (
             SELECT id, string_to_array(tags, ',') AS tags, search FROM unnest($1::bigint[], $2::text[], $3::text[]) new (id, tags, search)
         ), recorded AS (
             INSERT INTO link_history (link_id, version, user_id, before, after)
             SELECT id, version + 1, $4, jsonb_build_object('tags', links.tags), jsonb_build_object('tags', new.tags)
             FROM links JOIN new USING (id)
         )
         UPDATE links SET tags = new.tags, search = new.search, version = version + 1 FROM new WHERE links.id = new.id",
        &column(links, |link| link.id.0),
        &column(links, |link| link.settings.tags.join(",")),
        &column(links, Link::search_text),
        user.0,
    );
    query.execute(connection).await?;
    Ok(())
}
