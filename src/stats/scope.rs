//! Whose clicks: a workspace's, a tag's or a link's.

use std::{ops::Range, sync::Arc};

use chrono::{DateTime, Utc};

use crate::{
    accounts::Actor,
    clicks::{Dimension, rows::Selection},
    db::{DomainId, LinkId, WorkspaceId},
    error::Result,
    links::{self, Catalog, Link, Name},
};

/// It can be made only from what the caller is allowed to see.
#[derive(Clone)]
pub struct Scope {
    pub(super) workspace: WorkspaceId,
    /// None for the whole workspace.
    pub(super) links: Option<Arc<[LinkId]>>,
    /// That of a single link.
    pub(super) name: Option<Name>,
}

impl Scope {
    pub fn workspace(actor: &Actor) -> Self {
        Self { workspace: actor.workspace, links: None, name: None }
    }

    pub fn link(catalog: &Catalog, link: &Link) -> Self {
        let domain = (link.domain != DomainId::DEFAULT).then(|| catalog.domains.name(link.domain).to_string());
        Self {
            workspace: link.workspace,
            links: Some([link.id].into()),
            name: Some(Name { domain, code: link.code.clone() }),
        }
    }

    pub async fn tag(catalog: &Catalog, actor: &Actor, tag: &str) -> Result<Self> {
        Ok(Self { links: Some(links::tags::link_ids(catalog, actor, tag).await?.into()), ..Self::workspace(actor) })
    }

    pub(super) fn rows<'a>(
        &'a self,
        during: Range<DateTime<Utc>>,
        filters: &'a [(Dimension, String)],
    ) -> Selection<'a> {
        Selection { links: self.links.as_deref(), during: Some(during), filters, ..Selection::all(self.workspace) }
    }
}
