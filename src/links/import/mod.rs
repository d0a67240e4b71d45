//! Taking in links that lived elsewhere, with their codes, dates and totals. Nothing that exists is overwritten.

mod incoming;
mod seating;

use std::hash::BuildHasher;

use foldhash::{HashMap, quality::FixedState};

pub use self::incoming::{Checked, Incoming, MOST_ADDRESSES};
use self::seating::Seating;
use super::{
    Catalog,
    code::{self, Address},
    store::{self, insert::New},
};
use crate::{
    accounts::Actor,
    db::{Change, LinkId},
    error::{Error, Kind, Result},
};

const ATTEMPTS: usize = 5;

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
    let sitters = store::seats::sitters(&mut *catalog.db.pool().acquire().await?, &keys).await?;
    let link_at = |(address, key): (&&Address, &code::Key)| {
        let sitter = sitters.get(key)?.iter().find(|sitter| code::same(&sitter.seat.code, &address.code))?;
        (sitter.seat.workspace == actor.workspace && sitter.url.is_some()).then_some(sitter.seat.link)
    };
    Ok(addresses.iter().zip(&keys).map(link_at).collect())
}
