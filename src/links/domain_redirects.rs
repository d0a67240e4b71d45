//! Where a workspace's domain sends the visits that reach no link.

use super::Catalog;
use crate::{
    accounts::{Actor, Domain, teams},
    db::DomainId,
    error::Result,
};

/// An empty destination means none.
pub async fn set_domain_redirects(
    catalog: &Catalog,
    actor: &Actor,
    domain: DomainId,
    root: &str,
    not_found: &str,
) -> Result<()> {
    actor.must_own()?;
    let check =
        |field, typed: &str| (!typed.trim().is_empty()).then(|| catalog.destinations.check_fallback(field, typed));
    let (root, not_found) = (check("root_url", root).transpose()?, check("not_found_url", not_found).transpose()?);
    teams::domains::set_redirects(&catalog.db, actor, domain, root, not_found).await
}

/// `path` is without its first `/`.
pub fn domain_redirect(catalog: &Catalog, domain: Domain, path: &str) -> Option<String> {
    catalog.domains.redirect(domain.id, path.is_empty()).filter(|url| !catalog.destinations.blocklist.blocks(url))
}
