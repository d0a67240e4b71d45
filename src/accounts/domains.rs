//! The short domains, held in memory because every redirect asks for one.

use std::sync::Arc;

use arc_swap::ArcSwap;
use foldhash::HashMap;
use url::Url;

use super::{Actor, store};
use crate::{
    db::{Db, DomainId, WorkspaceId},
    error::{Error, Result},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Domain {
    pub id: DomainId,
    /// None for the default domain, which every workspace uses.
    pub workspace: Option<WorkspaceId>,
    pub removed: bool,
}

impl Domain {
    const DEFAULT: Self = Self { id: DomainId::DEFAULT, workspace: None, removed: false };
}

#[derive(Default)]
struct Registered {
    by_host: HashMap<String, Domain>,
    hosts: HashMap<DomainId, String>,
}

pub struct Domains {
    public_url: Url,
    registered: ArcSwap<Registered>,
}

impl Domains {
    pub fn new(public_url: Url) -> Self {
        Self { public_url, registered: ArcSwap::default() }
    }

    pub async fn reload(&self, db: &Db) -> Result<()> {
        let by_host: HashMap<String, Domain> = store::domains(db.pool()).await?.into_iter().collect();
        let hosts = by_host.iter().map(|(host, domain)| (domain.id, host.clone())).collect();
        self.registered.store(Arc::new(Registered { by_host, hosts }));
        Ok(())
    }

    pub fn public_url(&self) -> &Url {
        &self.public_url
    }

    /// The domain for a `Host` header. Any host that is not registered counts as the default one.
    pub fn serving(&self, host: &str) -> Domain {
        self.registered(host.split(':').next().unwrap_or(host)).unwrap_or(Domain::DEFAULT)
    }

    /// The domain that answers `url`, if this server does.
    pub fn answering(&self, url: &Url) -> Option<Domain> {
        let host = url.host_str()?;
        let is_public = self.public_url.host_str().is_some_and(|public| bare(public) == bare(host));
        self.registered(host).or((is_public && url.port() == self.public_url.port()).then_some(Domain::DEFAULT))
    }

    /// The domain that a caller named, which must be the default one or their workspace's own.
    pub fn chosen(&self, actor: &Actor, name: Option<&str>) -> Result<DomainId> {
        let Some(name) = name.filter(|name| !name.is_empty()) else { return Ok(DomainId::DEFAULT) };
        let url = Url::parse(&format!("{}://{name}", self.public_url.scheme())).ok();
        url.and_then(|url| self.answering(&url))
            .filter(|domain| !domain.removed && domain.workspace.is_none_or(|owner| owner == actor.workspace))
            .map(|domain| domain.id)
            .ok_or_else(|| Error::invalid("domain", "This workspace has no such domain."))
    }

    /// The host, with the port if the public URL has one.
    pub fn name(&self, domain: DomainId) -> String {
        let default = || self.public_url[url::Position::BeforeHost..url::Position::AfterPort].to_owned();
        self.registered.load().hosts.get(&domain).cloned().unwrap_or_else(default)
    }

    fn registered(&self, host: &str) -> Option<Domain> {
        let registered = self.registered.load();
        if registered.by_host.is_empty() {
            return None;
        }
        let host = host.to_ascii_lowercase();
        let exact = registered.by_host.get(host.trim_end_matches('.'));
        exact.or_else(|| registered.by_host.get(bare(&host))).copied()
    }
}

fn bare(host: &str) -> &str {
    host.strip_prefix("www.").unwrap_or(host).trim_end_matches('.')
}
