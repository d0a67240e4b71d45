//! What the change log holds, and who follows it.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::DomainId;
use crate::error::Result;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The links on these lookup keys.
    Addresses(Vec<(DomainId, CompactString)>),
    /// Who may do what: a key, a member or a user.
    Access,
    Domains,
    Blocklist,
    /// Any link may answer differently, but none has a new address.
    Routes,
    /// Anything may have changed.
    Everything,
}

/// Keeps a node's caches in step with the log.
pub trait Follower: Send + 'static {
    /// After an error, the same change is offered again.
    fn apply(&mut self, change: &Change) -> impl Future<Output = Result<()>> + Send;
}
