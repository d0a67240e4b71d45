//! The client's address, which a proxy is believed about only if it is trusted.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, HeaderName, request::Parts},
};
use ipnet::IpNet;

use super::App;

static FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");

/// The other end of the connection.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

#[derive(Clone, Copy)]
pub struct Client(pub IpAddr);

impl Client {
    /// Reads `X-Forwarded-For` from the right, since a client can write anything at its left.
    pub fn behind(Peer(peer): Peer, headers: &HeaderMap, trusted: &[IpNet]) -> Self {
        let lines = headers.get_all(&FORWARDED_FOR).iter().rev();
        let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b',')).map(parse_hop);
        let mut client = peer.to_canonical();
        while trusted.iter().any(|network| network.contains(&client))
            && let Some(Some(hop)) = hops.next()
        {
            client = hop.to_canonical();
        }
        Self(client)
    }
}

/// Some proxies add the port.
fn parse_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop.trim_ascii()).ok()?;
    hop.parse().or_else(|_| hop.parse().map(|address: SocketAddr| address.ip())).ok()
}

impl FromRequestParts<App> for Client {
    type Rejection = !;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, !> {
        let peer = parts.extensions.get().copied().unwrap_or(Peer(Ipv4Addr::UNSPECIFIED.into()));
        Ok(Self::behind(peer, &parts.headers, &app.config.trusted_proxies))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{jumble, seeded};

    #[test]
    fn forwarded_addresses_count_only_as_far_as_proxies_are_trusted() {
        for (peer, forwarded, client) in [
            ("192.0.2.9", "198.51.100.1", "192.0.2.9"),
            ("10.0.0.1", "203.0.113.6, 198.51.100.1, 10.0.0.2", "198.51.100.1"),
            ("::ffff:10.0.0.1", "[2001:db8::1]:443", "2001:db8::1"),
            ("10.0.0.1", "198.51.100.1, unknown", "10.0.0.1"),
        ] {
            let headers = HeaderMap::from_iter([(FORWARDED_FOR.clone(), forwarded.parse().unwrap())]);
            let found = Client::behind(Peer(peer.parse().unwrap()), &headers, &["10.0.0.0/8".parse().unwrap()]);
            assert_eq!(found.0.to_string(), client);
        }
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn nothing_that_a_client_writes_changes_its_address(forged in jumble("10.0.0.2¦192.0.2.1¦::1¦,¦, ¦:80¦[¦]¦é")) {
            let client = |peer: [u8; 4], header: &str| {
                let header = axum::http::HeaderValue::from_bytes(header.replace(char::is_control, "").as_bytes());
                let headers = HeaderMap::from_iter([(FORWARDED_FOR.clone(), header.unwrap())]);
                Client::behind(Peer(peer.into()), &headers, &["10.0.0.0/8".parse().unwrap()]).0
            };
            let (proxy, visitor) = ([10, 0, 0, 1], [198, 51, 100, 1]);
            prop_assert_eq!(client(visitor, &forged), IpAddr::from(visitor));
            prop_assert_eq!(client(proxy, &format!("{forged}, 198.51.100.1")), IpAddr::from(visitor));
            prop_assert_eq!(client(proxy, &forged), client(proxy, &forged).to_canonical());
        }
    }
}
