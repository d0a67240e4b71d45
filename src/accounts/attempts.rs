//! Limits guesses at a password. The count is in the database, so it holds across nodes.

use std::time::Duration;

use sha2::{Digest, Sha256};

use super::store;
use crate::{
    db::Db,
    error::{Error, Result},
};

/// At most `most` failed attempts by one subject in each `window`.
#[derive(Clone, Copy)]
pub struct Limit {
    pub most: i32,
    pub window: Duration,
}

/// Counts an attempt before it is checked, so that parallel guesses cannot slip past the limit.
/// Only a hash of the subject is stored.
pub async fn begin(db: &Db, subject: &str, limit: Limit) -> Result<()> {
    let (count, seconds_left) = store::count_attempt(db.pool(), &Sha256::digest(subject), limit.window).await?;
    if count > limit.most {
        return Err(Error::throttled(Duration::from_secs_f64(seconds_left.max(0.0))));
    }
    Ok(())
}

/// Takes back an attempt that turned out to be right.
pub async fn succeed(db: &Db, subject: &str) -> Result<()> {
    store::uncount_attempt(db.pool(), &Sha256::digest(subject)).await
}

pub async fn prune(db: &Db) -> Result<()> {
    store::prune_attempts(db.pool()).await
}
