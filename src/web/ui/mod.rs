//! The components that pages are composed of.

mod blocks;
mod form;
mod icon;
mod layout;
pub mod words;

pub use self::{
    blocks::{Card, CopyButton, Empty, Heading, PostButton},
    form::{Check, Choices, Field, Fold, FormState, Hidden, Select, options, typed},
    icon::Icon,
    layout::Layout,
};
