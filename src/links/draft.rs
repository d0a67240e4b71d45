//! New links on their way into the database. Concurrent creates share one transaction, and so one flush to disk.

use chrono::{SubsecRound, Utc};
use foldhash::HashMap;

use super::{
    Catalog, Created, Fields, Link, Settings,
    code::{self, Address, alias_taken},
    quota::Quota,
    store::{self, addresses::Claim, insert::New},
};
use crate::{
    accounts::Actor,
    db::{Batch, Change, Db, DomainId, LinkId, Transaction, UserId, WorkspaceId},
    error::{Error, Result},
};

/// A valid link that is yet to be stored.
pub(super) struct Draft {
    link: Link,
    creator: UserId,
    generated: bool,
    reuse: bool,
}

impl Draft {
    pub async fn new(catalog: &Catalog, actor: &Actor, domain: DomainId, fields: Fields) -> Result<Self> {
        let (reuse, is_long) = (fields.reuse == Some(true), fields.long_code == Some(true));
        let address = match &fields.alias {
            Some(_) if is_long => return Err(Error::invalid("long_code", "Choose an alias or a long code, not both.")),
            Some(alias) => Address::alias(domain, alias)?,
            None => Address::generate(domain, if is_long { code::LONG } else { code::SHORT }),
        };
        if fields.version.is_some() {
            return Err(Error::invalid("version", "A version applies only when editing a link."));
        }
        let (now, has_own_expiry) = (Utc::now().trunc_subsecs(6), fields.expires_at.is_some());
        let mut settings =
            fields.hashed().await?.applied_to(Settings::default())?.checked(&catalog.destinations, None)?;
        // Whoever asks for a particular code or a restriction must not get a link without it.
        let reuse = reuse && address.generated && !is_long && settings.is_unrestricted();
        if let Some(lifetime) = catalog.default_lifetime.filter(|_| !has_own_expiry) {
            settings.expires_at = Some(settings.starts_at.unwrap_or(now).max(now) + lifetime);
        }
        let link = Link::new(actor.workspace, domain, address.code, settings, now);
        Ok(Self { link, creator: actor.user, generated: address.generated, reuse })
    }

    fn row(&self) -> New<'_> {
        New { link: &self.link, creator: self.creator, is_direct: self.generated, source_row: None }
    }

    fn claim(&self) -> Claim {
        let address = Address { domain: self.link.domain, code: self.link.code.clone(), generated: self.generated };
        Claim { address, link: self.link.id, workspace: self.link.workspace }
    }
}

pub(super) struct GroupCommit(pub Db);

impl Batch for GroupCommit {
    type Input = Draft;
    type Output = Result<Created>;
    const MOST: usize = 500;

    async fn run(&mut self, drafts: Vec<Draft>) -> Result<Vec<Result<Created>>> {
        let work = async {
            let mut transaction = self.0.begin().await?;
            let results = store_drafts(&mut transaction, drafts.into_iter().map(Ok).collect()).await?;
            transaction.commit().await?;
            Ok(results)
        };
        self.0.unless_down(work).await?
    }
}

pub(super) async fn store_drafts(
    transaction: &mut Transaction,
    mut drafts: Vec<Result<Draft>>,
) -> Result<Vec<Result<Created>>> {
    let ids = store::insert::next_ids(transaction, drafts.iter().flatten().count()).await?;
    drafts.iter_mut().flatten().zip(ids).for_each(|(draft, id)| draft.link.id = id);
    let workspaces: Vec<WorkspaceId> = drafts.iter().flatten().map(|draft| draft.link.workspace).collect();
    let mut room = Quota::lock(transaction, &workspaces).await?.room(transaction).await?;
    let stand_ins = reuse(transaction, &drafts).await?;
    let is_new = |draft: &Draft| !stand_ins.contains_key(&draft.link.id);
    for slot in drafts.iter_mut().filter(|draft| draft.as_ref().is_ok_and(is_new)) {
        if let Ok(Err(full)) = slot.as_ref().map(|draft| room.take(draft.link.workspace)) {
            *slot = Err(full);
        }
    }

    let mut unplaced: Vec<_> = drafts.iter_mut().filter(|draft| draft.as_ref().is_ok_and(is_new)).collect();
    while !unplaced.is_empty() {
        let claims: Vec<Claim> = unplaced.iter().flat_map(|draft| draft.as_ref().map(Draft::claim)).collect();
        let mut won = store::addresses::claim(transaction, &claims).await?.into_iter();
        unplaced.retain_mut(|slot| match (won.next(), &mut **slot) {
            (Some(false), Ok(draft)) if draft.generated => {
                draft.link.code = Address::generate(draft.link.domain, draft.link.code.len()).code;
                true
            }
            (Some(false), Ok(draft)) => {
                **slot = Err(alias_taken(&draft.link.code));
                false
            }
            _ => false,
        });
    }

    let new: Vec<&Draft> = drafts.iter().flatten().filter(|draft| is_new(draft)).collect();
    if !new.is_empty() {
        store::insert::links(transaction, &new.iter().map(|draft| draft.row()).collect::<Vec<_>>()).await?;
        store::tags::count(transaction, new.iter().map(|draft| (&draft.link, 1))).await?;
        transaction.announce(Change::Addresses(new.iter().map(|draft| draft.claim().address.key()).collect())).await?;
    }
    let reused = store::read::by_ids(&mut **transaction, &stand_ins.values().copied().collect::<Vec<_>>()).await?;
    let created = |draft: Draft| match stand_ins.get(&draft.link.id) {
        None => Ok(Created { link: draft.link, is_new: true }),
        Some(id) => {
            let link = reused.iter().find(|link| link.id == *id).ok_or_else(|| Error::not_found("link"))?;
            Ok(Created { link: link.clone(), is_new: false })
        }
    };
    Ok(drafts.into_iter().map(|draft| draft.and_then(&created)).collect())
}

/// For each draft that need not be stored, the link that stands in: an existing one, or an earlier draft.
async fn reuse(transaction: &mut Transaction, drafts: &[Result<Draft>]) -> Result<HashMap<LinkId, LinkId>> {
    let wanted: Vec<&Link> = drafts.iter().flatten().filter(|draft| draft.reuse).map(|draft| &draft.link).collect();
    if wanted.is_empty() {
        return Ok(HashMap::default());
    }
    let mut known: HashMap<(WorkspaceId, DomainId, String), LinkId> =
        store::read::reusable(transaction, &wanted).await?;
    let stand_in = |link: &Link| {
        let first = *known.entry((link.workspace, link.domain, link.settings.url.clone())).or_insert(link.id);
        (first != link.id).then_some((link.id, first))
    };
    Ok(wanted.into_iter().filter_map(stand_in).collect())
}
