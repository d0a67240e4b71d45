//! Actions that reach across accounts, links and clicks.

mod removal;

pub use self::removal::{purge_links, remove_account};
