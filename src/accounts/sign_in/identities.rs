//! Which account a provider's identity opens. An identity is its issuer and subject, and never its address.

use super::{Entrance, policy, store};
use crate::accounts::oidc::Identity;
use crate::{
    accounts::{teams::invitations, users},
    db::{Db, UserId, WorkspaceId},
    error::{Error, Kind, Result},
};

/// Finds the identity's account, or creates one if an invitation or the policy allows it.
/// Also returns the workspace that a new account was invited to.
pub async fn enter(db: &Db, identity: &Identity, invitation: Option<&str>) -> Result<(UserId, Option<WorkspaceId>)> {
    if let Some(user) = store::entrance::user_of(db.pool(), identity).await? {
        return Ok((user, None));
    }
    let email =
        identity.email.as_ref().ok_or_else(|| Error::forbidden("The provider gave no email address for you."))?;
    let invitation = match invitation {
        Some(token) if invitations::find(db, token).await?.admits_newcomer => Some(token),
        _ => None,
    };
    if invitation.is_none() {
        if !identity.email_verified {
            return Err(Error::forbidden("The provider has not verified your address, so you need an invitation."));
        }
        policy::get(db).await?.must_admit(email)?;
    }
    let mut transaction = db.begin().await?;
    let taken = || {
        let advice = "An account has this address already. Sign in to it, and connect single sign-on under Security.";
        Error::new(Kind::Conflict, "email_taken", advice)
    };
    let user = users::insert(&mut transaction, email, None, false).await?.ok_or_else(taken)?.id;
    if !store::entrance::connect(&mut *transaction, identity, user).await? {
        return Err(taken());
    }
    if identity.email_verified {
        users::mark_verified(&mut transaction, user).await?;
    }
    let workspace = match invitation {
        Some(token) => invitations::redeem(&mut transaction, user, token).await?,
        None => None,
    };
    transaction.commit().await?;
    Ok((user, workspace))
}

/// For a user who has just proved both: the account, and the identity.
pub async fn connect(db: &Db, user: UserId, identity: &Identity) -> Result<()> {
    if store::entrance::connect(db.pool(), identity, user).await? {
        return Ok(());
    }
    Err(Error::new(Kind::Conflict, "identity_taken", "That identity, or this account, is connected already."))
}

pub async fn is_connected(entrance: &Entrance, user: UserId) -> Result<bool> {
    let Some(provider) = &entrance.provider else { return Ok(false) };
    store::entrance::is_connected(entrance.db.pool(), &provider.issuer, user).await
}

pub async fn disconnect(entrance: &Entrance, user: &super::sessions::SignedIn, typed: &str) -> Result<()> {
    if !user.has_password || !entrance.takes_passwords {
        return Err(Error::new(Kind::Conflict, "only_way_in", "Single sign-on is your only way to sign in."));
    }
    super::profile::confirm_password(&entrance.db, user, "sso_password", typed).await?;
    store::entrance::disconnect(entrance.db.pool(), user.actor.user).await
}
