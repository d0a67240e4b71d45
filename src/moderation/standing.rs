//! Suspending users, and making them admins. Nobody changes their own standing, so an admin always remains.

use super::{removal, store};
use crate::{
    accounts::{Actor, audit},
    db::{Change, Db, Lock, UserId},
    error::{Error, Result},
};

#[derive(Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Ends their sessions, and stops their keys, their invitations and every link that they created.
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
            transaction.announce(Change::Routes).await?;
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
    audit::record(&mut transaction, admin.user, None, &format!("{did} {}", account.email)).await?;
    transaction.announce(Change::Access).await?;
    transaction.commit().await
}
