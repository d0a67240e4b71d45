//! Waypost, a self-hosted URL shortener. `docs/architecture.md` is the map.

pub mod accounts;
pub mod clicks;
pub mod config;
pub mod db;
pub mod error;
pub mod stats;
pub mod text;
pub mod visitors;
