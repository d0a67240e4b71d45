//! Users, workspaces, domains and API keys.

mod actor;
pub mod attempts;
pub mod audit;
mod domains;
mod email;
mod entrance;
mod host;
pub mod keys;
mod mail;
pub mod oidc;
pub mod password;
pub mod sign_in;
mod store;
pub mod teams;
mod token;
pub mod users;

pub use self::{
    actor::{Actor, Role},
    domains::{Domain, Domains},
    email::Email,
    entrance::Entrance,
    host::Host,
    mail::Mailer,
    users::User,
};
