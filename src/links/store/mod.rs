//! The SQL of links. Rows are always locked in one order: links, addresses, totals, tags.

pub mod addresses;
pub mod blocklist;
pub mod browse;
pub mod busiest;
pub mod export;
pub mod history;
pub mod holds;
pub mod idempotency;
pub mod import;
pub mod insert;
pub mod page;
pub mod purge;
pub mod quota;
pub mod read;
pub mod routes;
pub mod seats;
pub mod tags;
pub mod update;

use sqlx::types::Json;

use super::{Behaviour, Link};
use crate::db::column;

/// Null for a plain link.
fn behaviour(link: &Link) -> Option<Json<&Behaviour>> {
    Some(&link.settings.behaviour).filter(|behaviour| **behaviour != Behaviour::PLAIN).map(Json)
}
