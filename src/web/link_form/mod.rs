//! The form that creates and edits a link: its fields, and their way to and from a link.

mod convert;
mod routing;
mod sections;
mod time;

pub use self::{
    convert::{fields, typed_of},
    routing::{devices, systems, tidy_rows},
    sections::{Advanced, Basics},
    time::{ExpiryPicker, PRESETS, echo, expiry, time},
};
