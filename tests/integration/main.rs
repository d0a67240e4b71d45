//! Runs the real binary against a real PostgreSQL. `scripts/test-rust` starts one.

mod access;
mod api;
mod bad_input;
mod clicks;
mod commands;
mod compat;
mod exporting;
mod faults;
mod features;
mod guards;
mod harness;
mod importing;
mod importing_samples;
mod listing;
mod moderation;
mod nodes;
mod operating;
mod public_data;
mod redirects;
mod rig;
mod rollups;
mod signing_in;
mod starting;
mod statistics;
mod suspension;
mod teams;
