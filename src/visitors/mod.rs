//! What a request says about its visitor.

mod agent;
mod bots;
mod locator;

use std::{
    hash::{Hash, Hasher},
    net::{IpAddr, Ipv6Addr},
};

use siphasher::sip::SipHasher13;

pub use self::{
    agent::{Agent, Device, System},
    bots::Visitor,
    locator::{Locator, Place},
};

/// The query parameter that a link's QR code adds.
pub const QR_MARKER: &str = "qr";

/// What a link's rules can ask about.
#[derive(Clone, Copy, Default)]
pub struct Traits<'a> {
    pub agent: Agent,
    pub country: &'a str,
    pub language: &'a str,
    /// The same for one visitor on every node and day. It is never stored.
    pub fingerprint: u64,
}

/// Tells visitors apart, and says nothing about them to anyone without the key.
pub fn fingerprint(key: &[u8; 16], client: IpAddr, user_agent: &str) -> u64 {
    let mut hasher = SipHasher13::new_with_key(key);
    network(client).hash(&mut hasher);
    hasher.write(user_agent.as_bytes());
    hasher.finish()
}

/// What counts as one client. With IPv6 that is a /64, within which a device picks addresses freely.
pub fn network(client: IpAddr) -> IpAddr {
    match client.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

/// The first tag of an `Accept-Language` header, such as `pt-BR`, or nothing.
pub fn language(header: &str) -> &str {
    let tag = header.split([',', ';']).next().unwrap_or_default().trim();
    let primary = primary_language(tag);
    if (2..=3).contains(&primary.len()) && primary.bytes().all(|byte| byte.is_ascii_alphabetic()) { tag } else { "" }
}

pub fn primary_language(tag: &str) -> &str {
    tag.split(['-', '_']).next().unwrap_or_default()
}

/// The host of a `Referer` header without `www.`, or nothing. Browsers send it already normalised.
pub fn referrer_host(header: &str) -> &str {
    let Some((_, rest)) = header.split_once(':') else { return "" };
    let Some(rest) = rest.strip_prefix("//") else { return "" };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let mut host = authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    let is_host = host.len() <= 253 && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    // Every one, so that a listed host is left as it is when it comes back as a filter.
    while let Some((start, rest)) = host.split_at_checked(4)
        && start.eq_ignore_ascii_case("www.")
    {
        host = rest;
    }
    if is_host { host } else { "" }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{jumble, seeded};

    #[test]
    fn only_the_host_of_a_referrer_is_kept() {
        for (header, host) in [
            ("https://www.example.com/private?token=1", "example.com"),
            ("https://WWW.www.example.com/", "example.com"),
            ("https://name:secret@example.com:8443/", "example.com"),
            ("android-app://com.google.android.gm/", "com.google.android.gm"),
            ("https://example.com/\"><script>", "example.com"),
            ("https://\"><script>", ""),
            ("nonsense", ""),
        ] {
            assert_eq!(referrer_host(header), host);
        }
    }

    #[test]
    fn the_first_language_counts() {
        assert_eq!(["pt-BR,pt;q=0.9", "de;q=0.5", "*", "", "<b>"].map(language), ["pt-BR", "de", "", "", ""]);
    }

    #[test]
    fn an_ipv6_client_is_its_network() {
        let of = |address: &str| network(address.parse().unwrap()).to_string();
        assert_eq!([of("2001:db8::1:2:3:4"), of("::ffff:192.0.2.1")], ["2001:db8::", "192.0.2.1"]);
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn any_header_gives_a_plain_language_or_none(header in jumble("de¦pt¦-¦_¦BR¦,¦;q=0.5¦ ¦*¦é")) {
            let primary = primary_language(language(&header));
            prop_assert!(matches!(primary.len(), 0 | 2 | 3) && primary.chars().all(|c| c.is_ascii_alphabetic()));
        }

        #[test]
        fn any_referrer_gives_a_plain_host_or_none(start in "(https://)?", rest in jumble("www.¦a.example¦/¦:¦@¦?¦#¦[¦<¦é")) {
            let header = start + &rest;
            let host = referrer_host(&header);
            prop_assert!(host.len() <= 253 && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)));
            let with_secret = format!("https://b.example/{rest}");
            prop_assert_eq!(referrer_host(&with_secret), "b.example");
        }
    }
}
