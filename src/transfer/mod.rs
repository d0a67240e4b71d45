//! Moving links in from files, and out to them.

mod batches;
mod columns;
pub mod export;
mod import;
mod meaning;
mod plan;
mod read;
mod reading;
mod report;
mod short_link;
mod survey;
mod times;
pub mod uploads;
mod values;
mod zones;

pub use self::{
    columns::Field,
    import::{Observer, Sample},
    plan::{Options, Plan},
    read::Source,
    report::{Refusal, Report},
    times::DateOrder,
};
use crate::error::{Error, Kind};

/// A fault of the file as a whole.
fn unreadable(message: impl Into<String>) -> Error {
    Error::new(Kind::Invalid, "unreadable_file", message).at("file")
}

/// A value from a file, made fit to be shown in a message.
fn quoted(value: &str) -> String {
    let start: String = value.chars().take(60).map(|c| if c.is_control() { '\u{FFFD}' } else { c }).collect();
    format!("“{start}{}”", if value.chars().nth(60).is_some() { "…" } else { "" })
}
