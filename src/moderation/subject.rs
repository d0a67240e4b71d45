//! What a short address stands for, when it is reported or looked up.

use url::Url;

use crate::{
    db::{DomainId, LinkId},
    error::Result,
    links::{Catalog, Lookup, domain_redirect},
};

pub enum Subject {
    Link(LinkId),
    /// Where a domain sends visits to its root or to unknown codes.
    Redirect(DomainId, String),
}

/// What a visit to this address would reach.
pub async fn subject_at(catalog: &Catalog, lookup: &Lookup, typed: &str) -> Result<Option<Subject>> {
    let address = if typed.contains("://") { typed.to_owned() } else { format!("https://{typed}") };
    let Ok(url) = Url::parse(&address) else { return Ok(None) };
    let Some(domain) = catalog.domains.answering(&url) else { return Ok(None) };
    let path = url.path().get(1..).unwrap_or_default();
    Ok(match lookup.find(domain.id, path).await? {
        Some(found) => Some(Subject::Link(found.route().link)),
        None => domain_redirect(catalog, domain, path).map(|url| Subject::Redirect(domain.id, url)),
    })
}
