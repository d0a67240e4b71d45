//! An admin's view of all users, workspaces and links. Each list is newest first, and goes on `before` an id.

use chrono::{DateTime, Utc};

use super::{
    store,
    subject::{Subject, subject_at},
};
use crate::{
    accounts::Actor,
    db::{Db, LinkId, UserId, WorkspaceId},
    error::{Error, Result},
    links::{Catalog, Link, Lookup, code, hold},
    text,
};

#[derive(Clone)]
pub struct Account {
    pub id: UserId,
    pub email: String,
    pub email_verified: bool,
    pub is_admin: bool,
    pub is_suspended: bool,
    pub created_at: DateTime<Utc>,
}

#[derive(Clone)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub name: String,
    pub owners: Vec<String>,
    pub members: i64,
    pub link_quota: Option<i32>,
    /// That of its creator's personal workspace, while it has none of its own.
    pub shared_quota: Option<i32>,
}

#[derive(Clone)]
pub struct FoundLink {
    pub link: Link,
    pub short_url: String,
    pub workspace: String,
    /// None once their account is erased.
    pub creator: Option<(UserId, String)>,
}

#[derive(Default)]
pub struct LinkSearch<'a> {
    /// A short link, or part of a code, title, tag or destination.
    pub text: &'a str,
    pub creator: Option<UserId>,
    pub workspace: Option<WorkspaceId>,
    pub only_held: bool,
    pub before: Option<i64>,
}

pub async fn accounts(db: &Db, admin: &Actor, search: &str, before: Option<i64>) -> Result<Vec<Account>> {
    admin.must_administer()?;
    store::accounts(db.pool(), text::line("q", search, 254)?, before).await
}

/// Finds by name, or by a member's address.
pub async fn workspaces(db: &Db, admin: &Actor, search: &str, before: Option<i64>) -> Result<Vec<Workspace>> {
    admin.must_administer()?;
    store::workspaces(db.pool(), text::line("q", search, 254)?, before).await
}

pub async fn links(
    catalog: &Catalog,
    lookup: &Lookup,
    admin: &Actor,
    search: LinkSearch<'_>,
) -> Result<Vec<FoundLink>> {
    admin.must_administer()?;
    let typed = text::line("q", search.text, 8192)?;
    if let Some(Subject::Link(link)) = subject_at(catalog, lookup, typed).await? {
        return describe(catalog, admin, &[link]).await;
    }
    let readable = crate::links::readable(typed);
    let place = readable.split_once("://").map_or(&*readable, |(_, place)| place);
    let term = code::fold(&place[..place.floor_char_boundary(200)]);
    if (1..3).contains(&term.len()) {
        return Err(Error::invalid("q", "Search for at least three characters, or a whole short link."));
    }
    describe(catalog, admin, &store::search_links(catalog.db.pool(), &term, &search).await?).await
}

pub(super) async fn describe(catalog: &Catalog, admin: &Actor, ids: &[LinkId]) -> Result<Vec<FoundLink>> {
    let mut origins = store::origins(catalog.db.pool(), ids).await?;
    let found = hold::find_any(catalog, admin, ids).await?.into_iter().filter_map(|link| {
        let (workspace, creator) = origins.remove(&link.id)?;
        Some(FoundLink { short_url: catalog.short_url(&link), link, workspace, creator })
    });
    Ok(found.collect())
}
