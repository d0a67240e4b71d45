//! Lets a request be repeated safely: a repeat gets the first answer.

use sha2::{Digest, Sha256};
use sqlx::PgConnection;

use super::{Created, store};
use crate::{
    accounts::Actor,
    error::{Error, Kind, Result},
};

pub struct Idempotency {
    key_hash: [u8; 32],
    request_hash: [u8; 32],
}

impl Idempotency {
    /// `request` is everything that a repeat must have in common with the first request.
    pub fn new(key: &[u8], request: &[&[u8]]) -> Result<Self> {
        if !(1..=255).contains(&key.len()) {
            return Err(Error::invalid("Idempotency-Key", "An idempotency key has 1 to 255 characters."));
        }
        // Salted with the key, which is not stored, since the request may hold a password.
        let salted =
            request.iter().fold(Sha256::new_with_prefix(key), |hash, part| hash.chain_update([0]).chain_update(part));
        Ok(Self { key_hash: Sha256::digest(key).into(), request_hash: salted.finalize().into() })
    }

    /// Returns the first answer if there was one, waiting for it if that request is still running.
    pub(super) async fn begin(
        &self,
        connection: &mut PgConnection,
        actor: &Actor,
    ) -> Result<Option<Vec<Result<Created>>>> {
        let (request_hash, answer) =
            store::idempotency::take(connection, actor.workspace, &self.key_hash, &self.request_hash).await?;
        if request_hash != self.request_hash {
            let message = "This idempotency key was already used for a different request.";
            return Err(Error::new(Kind::Invalid, "idempotency_key_reused", message).at("Idempotency-Key"));
        }
        Ok(answer)
    }

    pub(super) async fn finish(
        &self,
        connection: &mut PgConnection,
        actor: &Actor,
        answer: &[Result<Created>],
    ) -> Result<()> {
        store::idempotency::answer(connection, actor.workspace, &self.key_hash, answer).await
    }
}
