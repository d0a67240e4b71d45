//! Who is in a workspace. Every change locks the workspace first, so that it always keeps an owner.

use super::{store, workspaces};
use crate::{
    accounts::{Actor, Role, audit},
    db::{Change, Db, Transaction, UserId, WorkspaceId},
    error::{Error, Kind, Result},
};

#[derive(Clone, Debug)]
pub struct Member {
    pub user: UserId,
    pub email: String,
    pub email_verified: bool,
    pub is_suspended: bool,
    pub role: Role,
    /// This is their personal workspace.
    pub is_at_home: bool,
}

pub async fn list(db: &Db, actor: &Actor) -> Result<Vec<Member>> {
    store::members::list(db.pool(), actor.workspace).await
}

pub async fn set_role(db: &Db, actor: &Actor, user: UserId, role: Role) -> Result<()> {
    actor.must_own()?;
    change(db, actor, user, Some(role)).await
}

/// An owner may remove anyone, and anyone themselves. Their keys go with them, and their links stay.
pub async fn remove(db: &Db, actor: &Actor, user: UserId) -> Result<()> {
    if user != actor.user {
        actor.must_own()?;
    }
    change(db, actor, user, None).await
}

async fn change(db: &Db, actor: &Actor, user: UserId, role: Option<Role>) -> Result<()> {
    let mut transaction = db.begin().await?;
    let name = store::workspaces::lock(&mut transaction, actor.workspace).await?;
    let members = store::members::list(&mut *transaction, actor.workspace).await?;
    let find = |user| members.iter().find(|member| member.user == user).ok_or_else(|| Error::not_found("member"));
    let member = find(user)?;
    if user != actor.user || role.is_some() {
        // Another owner may have demoted the actor while this request waited for the lock.
        Actor { role: find(actor.user)?.role, ..*actor }.must_own()?;
    }
    if role != Some(Role::Owner) {
        must_leave_an_owner(&members, user, &name)?;
    }
    let action = match role {
        Some(role) => {
            store::members::set(&mut transaction, actor.workspace, user, role).await?;
            format!("Made {} {}", member.email, role.with_article())
        }
        None => {
            store::members::delete(&mut transaction, actor.workspace, user).await?;
            if member.is_at_home {
                workspaces::add_personal(&mut transaction, user).await?;
            }
            if user == actor.user { "Left the workspace".into() } else { format!("Removed {}", member.email) }
        }
    };
    audit::record(&mut transaction, actor.user, actor.workspace, &action).await?;
    transaction.announce(Change::Access).await?;
    transaction.commit().await
}

/// A step of `moderation::standing::appoint_owner`.
pub(crate) async fn appoint_owner(
    transaction: &mut Transaction,
    admin: &Actor,
    workspace: WorkspaceId,
    user: UserId,
) -> Result<()> {
    store::workspaces::lock(transaction, workspace).await?;
    store::members::set(transaction, workspace, user, Role::Owner).await?;
    // Anyone can type any address into their settings.
    let members = store::members::list(&mut **transaction, workspace).await?;
    let Some(owner) =
        members.iter().find(|member| member.user == user && (member.email_verified || user == admin.user))
    else {
        return Err(Error::invalid("email", "This address is not verified. Make yourself an owner, and invite them."));
    };
    audit::record(transaction, admin.user, workspace, &format!("Made {} an owner", owner.email)).await?;
    transaction.announce(Change::Access).await
}

/// Readies every workspace for the removal of the user's account, and returns those that nobody else is in.
pub(in crate::accounts) async fn depart(transaction: &mut Transaction, user: UserId) -> Result<Vec<WorkspaceId>> {
    let mut deserted = Vec::new();
    let mut memberships = store::workspaces::of_user(&mut **transaction, user).await?;
    memberships.sort_by_key(|workspace| workspace.id);
    for workspace in memberships {
        store::workspaces::lock(transaction, workspace.id).await?;
        let members = store::members::list(&mut **transaction, workspace.id).await?;
        if members.iter().all(|member| member.user == user) {
            workspaces::empty(transaction, workspace.id).await?;
            deserted.push(workspace.id);
        } else {
            must_leave_an_owner(&members, user, &workspace.name)?;
            audit::record(transaction, user, workspace.id, "Left the workspace, as their account was erased").await?;
        }
    }
    Ok(deserted)
}

fn must_leave_an_owner(members: &[Member], leaving: UserId, workspace: &str) -> Result<()> {
    let owners = || members.iter().filter(|member| member.role == Role::Owner);
    // A suspended owner cannot take over from one who is not.
    let is_needed = owners().any(|owner| owner.user == leaving && !owner.is_suspended);
    if owners().any(|owner| owner.user != leaving && !(is_needed && owner.is_suspended)) {
        return Ok(());
    }
    let message = format!("“{workspace}” would be left without an owner. Make someone else an owner first.");
    Err(Error::new(Kind::Conflict, "last_owner", message))
}
