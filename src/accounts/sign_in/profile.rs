//! A user's address, password and preferences.

use std::time::Duration;

use chrono::{TimeDelta, Utc};
use chrono_tz::Tz;

pub use super::sessions::Theme;
use super::{sessions::SignedIn, store};
use crate::{
    accounts::{
        Email,
        attempts::{self, Limit},
        password, users,
    },
    db::{Db, UserId},
    error::{Error, Result},
};

/// Asked before anything that would let a borrowed session take over or destroy the account.
/// Without a password, a fresh sign-in stands in.
pub async fn confirm_password(db: &Db, user: &SignedIn, field: &str, typed: &str) -> Result<()> {
    if !user.has_password {
        let is_fresh = Utc::now() - user.began_at < TimeDelta::minutes(10);
        let stale = || Error::invalid(field, "Sign out and in again, then do this within ten minutes.");
        return is_fresh.ok_or_else(stale);
    }
    let subject = format!("confirm {}", user.id);
    attempts::begin(db, &subject, Limit { most: 10, window: Duration::from_secs(15 * 60) }).await?;
    if !password::verify(typed, store::credentials(db.pool(), &user.email).await?.hash.as_deref()).await? {
        return Err(Error::invalid(field, "This is not your current password."));
    }
    attempts::succeed(db, &subject).await
}

pub async fn change_email(db: &Db, user: &SignedIn, email: &Email, current_password: &str) -> Result<()> {
    confirm_password(db, user, "email_password", current_password).await?;
    if store::set_email(db.pool(), user.actor.user, email).await? { Ok(()) } else { Err(users::email_taken()) }
}

/// Ends the user's other sessions.
pub async fn change_password(db: &Db, user: &SignedIn, current: &str, new: &str) -> Result<()> {
    confirm_password(db, user, "current_password", current).await?;
    store::set_password(db.pool(), user.actor.user, &password::hash(new).await?, Some(user.id)).await
}

/// Ends all of the user's sessions.
pub async fn reset_password(db: &Db, user: UserId, new: &str) -> Result<()> {
    store::set_password(db.pool(), user, &password::hash(new).await?, None).await
}

pub async fn set_preferences(db: &Db, user: UserId, zone: Tz, theme: Theme) -> Result<()> {
    store::set_preferences(db.pool(), user, zone.name(), theme).await
}
