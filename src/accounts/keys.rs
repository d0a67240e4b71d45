//! API keys. Only a hash is stored, so a key is shown once.

use std::{
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use chrono::{DateTime, Utc};
use moka::{policy::EvictionPolicy, sync::Cache};

use super::{Actor, store, token::hash};
use crate::{
    db::{Change, Db, KeyId},
    error::{Error, Kind, Result},
    text,
};

const MARK: &str = "wp_";
const MOST_PER_USER: usize = 200;

pub struct NewKey {
    pub name: String,
    pub read_only: bool,
    pub expires_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Debug)]
pub struct Key {
    pub id: KeyId,
    pub name: String,
    /// The first few characters, by which its owner can recognise it.
    pub prefix: String,
    pub read_only: bool,
    pub expires_at: Option<DateTime<Utc>>,
    /// Right to within a minute.
    pub last_used_at: Option<DateTime<Utc>>,
    pub created_at: DateTime<Utc>,
    /// Whose it is, if not the actor's own.
    pub colleague: Option<String>,
}

/// Returns the key's record and its secret.
pub async fn create(db: &Db, actor: &Actor, mut new: NewKey) -> Result<(Key, String)> {
    new.name = text::line("name", &new.name, 100)?.to_owned();
    if new.name.is_empty() {
        return Err(Error::invalid("name", "Give the key a name, such as the program that will use it."));
    }
    if new.expires_at.is_some_and(|expiry| expiry <= Utc::now()) {
        return Err(Error::invalid("expires_at", "The expiry is in the past."));
    }
    if list(db, actor).await?.iter().filter(|key| key.colleague.is_none()).count() >= MOST_PER_USER {
        return Err(Error::invalid("name", format!("You have {MOST_PER_USER} keys already. Revoke one first.")));
    }
    let secret = format!("{MARK}{}", text::random(40));
    let key = store::insert_key(db.pool(), actor, &new, &hash(&secret), &secret[..MARK.len() + 6]).await?;
    Ok((key, secret))
}

/// The actor's keys for their workspace, newest first. An owner sees, and can revoke, everyone's.
pub async fn list(db: &Db, actor: &Actor) -> Result<Vec<Key>> {
    store::keys(db.pool(), actor).await
}

pub async fn revoke(db: &Db, actor: &Actor, key: KeyId) -> Result<()> {
    let mut transaction = db.begin().await?;
    if !store::delete_key(&mut transaction, actor, key).await? {
        return Err(Error::not_found("key"));
    }
    transaction.announce(Change::Access).await?;
    transaction.commit().await
}

/// What a valid key stands for.
#[derive(Clone, Copy)]
pub struct Grant {
    pub key: KeyId,
    pub actor: Actor,
    pub(super) expires_at: Option<DateTime<Utc>>,
}

/// Checks keys, and remembers each for a minute or until access changes.
pub struct Keyring {
    db: Db,
    known: Cache<[u8; 32], (u64, Grant)>,
    /// Counts changes of access, so that a lookup that raced with a revocation is not trusted later.
    generation: AtomicU64,
}

impl Keyring {
    pub fn new(db: Db) -> Self {
        let known = Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(10_000);
        Self { db, known: known.time_to_live(Duration::from_secs(60)).build(), generation: AtomicU64::new(0) }
    }

    pub async fn authenticate(&self, secret: &str) -> Result<Grant> {
        let refused = |message: &str| Error::new(Kind::Unauthenticated, "invalid_key", message);
        let (hash, generation) = (hash(secret), self.generation.load(Ordering::Acquire));
        let grant = match self.known.get(&hash) {
            Some((learned_in, grant)) if learned_in == generation => grant,
            _ => {
                let grant = store::use_key(self.db.pool(), &hash).await?;
                let grant = grant.ok_or_else(|| refused("This API key is unknown or was revoked."))?;
                self.known.insert(hash, (generation, grant));
                grant
            }
        };
        if grant.expires_at.is_some_and(|expiry| expiry <= Utc::now()) {
            return Err(refused("This API key has expired."));
        }
        Ok(grant)
    }

    pub fn forget_all(&self) {
        self.generation.fetch_add(1, Ordering::Release);
    }
}
