//! Who is asking, and what they may do.

use crate::{
    db::{UserId, WorkspaceId},
    error::{Error, Result},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, sqlx::Type)]
#[sqlx(type_name = "member_role", rename_all = "lowercase")]
pub enum Role {
    Viewer,
    Editor,
    Owner,
}

/// A user at work in one workspace. Through a read-only key, they are a viewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Actor {
    pub user: UserId,
    pub workspace: WorkspaceId,
    pub role: Role,
    pub is_admin: bool,
}

impl Actor {
    pub fn must_edit(&self) -> Result<()> {
        if self.role < Role::Editor {
            return Err(Error::forbidden("You have read-only access, which cannot change anything."));
        }
        Ok(())
    }
}
