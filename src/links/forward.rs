//! Carries a visit's path and query over to the destination, as raw text.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::visitors::QR_MARKER;

const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'#');

/// A URL cut at its `?` and `#`, with nothing decoded.
pub struct Parts<'a> {
    pub base: &'a str,
    pub query: &'a str,
    /// With its `#`.
    pub fragment: &'a str,
}

impl<'a> Parts<'a> {
    pub fn of(url: &'a str) -> Self {
        let (rest, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
        let (base, query) = rest.split_once('?').unwrap_or((rest, ""));
        Self { base, query, fragment }
    }

    pub fn with_pairs(&self, pairs: &[Cow<'_, str>]) -> String {
        let mark = if pairs.is_empty() { "" } else { "?" };
        format!("{}{mark}{}{}", self.base, pairs.join("&"), self.fragment)
    }
}

/// Each `name=value` as it was written, after its decoded name.
pub fn pairs(query: &str) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
    query.split('&').filter_map(|pair| Some((url::form_urlencoded::parse(pair.as_bytes()).next()?.0, pair)))
}

/// Whether a link to this destination forwards the query unless its owner decides.
pub fn forwards_query(destination: &str) -> bool {
    destination.starts_with("http") && pairs(Parts::of(destination).query).all(|(name, _)| name.starts_with("utm_"))
}

/// Adds the visit's parameters. The owner's win. Unless told, a destination that may be signed is left alone.
pub fn query<'a>(destination: Cow<'a, str>, visited: &str, wanted: Option<bool>) -> Cow<'a, str> {
    if visited.is_empty() || visited == QR_MARKER {
        return destination;
    }
    if !wanted.unwrap_or_else(|| forwards_query(&destination)) {
        return destination;
    }
    let parts = Parts::of(&destination);
    let owners: foldhash::HashSet<_> = pairs(parts.query).map(|(name, _)| name).collect();
    let added = pairs(visited).filter(|(name, pair)| *pair != QR_MARKER && !owners.contains(name));
    let added: Vec<Cow<'_, str>> = added.map(|(_, pair)| utf8_percent_encode(pair, UNSAFE).into()).collect();
    if added.is_empty() {
        drop(owners);
        return destination;
    }
    let own = Some(parts.query).filter(|query| !query.is_empty()).map(Cow::from);
    parts.with_pairs(&own.into_iter().chain(added).collect::<Vec<_>>()).into()
}

/// Appends `rest`, which is empty or begins with `/`, to the destination's path.
pub fn path<'a>(destination: &'a str, rest: &str) -> Cow<'a, str> {
    if rest.is_empty() || !destination.starts_with("http") {
        return destination.into();
    }
    let base = Parts::of(destination).base;
    let rest = utf8_percent_encode(rest, UNSAFE);
    format!("{}{rest}{}", base.strip_suffix('/').unwrap_or(base), &destination[base.len()..]).into()
}

/// Whether a browser or the destination's server could take `rest` as a way up.
pub fn climbs(rest: &str) -> bool {
    let decoded = percent_decode_str(rest).decode_utf8_lossy();
    let twice = percent_decode_str(&decoded).decode_utf8_lossy();
    twice.split(['/', '\\', ';']).any(|part| part.trim() == "..")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn the_query_is_forwarded_raw_and_the_owner_wins() {
        for (destination, visited, wanted, expected) in [
            ("https://e.com/#top", "Sales%20Region=West", None, "https://e.com/?Sales%20Region=West#top"),
            ("https://e.com/?utm_source=mine", "utm%5Fsource=mailer&a", None, "https://e.com/?utm_source=mine&a"),
            ("https://e.com/?sig=a%2fb", "fbclid=x", None, "https://e.com/?sig=a%2fb"),
            ("https://e.com/?sig=a%2fb", "fbclid=x&sig=1", Some(true), "https://e.com/?sig=a%2fb&fbclid=x"),
            ("https://e.com/", "a=1", Some(false), "https://e.com/"),
            ("https://e.com/", "qr&a=1&qr=2", None, "https://e.com/?a=1&qr=2"),
            ("mailto:a@e.com", "bcc=x", None, "mailto:a@e.com"),
        ] {
            assert_eq!(query(destination.into(), visited, wanted), expected);
        }
    }

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn a_forwarded_path_keeps_the_host_and_stays_below(
            base in "/|/docs|/docs/",
            rest in "/(\\.|/|\\\\|%2[eEfF]|@|:|a|evil\\.com){0,7}",
        ) {
            if !climbs(&rest) {
                let destination = format!("https://e.com{base}?a#b");
                let url = url::Url::parse(&path(&destination, &rest)).unwrap();
                prop_assert_eq!((url.host_str(), url.query()), (Some("e.com"), Some("a")));
                let floor = format!("{}/", base.trim_end_matches('/'));
                prop_assert!(url.path().starts_with(&floor));
            }
        }
    }
}
