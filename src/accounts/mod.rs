//! Users, workspaces, domains and API keys.

mod actor;
pub mod attempts;
mod domains;
mod email;
pub mod keys;
pub mod password;
pub mod sign_in;
mod store;
pub mod users;

pub use self::{
    actor::{Actor, Role},
    domains::{Domain, Domains},
    email::Email,
    users::User,
};
