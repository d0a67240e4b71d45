//! Reads a hosts file, or a list with one host or URL on each line.

use std::collections::BTreeSet;

use url::Url;

use crate::accounts::Host;

pub const MOST_FILE_BYTES: usize = 100 << 20;
pub const MOST_LINE_BYTES: usize = 8192;

#[derive(Debug, Default, PartialEq)]
pub struct Parsed {
    pub hosts: BTreeSet<String>,
    /// The numbers of the lines that name no host.
    pub skipped: Vec<usize>,
}

/// It stops once it has more than `most` hosts or skipped lines, which bounds its memory.
pub fn parse(content: &[u8], most: usize) -> Parsed {
    let mut parsed = Parsed::default();
    for (index, line) in content.split(|byte| *byte == b'\n').enumerate() {
        // A comment may be in any encoding, and U+FFFD is part of no host.
        match (line.len() <= MOST_LINE_BYTES).then(|| hosts_on(&String::from_utf8_lossy(line))).flatten() {
            Some(hosts) => parsed.hosts.extend(hosts),
            None => parsed.skipped.push(index + 1),
        }
        if parsed.hosts.len().max(parsed.skipped.len()) > most {
            break;
        }
    }
    parsed
}

fn hosts_on(line: &str) -> Option<Vec<String>> {
    let line = line.trim_start_matches('\u{FEFF}');
    let mut words = line.split_whitespace().take_while(|word| !word.starts_with(['#', '!', ';'])).peekable();
    let Some(first) = words.next() else { return Some(Vec::new()) };
    match words.peek() {
        None => Some(vec![host(first)?]),
        // In a hosts file the address is where the names are sent, and is not itself blocked.
        Some(_) if first.split('%').next().is_some_and(|ip| ip.parse::<std::net::IpAddr>().is_ok()) => words
            .filter(|name| name.contains('.') && !["localhost.localdomain", "0.0.0.0"].contains(name))
            .map(host)
            .collect(),
        Some(_) => Some(vec![host(line)?]),
    }
}

/// The host that a name, an IP address or a URL stands for.
pub fn host(word: &str) -> Option<String> {
    let url = word.contains("://").then(|| Url::parse(word).ok()).flatten();
    let name = url.as_ref().and_then(Url::host_str).unwrap_or(word);
    let name = name.split('#').next()?.trim_start_matches("*.");
    Host::name("host", name).ok().map(String::from).or_else(|| {
        // Not url's parser, to which a line that holds only a number is an address.
        let address = name.trim_matches(['[', ']']).parse::<std::net::IpAddr>().ok()?.to_canonical();
        Some(if address.is_ipv6() { format!("[{address}]") } else { address.to_string() })
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{jumble, seeded};

    #[test]
    fn hosts_files_and_plain_lists_are_read_alike() {
        let text = "\u{FEFF}# A feed\r\n127.0.0.1 localhost localhost.localdomain\n::1 ip6-localhost\n0.0.0.0 0.0.0.0\n\n\
                    0.0.0.0\ta.example B.example # two\n*.c.example\nhttps://d.example/login?x#y\n192.0.2.1\n\
                    a.example.\ncom\nnot a host\n404\n";
        let hosts = ["192.0.2.1", "a.example", "b.example", "c.example", "d.example"].map(String::from).into();
        assert_eq!(parse(text.as_bytes(), 100), Parsed { hosts, skipped: vec![11, 12, 13] });
    }

    #[test]
    fn reading_stops_at_the_limits() {
        assert_eq!(parse(b"a.b\na.b\na.b\nb.b\nc.b\nd.b\n", 2).hosts.len(), 3);
        assert_eq!(parse(&b"x\n".repeat(9), 2).skipped, [1, 2, 3]);
        assert_eq!(parse(format!("0.0.0.0{}", " a.b".repeat(3000)).as_bytes(), 2).skipped, [1]);
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn every_host_is_as_a_browser_would_send_it(text in jumble("0.0.0.0 ¦::1¦[¦]¦A¦b.¦ü¦1¦.¦*.¦https://¦/¦#¦%¦ ¦\n¦\n¦\r\n")) {
            for found in parse(text.as_bytes(), 100).hosts {
                let url = Url::parse(&format!("https://{found}/")).unwrap();
                prop_assert_eq!(url.host_str(), Some(found.as_str()));
                prop_assert_eq!(host(&found), Some(found));
            }
        }
    }
}
