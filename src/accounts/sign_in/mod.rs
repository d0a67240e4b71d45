//! Signing in to the dashboard, and what a signed-in user can change about their account.

pub mod identities;
pub mod mailed;
pub mod policy;
pub mod profile;
pub mod second_factor;
pub mod sessions;
pub mod set_up;
pub mod sign_up;
mod store;

use std::{net::IpAddr, time::Duration};

use super::{
    Entrance,
    attempts::{self, Limit},
    password,
};
use crate::{
    db::{Db, UserId},
    error::{Error, Kind, Result},
    text,
    visitors::network,
};

const WINDOW: Duration = Duration::from_secs(15 * 60);
const PER_CLIENT_AND_ACCOUNT: Limit = Limit { most: 10, window: WINDOW };
const PER_CLIENT: Limit = Limit { most: 100, window: WINDOW };

/// An unknown address and a wrong password get the same answer, in the same time.
/// Failures count against the client, never the account, so that a stranger cannot lock its owner out.
pub async fn check(db: &Db, email: &str, typed: &str, client: IpAddr) -> Result<UserId> {
    let email = text::line("email", email, 254)?;
    let credentials = store::credentials(db.pool(), email).await?;
    let by_client = format!("sign-in {}", network(client));
    let by_pair = format!("{by_client} {}", credentials.folded_email);
    attempts::begin(db, &by_pair, PER_CLIENT_AND_ACCOUNT).await?;
    attempts::begin(db, &by_client, PER_CLIENT).await?;

    let is_right = password::verify(typed, credentials.hash.as_deref()).await?;
    let wrong = || {
        Error::new(Kind::Invalid, "wrong_password", "The email address or the password is not right.").at("password")
    };
    let user = credentials.user.filter(|_| is_right).ok_or_else(wrong)?;
    attempts::succeed(db, &by_pair).await?;
    attempts::succeed(db, &by_client).await?;
    Ok(user)
}
