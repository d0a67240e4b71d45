//! Links that prove an address: for verifying it, resetting a password and signing up.

use std::{net::IpAddr, time::Duration};

use sqlx::{PgConnection, PgExecutor};

use super::{Entrance, sessions::SignedIn, store};
use crate::{
    accounts::{
        Email,
        attempts::{self, Limit},
        password, token, users,
    },
    db::{Db, UserId},
    error::{Error, Kind, Result},
    visitors::network,
};

const HOUR: Duration = Duration::from_secs(3600);
const PER_ADDRESS: Limit = Limit { most: 5, window: HOUR };
const PER_CLIENT: Limit = Limit { most: 30, window: HOUR };

#[derive(Clone, Copy, Debug, sqlx::Type)]
#[sqlx(type_name = "mail_purpose", rename_all = "snake_case")]
pub enum Purpose {
    SignUp,
    Verify,
    Reset,
}

impl Purpose {
    pub(super) fn subject(self) -> &'static str {
        match self {
            Self::SignUp => "Finish signing up for Waypost",
            Self::Verify => "Confirm your address for Waypost",
            Self::Reset => "Choose a new password for Waypost",
        }
    }
}

pub async fn request_verification(entrance: &Entrance, user: &SignedIn, client: IpAddr) -> Result<()> {
    let (db, mailer, email) = (&entrance.db, entrance.must_mail()?, user.email.parse()?);
    count(db, &email, client).await?;
    let body = issue(entrance, db.pool(), Purpose::Verify, &email, Some(user.actor.user)).await?;
    mailer.send(&email, Purpose::Verify.subject(), body).await
}

/// Only the account's own user can confirm, or a stranger's click would vouch for someone who typed their address.
pub async fn verify(db: &Db, user: UserId, token: &str) -> Result<()> {
    let mut transaction = db.begin().await?;
    if redeem(&mut transaction, Purpose::Verify, token).await?.1 != Some(user) {
        return Err(Error::forbidden("This link is for another account. Sign in to that one first."));
    }
    users::mark_verified(&mut transaction, user).await?;
    transaction.commit().await
}

/// Mails a link to a verified address only. The answer is the same for any other.
pub async fn request_reset(entrance: &Entrance, email: &Email, client: IpAddr) -> Result<()> {
    entrance.must_take_passwords()?;
    let (db, mailer) = (&entrance.db, entrance.must_mail()?);
    count(db, email, client).await?;
    // The stored spelling, since one that merely folds to it may be another person's mailbox.
    let Some((user, email)) = store::entrance::resettable(db.pool(), email).await? else { return Ok(()) };
    let email = email.parse()?;
    let body = issue(entrance, db.pool(), Purpose::Reset, &email, Some(user)).await?;
    mailer.send_later(email, Purpose::Reset.subject(), body);
    Ok(())
}

/// Ends every session and signs nobody in, so a second factor is still asked for.
pub async fn reset(entrance: &Entrance, token: &str, typed: &str) -> Result<()> {
    entrance.must_take_passwords()?;
    address(&entrance.db, Purpose::Reset, token).await?;
    let hash = password::hash(typed).await?;
    let mut transaction = entrance.db.begin().await?;
    let user = redeem(&mut transaction, Purpose::Reset, token).await?.1.ok_or_else(spent)?;
    store::set_password(&mut *transaction, user, &hash, None).await?;
    transaction.commit().await
}

/// Whom a link was sent to. Looking does not use it up, since mail scanners open links.
pub async fn address(db: &Db, purpose: Purpose, token: &str) -> Result<Email> {
    store::entrance::mailed_to(db.pool(), purpose, &token::hash(token)).await?.ok_or_else(spent)?.parse()
}

pub(super) async fn count(db: &Db, email: &Email, client: IpAddr) -> Result<()> {
    attempts::begin(db, &format!("mail from {}", network(client)), PER_CLIENT).await?;
    attempts::begin(db, &format!("mail to {}", email.as_str().to_lowercase()), PER_ADDRESS).await
}

/// Stores a new link, and returns the text of its mail.
pub(super) async fn issue(
    entrance: &Entrance,
    executor: impl PgExecutor<'_>,
    purpose: Purpose,
    email: &Email,
    user: Option<UserId>,
) -> Result<String> {
    let (page, hours, lifetime) = match purpose {
        Purpose::SignUp => ("sign-up/finish", 24, "a day"),
        Purpose::Verify => ("verify", 24, "a day"),
        Purpose::Reset => ("reset/finish", 1, "an hour"),
    };
    let (token, hash) = token::issue();
    store::entrance::insert_mail_token(executor, &hash, purpose, email, user, hours).await?;
    let (subject, url) = (purpose.subject(), entrance.url(page, &token));
    Ok(format!(
        "{subject}:\n\n{url}\n\nThe link works once, within {lifetime}. If you did not ask for it, do nothing.\n"
    ))
}

pub(super) async fn redeem(
    connection: &mut PgConnection,
    purpose: Purpose,
    token: &str,
) -> Result<(Email, Option<UserId>)> {
    let taken = store::entrance::take_mail_token(connection, purpose, &token::hash(token)).await?;
    let (email, user) = taken.ok_or_else(spent)?;
    Ok((email.parse()?, user))
}

fn spent() -> Error {
    Error::new(Kind::NotFound, "link_spent", "This link was used or has expired. Ask for a new one.")
}
