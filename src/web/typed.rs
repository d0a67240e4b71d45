//! The fields of a form or a query, as they were typed.

use std::str::FromStr;

use serde::{Deserialize, de::DeserializeOwned};

use crate::error::{Error, Result};

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Typed(pub Vec<(String, String)>);

impl Typed {
    /// Empty if it is absent.
    pub fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(other, _)| other == name).map_or("", |(_, value)| value)
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    /// Trimmed, and None if that leaves nothing.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(self.get(name).trim()).filter(|text| !text.is_empty()).map(str::to_owned)
    }

    pub fn is_on(&self, name: &str) -> bool {
        !self.get(name).is_empty()
    }

    /// Values separated by commas.
    pub fn list(&self, name: &str) -> Vec<String> {
        self.get(name).split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.text(name)
            .map(|text| text.parse().map_err(|_| Error::invalid(name, "Enter a whole number, in digits only.")))
            .transpose()
    }

    /// Each ticked or selected value, as the enum that it names.
    pub fn choices<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<T>> {
        let choice = |value: &str| {
            serde_json::from_value(value.into()).map_err(|_| Error::invalid(name, "Choose one of the options."))
        };
        self.all(name).filter(|value| !value.is_empty()).map(choice).collect()
    }

    pub fn choice<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.choices(name)?.pop().ok_or_else(|| Error::invalid(name, "Choose one of the options."))
    }

    pub fn push(&mut self, name: impl Into<String>, value: impl ToString) {
        self.0.push((name.into(), value.to_string()));
    }

    /// With `name` set to `value`, or without it if that is empty.
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.0.retain(|(other, _)| other != name);
        self.0.extend(Some((name.to_owned(), value.to_string())).filter(|(_, value)| !value.is_empty()));
        self
    }

    pub fn only(mut self, names: &[&str]) -> Self {
        self.0.retain(|(name, _)| names.contains(&name.as_str()));
        self
    }

    /// `path` with these fields as its query.
    pub fn href(&self, path: &str) -> String {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        let query = query.extend_pairs(self.0.iter().filter(|(_, value)| !value.is_empty())).finish();
        if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
    }
}

impl<const N: usize> From<[(&str, &str); N]> for Typed {
    fn from(fields: [(&str, &str); N]) -> Self {
        Self(fields.map(|(name, value)| (name.to_owned(), value.to_owned())).into())
    }
}

/// Names the fields of one of several like forms on a page, which must all differ.
#[derive(Clone, Copy)]
pub struct InRow<Id>(pub Id);

impl<Id: std::fmt::Display> InRow<Id> {
    pub fn name(&self, field: &str) -> String {
        format!("{field}-{}", self.0)
    }

    /// This row's fields, under their plain names.
    pub fn fields(&self, typed: &Typed) -> Typed {
        let suffix = self.name("");
        Typed(
            typed
                .0
                .iter()
                .filter_map(|(name, value)| Some((name.strip_suffix(&suffix)?.to_owned(), value.clone())))
                .collect(),
        )
    }

    /// Puts a use case's error beside this row's field.
    pub fn blame(&self, error: Error) -> Error {
        Error { field: error.field.as_deref().map(|field| self.name(field)), ..error }
    }
}
