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
    blocks::{Card, CopyButton, Copyable, Door, Empty, Heading, PostButton},
    form::{
        Check, Choices, CurrentPassword, Field, FileField, Fold, FormState, Hidden, NewPassword, Select, in_workspace,
        options, typed,
    },
    icon::Icon,
    layout::Layout,
};
