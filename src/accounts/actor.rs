//! Who is asking, and what they may do.

use crate::{
    db::{UserId, WorkspaceId},
    error::{Error, Result},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "member_role", rename_all = "lowercase")]
pub enum Role {
    Viewer,
    Editor,
    Owner,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Viewer, Self::Editor, Self::Owner];

    pub fn name(self) -> &'static str {
        match self {
            Self::Viewer => "viewer",
            Self::Editor => "editor",
            Self::Owner => "owner",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Viewer => "Viewer",
            Self::Editor => "Editor",
            Self::Owner => "Owner",
        }
    }

    pub fn with_article(self) -> String {
        format!("{} {}", if self == Self::Viewer { "a" } else { "an" }, self.name())
    }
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

    pub fn must_own(&self) -> Result<()> {
        if self.role == Role::Owner {
            Ok(())
        } else {
            Err(Error::forbidden("Only an owner of this workspace can do this."))
        }
    }

    pub fn must_administer(&self) -> Result<()> {
        if self.is_admin { Ok(()) } else { Err(Error::forbidden("Only an admin of this server can do this.")) }
    }
}
