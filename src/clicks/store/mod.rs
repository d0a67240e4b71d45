//! The SQL of recording.

pub mod copy;
pub mod log;
pub mod past;
pub mod reading;
pub mod rollups;
pub mod totals;
