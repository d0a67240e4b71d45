//! Creating links. Concurrent creates share one transaction, and so one flush to disk.

use chrono::{SubsecRound, Utc};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    Catalog, Fields, Idempotency, Link, Settings,
    code::{self, Address},
    quota::Quota,
    store::{self, addresses::Claim, insert::New},
};
use crate::{
    accounts::Actor,
    db::{Batch, Change, Db, DomainId, LinkId, Transaction, UserId, WorkspaceId},
    error::{Error, Kind, Result},
};

pub const MOST_AT_ONCE: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Created {
    pub link: Link,
    /// False if `reuse` found the link.
    pub is_new: bool,
}

/// A valid link that is yet to be stored.
pub(super) struct Draft {
    link: Link,
    creator: UserId,
    generated: bool,
    reuse: bool,
}

impl Draft {
    async fn new(catalog: &Catalog, actor: &Actor, domain: DomainId, fields: Fields) -> Result<Self> {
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
        let link = Link {
            id: LinkId(0),
            workspace: actor.workspace,
            domain,
            code: address.code,
            settings,
            created_at: now,
            deleted_at: None,
            hold: None,
            version: 1,
            uses: 0,
            clicks: 0,
            bots: 0,
            last_click_at: None,
        };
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

pub(super) fn alias_taken(alias: &str) -> Error {
    Error::new(Kind::Conflict, "alias_taken", format!("“{alias}” is taken. Choose another alias.")).at("alias")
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

async fn store_drafts(transaction: &mut Transaction, mut drafts: Vec<Result<Draft>>) -> Result<Vec<Result<Created>>> {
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
