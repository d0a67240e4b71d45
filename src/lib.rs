//! Waypost, a self-hosted URL shortener. `docs/architecture.md` is the map.

#![recursion_limit = "256"]

pub mod accounts;
mod api;
mod background;
pub mod cli;
pub mod clicks;
mod compat;
pub mod config;
pub mod db;
pub mod error;
mod http;
pub mod links;
pub mod moderation;
mod redirect;
mod server;
mod spreadsheet;
pub mod stats;
#[cfg(test)]
mod testing;
mod text;
mod transfer;
pub mod visitors;
mod web;
