//! The two steps of a visit that need the database: a password, and a click limit.

use std::{net::IpAddr, time::Duration};

use super::{Route, store};
use crate::{
    accounts::{attempts, password},
    db::{Db, LinkId},
    error::Result,
    visitors::network,
};

/// Takes one of a limited link's uses. False if none was left.
pub async fn spend(db: &Db, link: LinkId) -> Result<bool> {
    let mut transaction = db.begin().await?;
    let Some(left) = store::update::spend(&mut transaction, link).await? else { return Ok(false) };
    if left == 0 {
        store::addresses::announce(&mut transaction, &[link]).await?;
    }
    transaction.commit().await?;
    Ok(true)
}

/// True if the link has no password, or `typed` is it. Guesses are limited for each client and link.
pub async fn check_password(db: &Db, route: &Route, typed: &str, client: IpAddr) -> Result<bool> {
    const LIMIT: attempts::Limit = attempts::Limit { most: 10, window: Duration::from_secs(300) };
    let Some(hash) = &route.password_hash else { return Ok(true) };
    let subject = format!("link {} {}", route.link, network(client));
    attempts::begin(db, &subject, LIMIT).await?;
    let is_right = password::verify(typed, Some(hash)).await?;
    if is_right {
        attempts::succeed(db, &subject).await?;
    }
    Ok(is_right)
}
