//! Adding, finding and removing users.

use chrono::{DateTime, Utc};
use sqlx::PgConnection;

pub(super) use super::store::mark_verified;
use super::{Actor, Email, password, store, teams};
use crate::{
    db::{Change, Db, Transaction, UserId, WorkspaceId},
    error::{Error, Kind, Result},
};

#[derive(Clone, Debug)]
pub struct User {
    pub id: UserId,
    pub email: String,
    pub is_admin: bool,
    pub created_at: DateTime<Utc>,
}

/// The operator vouches for the address.
pub async fn add(db: &Db, email: &Email, password: &str, is_admin: bool) -> Result<User> {
    let hash = password::hash(password).await?;
    let mut transaction = db.begin().await?;
    let user = add_hashed(&mut transaction, email, &hash, is_admin).await?;
    mark_verified(&mut transaction, user.id).await?;
    transaction.commit().await?;
    Ok(user)
}

/// Adds a user with a personal workspace, inside the caller's transaction.
pub async fn add_hashed(connection: &mut PgConnection, email: &Email, hash: &str, is_admin: bool) -> Result<User> {
    insert(connection, email, Some(hash), is_admin).await?.ok_or_else(email_taken)
}

/// None if the address is taken.
pub(super) async fn insert(
    connection: &mut PgConnection,
    email: &Email,
    hash: Option<&str>,
    is_admin: bool,
) -> Result<Option<User>> {
    let user = store::insert_user(connection, email, hash, is_admin).await?;
    if let Some(user) = &user {
        teams::workspaces::add_personal(connection, user.id).await?;
    }
    Ok(user)
}

pub fn email_taken() -> Error {
    Error::new(Kind::Conflict, "email_taken", "There is already an account with this address.").at("email")
}

pub async fn list(db: &Db) -> Result<Vec<User>> {
    store::users(db.pool(), None).await
}

pub async fn find(db: &Db, email: &Email) -> Result<User> {
    let unknown = || Error::new(Kind::NotFound, "not_found", format!("There is no user {email}."));
    store::users(db.pool(), Some(email)).await?.pop().ok_or_else(unknown)
}

/// The user in their personal workspace.
pub async fn actor(db: &Db, user: UserId) -> Result<Actor> {
    store::memberships(db.pool(), user).await?.into_iter().next().ok_or_else(|| Error::not_found("user"))
}

/// Removes a user with their keys, and returns the workspaces that nobody else was in. A team's last owner is refused.
/// `moderation::remove_account` calls this, and decides what happens to the links.
pub async fn remove(transaction: &mut Transaction, user: UserId) -> Result<Vec<WorkspaceId>> {
    let deserted = teams::members::depart(transaction, user).await?;
    store::delete_user(transaction, user).await?;
    transaction.announce(Change::Access).await?;
    Ok(deserted)
}
