//! A host name, in lower case and Punycode, as a browser would send it.

use std::fmt;

use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Host(String);

impl Host {
    /// A name with at least two labels, never an IP address.
    pub fn name(field: &str, typed: &str) -> Result<Self> {
        let is_label = |label: &str| {
            (1..=63).contains(&label.len()) && label.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c))
        };
        let typed = typed.trim().trim_end_matches('.');
        match url::Host::parse(typed) {
            Ok(url::Host::Domain(name)) if name.len() <= 253 && name.contains('.') && name.split('.').all(is_label) => {
                Ok(Self(name))
            }
            _ => {
                let shown = typed[..typed.floor_char_boundary(80)].escape_debug();
                Err(Error::invalid(field, format!("“{shown}” is not a host name. Write one such as go.example.com.")))
            }
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<Host> for String {
    fn from(host: Host) -> Self {
        host.0
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_host_names_are_accepted() {
        assert_eq!(Host::name("host", " Bücher.Example. ").unwrap().as_str(), "xn--bcher-kva.example");
        for typed in ["", "com", "192.0.2.1", "[::1]", "a.example/x", "a.example:80", "*.a.example", "a..example"] {
            assert!(Host::name("host", typed).is_err(), "{typed}");
        }
    }
}
