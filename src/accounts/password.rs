//! Argon2id, run off the async threads and a few at a time, since each hash takes 19 MB.

use std::sync::LazyLock;

use argon2::{
    Argon2, Params,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use tokio::sync::Semaphore;
use unicode_normalization::UnicodeNormalization;

use crate::{
    error::{Error, Result},
    text,
};

const MIN_CHARS: usize = 8;
const MAX_CHARS: usize = 256;

static TURNS: Semaphore = Semaphore::const_new(2);
static NOBODYS_HASH: LazyLock<Result<String>> = LazyLock::new(|| hash_now(&text::random(32)));

/// Checks the length of a new password, and hashes it.
pub async fn hash(password: &str) -> Result<String> {
    hash_at_least(password, MIN_CHARS).await
}

pub async fn hash_at_least(password: &str, min_chars: usize) -> Result<String> {
    if !(min_chars..=MAX_CHARS).contains(&password.chars().count()) {
        return Err(Error::invalid("password", format!("A password needs {min_chars} to {MAX_CHARS} characters.")));
    }
    let password = normalised(password);
    in_turn(move || hash_now(&password)).await
}

/// Without a hash this is false, but takes just as long, so that timing reveals no account.
pub async fn verify(password: &str, hash: Option<&str>) -> Result<bool> {
    let (password, hash) = (normalised(password), hash.map(str::to_owned));
    in_turn(move || {
        let hash = hash.map_or_else(|| NOBODYS_HASH.clone(), Ok)?;
        let hash = PasswordHash::new(&hash).map_err(Error::internal)?;
        Ok(Argon2::default().verify_password(password.as_bytes(), &hash).is_ok())
    })
    .await
}

/// A hash from a file must cost what ours cost, or checking a guess could take all memory.
pub fn check_hash(hash: &str) -> Result<()> {
    let costs = |params: &Params| (params.m_cost(), params.t_cost(), params.p_cost());
    let parsed = PasswordHash::new(hash).ok().filter(|hash| hash.algorithm == argon2::ARGON2ID_IDENT);
    match parsed.and_then(|hash| Params::try_from(&hash).ok()) {
        Some(params) if costs(&params) == costs(&Params::DEFAULT) => Ok(()),
        _ => Err(Error::invalid("password_hash", "This is not a password hash from a Waypost export.")),
    }
}

/// Keyboards differ in whether `é` is one code point or two.
fn normalised(password: &str) -> String {
    password.chars().take(MAX_CHARS * 4).nfc().collect()
}

fn hash_now(password: &str) -> Result<String> {
    Ok(Argon2::default().hash_password(password.as_bytes()).map_err(Error::internal)?.to_string())
}

async fn in_turn<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let turn = TURNS.acquire().await.map_err(Error::internal)?;
    // The turn moves into the thread, which goes on even if the client hangs up.
    let work = move || (work(), drop(turn)).0;
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}
