//! Runs the real binary against a real PostgreSQL. `scripts/test-rust` starts one.

mod api;
mod bad_input;
mod clicks;
mod commands;
mod features;
mod guards;
mod harness;
mod listing;
mod public_data;
mod redirects;
mod rollups;
mod starting;
mod statistics;
