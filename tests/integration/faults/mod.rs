//! What Waypost promises when something breaks. Times are printed, never asserted: `--nocapture` shows them.

mod clients;
mod crashes;
mod database;
mod disk;
