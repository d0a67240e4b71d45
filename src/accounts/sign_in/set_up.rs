//! The one-time link that creates the first account.

use super::store;
use crate::{
    accounts::{Email, User, password, token, users},
    db::{Db, Lock},
    error::{Error, Result},
};

pub async fn is_needed(db: &Db) -> Result<bool> {
    Ok(!store::has_users(db.pool()).await?)
}

/// A new token, as long as there is no user.
pub async fn offer(db: &Db) -> Result<Option<String>> {
    if !is_needed(db).await? {
        // Otherwise an unused link would work again once the last user has gone.
        store::clear_set_up_tokens(db.pool()).await?;
        return Ok(None);
    }
    let (token, hash) = token::issue();
    store::add_set_up_token(db.pool(), &hash).await?;
    Ok(Some(token))
}

pub async fn is_valid(db: &Db, token: &str) -> Result<bool> {
    store::is_set_up_token(db.pool(), &token::hash(token)).await
}

/// Creates the admin, and ends every set-up link.
pub async fn complete(db: &Db, token: &str, email: &Email, typed: &str) -> Result<User> {
    let hash = password::hash(typed).await?;
    let mut transaction = db.begin().await?;
    Lock::SetUp.take(&mut transaction).await?;
    if !store::is_set_up_token(&mut *transaction, &token::hash(token)).await? {
        return Err(spent());
    }
    let user = users::add_hashed(&mut transaction, email, &hash, true).await?;
    store::clear_set_up_tokens(&mut *transaction).await?;
    transaction.commit().await?;
    Ok(user)
}

pub fn spent() -> Error {
    Error::forbidden("This set-up link has been used, or is not this server's.")
}
