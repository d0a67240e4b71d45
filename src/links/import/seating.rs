//! Decides which addresses a batch of imported links gets. Unlike new aliases, they may share a key.

use foldhash::{HashMap, HashSet};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{Arrival, Checked, Fate};
use crate::{
    db::{LinkId, WorkspaceId},
    error::{Error, Kind, Result},
    links::{
        Link,
        code::{self, Address, Key},
        quota::{Quota, Room},
        store::{
            self,
            addresses::Claim,
            seats::{Seat, Sitter},
        },
    },
};

pub struct Seating {
    workspace: WorkspaceId,
    sitters: HashMap<Key, Vec<Sitter>>,
    below_closed_links: HashSet<LinkId>,
    /// The rows without a code that have become links, and whether those were deleted.
    source_rows: HashMap<Uuid, bool>,
    room: Room,
    pub seats: Vec<Seat>,
    /// The seats that the workspace's deleted links give up.
    pub vacated: Vec<Seat>,
}

enum Standing {
    Free,
    /// It leads to this destination already.
    Held {
        link: LinkId,
        deleted: bool,
    },
    Taken(Error),
}

impl Seating {
    pub async fn read(connection: &mut PgConnection, workspace: WorkspaceId, batch: &[Checked]) -> Result<Self> {
        let claims: Vec<Claim> = batch.iter().flat_map(Checked::claims).collect();
        let keys: Vec<Key> = claims.iter().map(|claim| claim.address.key()).collect();
        let rows: Vec<Uuid> = batch.iter().filter_map(|checked| checked.source_row).collect();
        Ok(Self {
            workspace,
            room: Quota::lock(connection, &[workspace]).await?.room(connection).await?,
            sitters: store::seats::sitters(connection, &keys).await?,
            below_closed_links: store::addresses::below_closed_links(connection, &claims).await?,
            source_rows: store::import::source_rows(connection, &rows).await?,
            seats: Vec::with_capacity(batch.len()),
            vacated: Vec::new(),
        })
    }

    /// Gives the link what it can have, and sets the address that it shows.
    pub fn place(&mut self, Checked { link, addresses, source_row }: &mut Checked) -> Arrival {
        if let Some(row) = *source_row {
            return self.place_without_code(link, row);
        }
        let (mut free, mut holder, mut refusal) = (Vec::new(), None, None);
        for address in addresses.iter() {
            match self.standing(address, link) {
                Standing::Free => free.push(address),
                Standing::Held { link, deleted } => holder = holder.or(Some((link, deleted))),
                Standing::Taken(reason) => refusal = refusal.or(Some(reason)),
            }
        }
        let (fate, owner) = match (holder, free.first()) {
            (Some((_, true)), _) => return Arrival { fate: Fate::Deleted, refusal },
            (None, None) => return Arrival { fate: Fate::Refused, refusal },
            (Some((holder, false)), _) => (Fate::Present, holder),
            (None, Some(shown)) => {
                if let Err(full) = self.room.take(self.workspace) {
                    return Arrival::refused(full);
                }
                (link.domain, link.code) = (shown.domain, shown.code.clone());
                (Fate::Added, link.id)
            }
        };
        free.into_iter().for_each(|address| self.seat(address, owner, &link.settings.url));
        Arrival { fate, refusal }
    }

    fn place_without_code(&mut self, link: &mut Link, row: Uuid) -> Arrival {
        if let Some(&deleted) = self.source_rows.get(&row) {
            return Arrival { fate: if deleted { Fate::Deleted } else { Fate::Present }, refusal: None };
        }
        if let Err(full) = self.room.take(self.workspace) {
            return Arrival::refused(full);
        }
        self.source_rows.insert(row, false);
        // Should it collide, the batch is tried again with new codes.
        let address = Address::generate(link.domain, code::SHORT);
        self.seat(&address, link.id, &link.settings.url);
        link.code = address.code;
        Arrival { fate: Fate::Added, refusal: None }
    }

    fn standing(&self, address: &Address, link: &Link) -> Standing {
        let (key, code) = (address.key(), &address.code);
        let on_key = self.sitters.get(&key).map_or(&[][..], Vec::as_slice);
        let own =
            on_key.iter().find(|Sitter { seat, .. }| seat.workspace == self.workspace && code::same(&seat.code, code));
        match own {
            Some(own) if own.url.as_ref() == Some(&link.settings.url) => {
                return Standing::Held { link: own.seat.link, deleted: own.yields };
            }
            Some(own) if !own.yields => return Standing::Taken(leads_elsewhere(code)),
            _ => {}
        }
        // Only a generated code leaves its other letter cases free.
        let loses_visits = |seat: &Seat| !seat.generated || seat.code == *code || code::fold(code) != key.1;
        if on_key.iter().any(|other| other.shuts_out(self.workspace) && loses_visits(&other.seat))
            || (code.contains('/') && self.below_closed_links.contains(&link.id))
        {
            return Standing::Taken(taken(format!(
                "“{code}” is taken by another workspace, or by a link that is on hold."
            )));
        }
        Standing::Free
    }

    fn seat(&mut self, address: &Address, link: LinkId, url: &str) {
        let mut seat = Seat::first(address, link, self.workspace);
        let on_key = self.sitters.entry(seat.key.clone()).or_default();
        if let Some(index) = on_key.iter().position(|old| old.yields && code::same(&old.seat.code, &seat.code)) {
            self.vacated.push(on_key.swap_remove(index).seat);
        }
        if on_key.iter().any(|other| other.seat.name.is_empty()) {
            seat.name = seat.code.clone();
        }
        on_key.push(Sitter { seat: seat.clone(), url: Some(url.to_owned()), yields: false, is_barred: false });
        self.seats.push(seat);
    }
}

pub fn leads_elsewhere(code: &str) -> Error {
    taken(format!("“{code}” already leads to another destination, and was left as it is."))
}

fn taken(message: String) -> Error {
    Error::new(Kind::Conflict, "alias_taken", message)
}
