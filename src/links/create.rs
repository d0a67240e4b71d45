//! Creating links.

use super::{
    Catalog, Created, Fields, Idempotency,
    code::{Address, alias_taken},
    draft::{Draft, store_drafts},
    store::{self, addresses::Claim},
};
use crate::{
    accounts::Actor,
    db::{DomainId, LinkId},
    error::{Error, Result},
};

pub const MOST_AT_ONCE: usize = 1000;

pub async fn create(
    catalog: &Catalog,
    actor: &Actor,
    domain: DomainId,
    fields: Fields,
    idempotency: Option<Idempotency>,
) -> Result<Created> {
    if idempotency.is_some() {
        return create_many(catalog, actor, domain, vec![Ok(fields)], idempotency).await?.remove(0);
    }
    actor.must_edit()?;
    catalog.creates.ask(Draft::new(catalog, actor, domain, fields).await?).await?
}

/// Returns one result for each item, in order. A bad item does not stop the others.
pub async fn create_many(
    catalog: &Catalog,
    actor: &Actor,
    domain: DomainId,
    items: Vec<Result<Fields>>,
    idempotency: Option<Idempotency>,
) -> Result<Vec<Result<Created>>> {
    actor.must_edit()?;
    if items.len() > MOST_AT_ONCE {
        return Err(Error::invalid("links", format!("Send at most {MOST_AT_ONCE} links at once.")));
    }
    let mut drafts = Vec::with_capacity(items.len());
    for item in items {
        drafts.push(async { Draft::new(catalog, actor, domain, item?).await }.await);
    }
    let mut transaction = catalog.db.begin().await?;
    if let Some(idempotency) = &idempotency
        && let Some(first_answer) = idempotency.begin(&mut transaction, actor).await?
    {
        return Ok(first_answer);
    }
    let results = store_drafts(&mut transaction, drafts).await?;
    // A request that stored nothing leaves its key free for a corrected one.
    if results.iter().any(Result::is_ok) {
        if let Some(idempotency) = &idempotency {
            idempotency.finish(&mut transaction, actor, &results).await?;
        }
        transaction.commit().await?;
    }
    Ok(results)
}

/// Whether `create` would accept this alias now. It tries, and takes the attempt back.
pub async fn check_alias(
    catalog: &Catalog,
    actor: &Actor,
    domain: DomainId,
    alias: &str,
    link: Option<LinkId>,
) -> Result<()> {
    actor.must_edit()?;
    let address = Address::alias(domain, alias)?;
    let claim = Claim { address, link: link.unwrap_or(LinkId(0)), workspace: actor.workspace };
    let won = store::addresses::claim(&mut *catalog.db.begin().await?, &[claim]).await?;
    if won[0] { Ok(()) } else { Err(alias_taken(alias)) }
}
