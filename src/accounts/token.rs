//! The secret in a one-time link. Only its hash is stored.

use sha2::{Digest, Sha256};

use crate::text;

/// A new token and its hash.
pub fn issue() -> (String, Vec<u8>) {
    let token = text::random(32);
    let hash = hash(&token);
    (token, hash)
}

pub fn hash(token: &str) -> Vec<u8> {
    Sha256::digest(token).to_vec()
}
