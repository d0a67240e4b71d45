//! New accounts with a password: by invitation, or by a link mailed to an address that the policy admits.

use std::net::IpAddr;

use super::{
    Entrance,
    mailed::{self, Purpose},
    policy,
};
use crate::{
    accounts::{Email, attempts, password, teams::invitations, users},
    db::{UserId, WorkspaceId},
    error::{Error, Result},
};

/// Returns the new user, and the workspace that they joined.
pub async fn invited(
    entrance: &Entrance,
    token: &str,
    email: &Email,
    typed: &str,
) -> Result<(UserId, Option<WorkspaceId>)> {
    entrance.must_take_passwords()?;
    if !invitations::find(&entrance.db, token).await?.admits_newcomer {
        return Err(Error::forbidden("This invitation is for someone who has an account here. Ask an admin for one."));
    }
    let hash = password::hash(typed).await?;
    // The answer tells whether an address has an account, so one invitation gets few tries.
    let limit = attempts::Limit { most: 5, window: std::time::Duration::from_secs(3600) };
    attempts::begin(&entrance.db, &format!("join {token}"), limit).await?;
    let mut transaction = entrance.db.begin().await?;
    let user = users::add_hashed(&mut transaction, email, &hash, false).await?.id;
    let workspace = invitations::redeem(&mut transaction, user, token).await?;
    // The sender has seen the link too, so it proves nothing about the address.
    let verification = mailed::issue(entrance, &mut *transaction, Purpose::Verify, email, Some(user)).await?;
    transaction.commit().await?;
    if let Some(mailer) = &entrance.mailer {
        mailer.send_later(email.clone(), Purpose::Verify.subject(), verification);
    }
    Ok((user, workspace))
}

/// Mails a link. No account exists until it is opened, and the answer does not tell whether one did.
pub async fn request(entrance: &Entrance, email: &Email, client: IpAddr) -> Result<()> {
    entrance.must_take_passwords()?;
    let (db, mailer) = (&entrance.db, entrance.must_mail()?);
    policy::get(db).await?.must_admit(email)?;
    mailed::count(db, email, client).await?;
    let body = mailed::issue(entrance, db.pool(), Purpose::SignUp, email, None).await?;
    mailer.send_later(email.clone(), Purpose::SignUp.subject(), body);
    Ok(())
}

pub async fn complete(entrance: &Entrance, token: &str, typed: &str) -> Result<UserId> {
    entrance.must_take_passwords()?;
    let db = &entrance.db;
    policy::get(db).await?.must_admit(&mailed::address(db, Purpose::SignUp, token).await?)?;
    let hash = password::hash(typed).await?;
    let mut transaction = db.begin().await?;
    let (email, _) = mailed::redeem(&mut transaction, Purpose::SignUp, token).await?;
    let user = users::add_hashed(&mut transaction, &email, &hash, false).await?.id;
    users::mark_verified(&mut transaction, user).await?;
    transaction.commit().await?;
    Ok(user)
}
