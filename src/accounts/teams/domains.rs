//! A workspace asks for a domain, and an admin approves it.

use super::store;
use crate::{
    accounts::{Actor, Domains, Host, audit},
    db::{Change, Db, DomainId, Lock, WorkspaceId},
    error::{Error, Kind, Result},
};

const MOST_WAITING: usize = 10;

#[derive(Clone, Debug)]
pub struct OwnDomain {
    pub id: DomainId,
    pub host: String,
    pub workspace: WorkspaceId,
    pub workspace_name: String,
    pub root_url: Option<String>,
    pub not_found_url: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub id: i64,
    pub host: String,
    pub workspace: WorkspaceId,
    pub workspace_name: String,
    pub requested_by: String,
}

/// On whose behalf domains are listed or removed.
#[derive(Clone, Copy)]
pub enum Reach {
    Workspace,
    Server,
}

impl Reach {
    fn visible_to(self, actor: &Actor) -> Result<Option<WorkspaceId>> {
        match self {
            Self::Workspace => Ok(Some(actor.workspace)),
            Self::Server => actor.must_administer().map(|()| None),
        }
    }

    fn must_manage(self, actor: &Actor) -> Result<()> {
        match self {
            Self::Workspace => actor.must_own(),
            Self::Server => actor.must_administer(),
        }
    }
}

pub async fn list(db: &Db, actor: &Actor, reach: Reach) -> Result<Vec<OwnDomain>> {
    store::domains::list(db.pool(), reach.visible_to(actor)?).await
}

pub async fn requests(db: &Db, actor: &Actor, reach: Reach) -> Result<Vec<Request>> {
    store::domains::requests(db.pool(), reach.visible_to(actor)?).await
}

/// An admin's own request is approved at once. Returns whether it was.
pub async fn request(db: &Db, domains: &Domains, actor: &Actor, typed: &str) -> Result<bool> {
    actor.must_own()?;
    let host = Host::name("host", typed)?;
    let mut transaction = db.begin().await?;
    store::workspaces::lock(&mut transaction, actor.workspace).await?;
    must_be_free(&mut transaction, domains, &host, actor.workspace).await?;
    if store::domains::requests(&mut *transaction, Some(actor.workspace)).await?.len() >= MOST_WAITING {
        return Err(Error::invalid("host", format!("{MOST_WAITING} domains are waiting for approval already.")));
    }
    let id = store::domains::insert_request(&mut transaction, actor, &host).await?;
    audit::record(&mut transaction, actor.user, actor.workspace, &format!("Asked for the domain {host}")).await?;
    transaction.commit().await?;
    if actor.is_admin {
        approve(db, domains, actor, id).await?;
    }
    Ok(actor.is_admin)
}

pub async fn approve(db: &Db, domains: &Domains, admin: &Actor, request: i64) -> Result<()> {
    admin.must_administer()?;
    let mut transaction = db.begin().await?;
    Lock::Domains.take(&mut transaction).await?;
    let (host, workspace) = store::domains::take_request(&mut transaction, request, None).await?;
    let host = Host::name("host", &host)?;
    must_be_free(&mut transaction, domains, &host, workspace).await?;
    store::domains::give(&mut transaction, &host, workspace).await?;
    audit::record(&mut transaction, admin.user, workspace, &format!("Approved the domain {host}")).await?;
    transaction.announce(Change::Domains).await?;
    transaction.commit().await
}

/// An admin declines a request, or an owner withdraws it.
pub async fn drop_request(db: &Db, actor: &Actor, reach: Reach, request: i64) -> Result<()> {
    reach.must_manage(actor)?;
    let mut transaction = db.begin().await?;
    let (host, workspace) = store::domains::take_request(&mut transaction, request, reach.visible_to(actor)?).await?;
    audit::record(&mut transaction, actor.user, workspace, &format!("Dropped the request for {host}")).await?;
    transaction.commit().await
}

/// The domain answers 410. Its links are kept, and work again if it is approved anew.
pub async fn remove(db: &Db, actor: &Actor, reach: Reach, domain: DomainId) -> Result<()> {
    reach.must_manage(actor)?;
    let mut transaction = db.begin().await?;
    let (host, workspace) = store::domains::remove(&mut transaction, domain, reach.visible_to(actor)?).await?;
    audit::record(&mut transaction, actor.user, workspace, &format!("Removed the domain {host}")).await?;
    transaction.announce(Change::Domains).await?;
    transaction.commit().await
}

/// `links::set_domain_redirects` checks the destinations first.
pub(crate) async fn set_redirects(
    db: &Db,
    actor: &Actor,
    domain: DomainId,
    root: Option<String>,
    not_found: Option<String>,
) -> Result<()> {
    let mut transaction = db.begin().await?;
    let host = store::domains::set_redirects(&mut transaction, actor.workspace, domain, root, not_found).await?;
    audit::record(&mut transaction, actor.user, actor.workspace, &format!("Changed the redirects of {host}")).await?;
    transaction.announce(Change::Domains).await?;
    transaction.commit().await
}

async fn must_be_free(
    connection: &mut sqlx::PgConnection,
    domains: &Domains,
    host: &Host,
    workspace: WorkspaceId,
) -> Result<()> {
    let reason = if domains.is_public_host(host.as_str()) {
        "is this server's own domain, which every workspace uses"
    } else if store::domains::is_taken(connection, host, workspace).await? {
        "is in use here, or has another workspace's links on it"
    } else {
        return Ok(());
    };
    Err(Error::new(Kind::Conflict, "domain_taken", format!("{host} {reason}.")).at("host"))
}
