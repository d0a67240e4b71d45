//! The SQL of teams.

pub mod domains;
pub mod invitations;
pub mod members;
pub mod workspaces;
