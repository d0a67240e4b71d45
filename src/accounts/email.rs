//! An email address, kept as typed and compared without regard to case.

use std::{fmt, str::FromStr};

use crate::{
    error::{Error, Result},
    text,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Email(String);

impl Email {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn host(&self) -> Option<super::Host> {
        super::Host::name("email", self.0.split_once('@')?.1).ok()
    }
}

impl FromStr for Email {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let address = text::line("email", typed, 254)?;
        let is_plain =
            |name: &str| !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || "<>,;\"".contains(c));
        match address.split_once('@') {
            Some((name, host)) if is_plain(name) && url::Host::parse(host).is_ok() => Ok(Self(address.to_owned())),
            _ => Err(Error::invalid("email", "Enter an email address, such as name@example.com.")),
        }
    }
}

impl fmt::Display for Email {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
