//! Recording clicks: redirect → queue → enrich → spool → one transaction per batch.

pub mod batch;
mod click;
pub mod distribute;
mod enrich;
pub mod erase;
mod fold;
pub mod past;
mod pipeline;
mod queue;
pub mod retention;
pub mod rows;
mod span;
mod spool;
mod store;
pub mod summary;
mod visitor_keys;

pub use self::{
    click::{Click, Dimension},
    fold::{Pass, tidy},
    pipeline::Pipeline,
    queue::{Hit, Queue},
    span::{Quarter, Span},
    store::reading::{Detail, Reading, read as read_rollups},
};
