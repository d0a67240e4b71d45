//! Suspending users, and making them admins. Nobody changes their own standing, so an admin always remains.

use super::{removal, store};
use crate::{
    accounts::{Actor, Email, audit, teams::members, users},
    db::{Change, Db, Lock, UserId, WorkspaceId},
    error::{Error, Result},
    links::hold,
};

#[derive(Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Ends their sessions, and stops their keys, their invitations and the links and domain redirects that they answer for.
    Suspend,
    Reinstate,
    Promote,
    Demote,
    /// Erases an account that is suspended.
    Erase,
}

pub async fn change(db: &Db, admin: &Actor, user: UserId, step: Step) -> Result<()> {
    admin.must_administer()?;
    if user == admin.user {
        return Err(Error::forbidden("You cannot do this to your own account. Ask another admin."));
    }
    let mut transaction = db.begin().await?;
    // Otherwise two admins could remove each other at the same moment.
    Lock::Standing.take(&mut transaction).await?;
    let acting = store::account(&mut transaction, admin.user).await?;
    Actor { is_admin: acting.is_admin && !acting.is_suspended, ..*admin }.must_administer()?;
    let mut account = store::account(&mut transaction, user).await?;
    let did = match step {
        Step::Suspend | Step::Reinstate => {
            account.is_suspended = matches!(step, Step::Suspend);
            if account.is_suspended { "Suspended" } else { "Reinstated" }
        }
        Step::Promote | Step::Demote => {
            account.is_admin = matches!(step, Step::Promote);
            if account.is_admin { "Gave admin rights to" } else { "Took admin rights from" }
        }
        Step::Erase if account.is_suspended => {
            removal::erase_account(&mut transaction, user).await?;
            "Erased the account of"
        }
        Step::Erase => return Err(Error::forbidden("Suspend an account before erasing it.")),
    };
    store::save_standing(&mut transaction, &account).await?;
    if matches!(step, Step::Suspend | Step::Reinstate) {
        hold::match_standing(&mut transaction, user).await?;
    }
    audit::record(&mut transaction, admin.user, None, &format!("{did} {}", account.email)).await?;
    transaction.announce(Change::Access).await?;
    transaction.commit().await
}

/// The way back into a workspace whose owners are gone or suspended.
pub async fn appoint_owner(db: &Db, admin: &Actor, workspace: WorkspaceId, email: &Email) -> Result<()> {
    admin.must_administer()?;
    let user = users::find(db, email).await.map_err(|error| error.at("email"))?;
    let mut transaction = db.begin().await?;
    Lock::Standing.take(&mut transaction).await?;
    members::appoint_owner(&mut transaction, admin, workspace, user.id).await?;
    hold::match_standing(&mut transaction, user.id).await?;
    transaction.commit().await
}
