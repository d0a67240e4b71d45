//! Workspaces, with their members, invitations and domains.

pub mod domains;
pub mod invitations;
pub mod members;
mod store;
pub mod workspaces;
