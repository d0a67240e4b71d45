//! The components that pages are composed of.

mod audit;
mod blocks;
mod form;
mod icon;
mod layout;
mod switcher;
pub mod words;

pub use self::{
    audit::AuditRows,
    blocks::{Card, CopyButton, Empty, Heading, PostButton},
    form::{Check, Choices, CurrentPassword, Field, Fold, FormState, Hidden, Select, in_workspace, options, typed},
    icon::Icon,
    layout::Layout,
};
