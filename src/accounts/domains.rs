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

pub(super) struct Record {
    pub host: String,
    pub domain: Domain,
    pub root_url: Option<String>,
    pub not_found_url: Option<String>,
}

#[derive(Default)]
struct Registered {
    by_host: HashMap<String, Domain>,
    by_id: HashMap<DomainId, Record>,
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
        let records = store::domains(db.pool()).await?;
        let by_host = records.iter().map(|record| (record.host.clone(), record.domain)).collect();
        let by_id = records.into_iter().map(|record| (record.domain.id, record)).collect();
        self.registered.store(Arc::new(Registered { by_host, by_id }));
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
        let is_public = self.is_public_host(host);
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
        self.registered.load().by_id.get(&domain).map_or_else(default, |record| record.host.clone())
    }

    /// The names of the domains that a workspace can put links on, the default one first.
    pub fn usable_by(&self, workspace: WorkspaceId) -> Vec<String> {
        let registered = self.registered.load();
        let own =
            registered.by_host.iter().filter(|(_, domain)| domain.workspace == Some(workspace) && !domain.removed);
        let mut names: Vec<String> = own.map(|(host, _)| host.clone()).collect();
        names.sort();
        names.insert(0, self.name(DomainId::DEFAULT));
        names
    }

    pub fn is_public_host(&self, host: &str) -> bool {
        self.public_url.host_str().is_some_and(|public| bare(public).eq_ignore_ascii_case(bare(host)))
    }

    /// Whether this server should have a certificate for the host.
    pub fn is_ours(&self, host: &str) -> bool {
        self.is_public_host(host) || self.registered(host).is_some_and(|domain| !domain.removed)
    }

    /// Where the domain sends a visit to its root, or to a code that it does not have.
    pub fn redirect(&self, domain: DomainId, is_root: bool) -> Option<String> {
        let registered = self.registered.load();
        let record = registered.by_id.get(&domain)?;
        record.root_url.as_ref().filter(|_| is_root).or(record.not_found_url.as_ref()).cloned()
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
