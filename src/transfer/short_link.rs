//! Short links and codes, as other shorteners write them.

use percent_encoding::percent_decode_str;

/// The host and the path of a link that has a scheme, or begins like `s.example.com/`.
pub fn split_host(link: &str) -> Option<(&str, &str)> {
    let after_scheme = link.split_once("://").map(|(_, rest)| rest);
    let place = after_scheme.unwrap_or(link).split(['?', '#']).next()?;
    if after_scheme.is_some() && link.get(..4)?.eq_ignore_ascii_case("http") {
        return Some(place.split_once('/').unwrap_or((place, "")));
    }
    let (host, path) = link.split(['?', '#']).next()?.split_once('/')?;
    let (name, ending) = host.split(':').next()?.rsplit_once('.')?;
    let is_name = name.chars().all(|c| c.is_alphanumeric() || ".-".contains(c));
    (is_name && ending.len() > 1 && ending.chars().all(char::is_alphabetic)).then_some((host, path))
}

/// Some products write a bare code where others write the whole link.
pub fn split_link(link: &str) -> (Option<&str>, &str) {
    split_host(link).map_or((None, link), |(host, path)| (Some(host), path))
}

/// A code may be written percent-encoded, and between slashes.
pub fn code(written: &str) -> String {
    let decoded = percent_decode_str(written).decode_utf8().unwrap_or(written.into());
    decoded.trim_matches(|c: char| c == '/' || c.is_whitespace()).to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{jumble, seeded};

    #[test]
    fn a_short_link_may_lack_its_scheme_or_its_host() {
        for (link, host, path) in [
            ("https://s.example/a/b?qr", Some("s.example"), "a/b"),
            ("s.example.com/3aB", Some("s.example.com"), "3aB"),
            ("http://localhost:3000/x", Some("localhost:3000"), "x"),
            ("brave-otter", None, "brave-otter"),
            ("report.pdf", None, "report.pdf"),
            ("v1.2/notes", None, "v1.2/notes"),
        ] {
            assert_eq!(split_link(link), (host, path));
        }
    }

    #[test]
    fn a_code_is_decoded_once() {
        assert_eq!(
            ["%E8%8F%9C", "/menu/", "c++", "100%", "%2541", "%FF"].map(code),
            ["菜", "menu", "c++", "100%", "%41", "%FF"]
        );
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn any_short_link_gives_a_host_without_a_path_and_a_trimmed_code(link in jumble("http¦s¦://¦/¦a.example¦:¦?¦#¦%¦%2F¦%E9¦é¦ ")) {
            let (host, path) = split_link(&link);
            prop_assert!(host.is_none_or(|host| !host.contains(['/', '?', '#'])));
            prop_assert!(!code(path).starts_with('/') && (link.contains(char::REPLACEMENT_CHARACTER) || !code(path).contains(char::REPLACEMENT_CHARACTER)));
        }
    }
}
