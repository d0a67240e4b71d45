//! Taking in links that lived elsewhere, with their codes, dates and totals. Nothing that exists is overwritten.

mod seating;

use std::hash::BuildHasher;

use chrono::{DateTime, NaiveDateTime, SubsecRound, Utc};
use foldhash::{HashMap, quality::FixedState};
use siphasher::sip128::SipHasher13;
use uuid::Uuid;

use self::seating::Seating;
use super::{
    Catalog, Link, Settings,
    code::{self, Address},
    store::{self, addresses::Claim, insert::New},
};
use crate::{
    accounts::{Actor, password},
    db::{Change, DomainId, LinkId},
    error::{Error, Kind, Result},
    text,
};

const MOST_CODE_CHARS: usize = 255;
pub const MOST_ADDRESSES: usize = 1000;
const ATTEMPTS: usize = 5;

/// A link as another shortener knew it.
pub struct Incoming {
    /// The first is the one that is shown. With none, the link gets a generated code on `domain`.
    pub addresses: Vec<Address>,
    pub domain: DomainId,
    pub settings: Settings,
    pub created_at: Option<DateTime<Utc>>,
    pub last_click_at: Option<DateTime<Utc>>,
    pub clicks: i64,
    pub bots: i64,
    pub uses: Option<i64>,
    /// The same whichever zone is assumed, so that a second import recognises a row that has no code.
    pub times_as_written: Vec<Option<NaiveDateTime>>,
}

/// An incoming link that has passed the checks of any other.
pub struct Checked {
    link: Link,
    addresses: Vec<Address>,
    /// Without an address, a hash of all that its row says. It finds the link again, however that was edited.
    source_row: Option<Uuid>,
}

impl Incoming {
    pub fn checked(self, catalog: &Catalog, actor: &Actor) -> Result<Checked> {
        let settings = self.settings.checked(&catalog.destinations, None)?;
        settings.password_hash.as_deref().map(password::check_hash).transpose()?;
        if self.addresses.len() > MOST_ADDRESSES {
            return Err(Error::invalid("code", format!("A link can bring at most {MOST_ADDRESSES} codes.")));
        }
        let mut addresses: Vec<Address> = Vec::with_capacity(self.addresses.len());
        for address in self.addresses {
            check_code(&address.code, actor)?;
            if !addresses.iter().any(|other| other.domain == address.domain && code::same(&other.code, &address.code)) {
                addresses.push(address);
            }
        }
        let source_row = addresses.is_empty().then(|| {
            // Stored, so it must never change.
            let Settings { url, title, tags, enabled, max_clicks, .. } = &settings;
            let details = (title, tags, enabled, max_clicks, &self.times_as_written, self.clicks);
            let row = (actor.workspace, self.domain.0, url, details);
            let row = postcard::to_stdvec(&row).expect("writing to memory cannot fail");
            Uuid::from_u128(SipHasher13::new().hash(&row).as_u128())
        });
        let link = Link {
            id: LinkId(0),
            workspace: actor.workspace,
            domain: self.domain,
            code: String::new(),
            created_at: self.created_at.unwrap_or_else(Utc::now).trunc_subsecs(6),
            deleted_at: None,
            hold: None,
            version: 1,
            uses: self.uses.or(settings.max_clicks.map(|_| self.clicks)).unwrap_or_default(),
            clicks: self.clicks,
            bots: self.bots,
            last_click_at: self.last_click_at,
            settings,
        };
        Ok(Checked { link, addresses, source_row })
    }
}

/// Any code will do that a visit can reach.
fn check_code(code: &str, actor: &Actor) -> Result<()> {
    text::line("code", code, MOST_CODE_CHARS)?;
    let key = code::key(code);
    let reason = if code.len().max(key.len()) > code::MOST_BYTES {
        format!("A code can have at most {} bytes.", code::MOST_BYTES)
    } else if code.is_empty() || code.split('/').any(|part| matches!(part, "." | "..")) {
        format!("No browser can ask for the code “{code}”.")
    } else if code::is_application_path(&format!("/{code}")) {
        format!("“{code}” is a path of Waypost itself.")
    } else if code::is_reserved(&key) && !actor.is_admin {
        format!("“{code}” is reserved. An admin can import it.")
    } else {
        return Ok(());
    };
    Err(Error::invalid("code", reason))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Added,
    /// The workspace has this link already.
    Present,
    /// It had this link, and deleted it.
    Deleted,
    Refused,
}

pub struct Arrival {
    pub fate: Fate,
    /// Why a code was not given. A link with several may have been added all the same.
    pub refusal: Option<Error>,
}

impl Arrival {
    fn refused(reason: Error) -> Self {
        Self { fate: Fate::Refused, refusal: Some(reason) }
    }
}

/// One import, which stores its links a batch at a time.
pub struct Importer<'a> {
    catalog: &'a Catalog,
    actor: &'a Actor,
    /// In a dry run, the destination that each address would have by now, both hashed.
    rehearsed: Option<HashMap<u64, u64>>,
    added: usize,
}

impl<'a> Importer<'a> {
    pub fn new(catalog: &'a Catalog, actor: &'a Actor, dry_run: bool) -> Result<Self> {
        actor.must_edit()?;
        Ok(Self { catalog, actor, rehearsed: dry_run.then(HashMap::default), added: 0 })
    }

    /// Returns what became of each link, in order. The batch is stored whole or not at all.
    pub async fn add(&mut self, batch: &mut [Checked]) -> Result<Vec<Arrival>> {
        for _ in 0..ATTEMPTS {
            if let Some(arrivals) = self.attempt(batch).await? {
                return Ok(arrivals);
            }
        }
        Err(Error::new(Kind::Conflict, "import_contended", "Others keep taking these codes. Run the import again."))
    }

    /// None if someone took one of the codes meanwhile.
    async fn attempt(&mut self, batch: &mut [Checked]) -> Result<Option<Vec<Arrival>>> {
        let mut transaction = self.catalog.db.begin().await?;
        store::import::begin(&mut transaction, self.actor.workspace).await?;
        let ids = match self.rehearsed {
            None => store::insert::next_ids(&mut transaction, batch.len()).await?,
            Some(_) => (1..=batch.len() as i64).map(|number| LinkId(-number)).collect(),
        };
        batch.iter_mut().zip(ids).for_each(|(checked, id)| checked.link.id = id);

        let mut seating = Seating::read(&mut transaction, self.actor.workspace, batch).await?;
        let mut arrivals: Vec<Arrival> = batch.iter_mut().map(|checked| seating.place(checked)).collect();
        if let Some(rehearsed) = &mut self.rehearsed {
            batch.iter().zip(&mut arrivals).for_each(|(checked, arrival)| rehearse(rehearsed, checked, arrival));
            return Ok(Some(arrivals));
        }
        if seating.seats.is_empty() {
            return Ok(Some(arrivals));
        }
        if !store::import::seat(&mut transaction, &seating.vacated, &seating.seats).await? {
            return Ok(None);
        }
        let added = batch.iter().zip(&arrivals).filter(|(_, arrival)| arrival.fate == Fate::Added);
        let added: Vec<_> = added
            .map(|(Checked { link, source_row, .. }, _)| New {
                link,
                creator: self.actor.user,
                is_direct: false,
                source_row: *source_row,
            })
            .collect();
        store::insert::links(&mut transaction, &added).await?;
        store::tags::count(&mut transaction, added.iter().map(|new| (new.link, 1))).await?;
        transaction.announce(Change::Addresses(seating.seats.into_iter().map(|seat| seat.key).collect())).await?;
        transaction.commit().await?;
        self.added += added.len();
        Ok(Some(arrivals))
    }

    /// Lets the database plan lists and searches for the new size at once.
    pub async fn finish(self) -> Result<()> {
        if self.added >= 10_000 { store::import::analyse(self.catalog.db.pool()).await } else { Ok(()) }
    }
}

/// Corrects `arrival` for what earlier batches of a dry run would have stored.
fn rehearse(rehearsed: &mut HashMap<u64, u64>, Checked { link, source_row, .. }: &Checked, arrival: &mut Arrival) {
    if arrival.fate != Fate::Added {
        return;
    }
    let hasher = FixedState::default();
    let url = hasher.hash_one(&link.settings.url);
    let identity = match source_row {
        Some(row) => hasher.hash_one(row),
        None => hasher.hash_one((link.domain, &link.code)),
    };
    match rehearsed.get(&identity) {
        None => _ = rehearsed.insert(identity, url),
        Some(earlier) if *earlier == url => arrival.fate = Fate::Present,
        Some(_) => *arrival = Arrival::refused(seating::leads_elsewhere(&link.code)),
    }
}

/// The workspace's link at exactly each of these addresses.
pub async fn links_at(catalog: &Catalog, actor: &Actor, addresses: &[&Address]) -> Result<Vec<Option<LinkId>>> {
    let keys: Vec<code::Key> = addresses.iter().map(|address| address.key()).collect();
    let sitters = store::import::sitters(&mut *catalog.db.pool().acquire().await?, &keys).await?;
    let link_at = |(address, key): (&&Address, &code::Key)| {
        let sitter = sitters.get(key)?.iter().find(|sitter| code::same(&sitter.code, &address.code))?;
        (sitter.workspace == actor.workspace && sitter.url.is_some()).then_some(sitter.link)
    };
    Ok(addresses.iter().zip(&keys).map(link_at).collect())
}

impl Checked {
    fn claims(&self) -> impl Iterator<Item = Claim> {
        let (link, workspace) = (self.link.id, self.link.workspace);
        self.addresses.iter().map(move |address| Claim { address: address.clone(), link, workspace })
    }
}
