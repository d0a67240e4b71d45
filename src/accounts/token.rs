//! Secrets such as that of a one-time link. Only a hash is stored, and they are too random to need a slow one.

use sha2::{Digest, Sha256};

use crate::text;

/// A new token and its hash.
pub fn issue() -> (String, [u8; 32]) {
    let token = text::random(32);
    let hash = hash(&token);
    (token, hash)
}

pub fn hash(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}
