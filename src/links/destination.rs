//! Destinations. Following a short link requests what pasting its destination into a browser would.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use url::{ParseError, Position, Url};

use super::{blocklist::Blocklist, code};
use crate::{
    accounts::Domains,
    error::{Error, Kind, Result},
    text,
};

const MOST_BYTES: usize = 8192;

/// The one policy for every destination, whether of a link, a rule or a fallback.
pub struct Destinations {
    domains: Arc<Domains>,
    extra_schemes: Vec<String>,
    pub blocklist: Blocklist,
}

impl Destinations {
    pub fn new(domains: Arc<Domains>, extra_schemes: Vec<String>) -> Self {
        Self { domains, extra_schemes, blocklist: Blocklist::default() }
    }

    /// For a domain's own redirects, which could go round in a circle on any path of a workspace's domain.
    pub(super) fn check_fallback(&self, field: &str, typed: &str) -> Result<String> {
        let checked = self.check(field, typed)?;
        match Url::parse(&checked).ok().and_then(|url| self.domains.answering(&url)?.workspace) {
            Some(_) => Err(Error::invalid(field, "This is a short domain of this server. Enter an address elsewhere.")),
            None => Ok(checked),
        }
    }

    /// Returns the URL as it will be sent in `Location`.
    pub fn check(&self, field: &str, typed: &str) -> Result<String> {
        let refuse = |reason: String| Err(Error::invalid(field, reason));
        let too_long = || refuse(format!("A destination can have at most {MOST_BYTES} bytes."));
        if typed.len() > MOST_BYTES {
            return too_long();
        }
        if typed.contains('\0') {
            return Err(text::control_character(field, '\0'));
        }
        if typed.trim().is_empty() {
            return refuse("Enter the address to shorten, such as https://example.com/page.".into());
        }
        let url = match parse(typed) {
            Ok(url) => url,
            Err(ParseError::RelativeUrlWithoutBase) => {
                return refuse("This is not a web address. Write one such as https://example.com/page.".into());
            }
            Err(fault) => return refuse(format!("This is not a valid address: {fault}.")),
        };
        let scheme = url.scheme();
        if !matches!(scheme, "http" | "https") && !self.extra_schemes.iter().any(|extra| extra == scheme) {
            refuse(format!("This server does not allow “{scheme}:” addresses. Use http or https."))
        } else if !url.username().is_empty() || url.password().is_some() {
            refuse("A destination cannot contain a user name or password.".into())
        } else if self.domains.answering(&url).is_some() && !code::is_application_path(url.path()) {
            refuse("This is already a short link of this server. Enter the address that it leads to.".into())
        } else if url.as_str().len() > MOST_BYTES {
            too_long()
        } else if let Some(host) = self.blocklist.blocking(&url) {
            Err(Error::new(Kind::Invalid, "blocked_host", format!("{host} is on this server's blocklist.")).at(field))
        } else {
            Ok(url.into())
        }
    }
}

/// Like an address bar, this supplies `https://` when the text begins with a host.
fn parse(typed: &str) -> Result<Url, ParseError> {
    let bare = typed.trim().trim_start_matches("//");
    let authority = bare.split(['/', '?', '#']).next().unwrap_or_default();
    let is_port = |port: &str| !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    let host = authority.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(authority, |(host, _)| host);
    let is_host = host == "localhost" || (host.contains('.') && !host.starts_with('.') && !host.contains(':'));
    if is_host { Url::parse(&format!("https://{bare}")) } else { Url::parse(typed) }
}

/// Whether a word is meant as an address, valid or not: what comes before its first `/` is a scheme, or has a dot inside.
pub fn looks_like_address(word: &str) -> bool {
    let start = word.trim_start_matches("//").split('/').next().unwrap_or_default();
    let is_scheme = start.ends_with(':') && word.contains('/');
    (is_scheme || start.trim_end_matches('.').contains('.')) && !word.contains(char::is_whitespace)
}

/// A stored destination as people read it: `https://bücher.example/größe`.
pub fn readable(stored: &str) -> String {
    let Ok(url) = Url::parse(stored) else { return stored.to_owned() };
    let host = idna::domain_to_unicode(&url[Position::BeforeHost..Position::AfterHost]).0;
    // Only letters are decoded, so that the text still parses to the same URL and hides nothing.
    let rest = url[Position::AfterHost..].split_inclusive(['/', '?', '#', '&', '=']).map(|part| {
        let decoded = percent_decode_str(part).decode_utf8().ok().filter(|decoded| {
            decoded.chars().all(|c| c.is_ascii() || c.is_alphanumeric())
                && percent_encoding::utf8_percent_encode(decoded, percent_encoding::CONTROLS).to_string() == part
        });
        decoded.unwrap_or(part.into())
    });
    format!("{}{host}{}", &url[..Position::BeforeHost], rest.collect::<String>())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn check(typed: &str) -> Result<String> {
        let domains = Arc::new(Domains::new("https://s.example".parse().unwrap()));
        Destinations::new(domains, vec!["mailto".into()]).check("url", typed)
    }

    #[test]
    fn a_missing_scheme_is_supplied() {
        for (typed, stored) in [
            ("example.com/x", "https://example.com/x"),
            (" example.com:8080?a:b ", "https://example.com:8080/?a:b"),
            ("localhost:3000", "https://localhost:3000/"),
            ("//example.com", "https://example.com/"),
            ("mailto:team@example.com", "mailto:team@example.com"),
        ] {
            assert_eq!(check(typed).unwrap(), stored);
        }
    }

    #[test]
    fn an_address_is_told_from_other_words_by_its_start() {
        for word in ["example.com", "//example.com/a", "https://localhost", "mailto:team@example.com"] {
            assert!(looks_like_address(word), "{word}");
        }
        for word in ["", "No.", "Link:", "and/or", "docs/a.pdf", "see example.com"] {
            assert!(!looks_like_address(word), "{word}");
        }
    }

    #[test]
    fn unsafe_and_senseless_destinations_are_refused() {
        let long = format!("https://example.com/{}", "é".repeat(2000));
        for typed in [
            "",
            "hello",
            "/a.b",
            "../a",
            "tel:12345",
            " JavaScript:alert(1)",
            "java\nscript:a.b",
            "data:text/html,x",
            "https://user:secret@example.com",
            "name@example.com",
            "https://s.example/abc",
            "http://WWW.s.example./abc",
            "https://example.com/\0",
            &long,
        ] {
            assert!(check(typed).is_err(), "{typed:?}");
        }
    }

    #[test]
    fn other_scripts_are_escaped_for_browsers_and_readable_for_people() {
        let stored = check("https://bücher.example/größe?a=%2F").unwrap();
        assert_eq!(stored, "https://xn--bcher-kva.example/gr%C3%B6%C3%9Fe?a=%2F");
        assert_eq!(readable(&stored), "https://bücher.example/größe?a=%2F");
    }

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn an_escaped_url_is_never_rebuilt(rest in "/([a-z]|%2[0fF5]){0,6}\\?([a-z=&+]|%2[0fFb5]){0,12}(#[a-z?]{0,4})?") {
            let url = format!("https://example.com{rest}");
            prop_assert_eq!(check(&url).unwrap(), url);
        }

        #[test]
        fn whatever_is_accepted_fits_a_header_and_is_stable(typed in "(https?://)?[a-zü]{1,4}\\.de[/?#]\\PC{0,12}|\\PC{0,20}") {
            if let Ok(stored) = check(&typed) {
                prop_assert!(stored.bytes().all(|byte| (b' '..=b'~').contains(&byte)));
                prop_assert_eq!(&check(&stored).unwrap(), &stored);
                prop_assert_eq!(check(&readable(&stored)).unwrap(), stored);
            }
        }
    }
}
