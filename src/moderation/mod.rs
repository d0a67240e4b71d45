//! Actions that reach across accounts, links and clicks: reports, takedowns, suspension and erasure.

pub mod directory;
mod removal;
pub mod reports;
pub mod standing;
mod store;
mod subject;

pub use self::removal::{purge_links, remove_account, remove_workspace};
