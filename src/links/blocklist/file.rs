//! Reads a hosts file, or a list with one host or URL on each line.

use url::Url;

use crate::accounts::Host;

pub const MOST_FILE_BYTES: usize = 100 << 20;

#[derive(Debug, Default, PartialEq)]
pub struct Parsed {
    /// Sorted, and each once.
    pub hosts: Vec<String>,
    /// The numbers of the lines that name no host.
    pub skipped: Vec<usize>,
}

pub fn parse(text: &str) -> Parsed {
    let mut parsed = Parsed::default();
    for (index, line) in text.trim_start_matches('\u{FEFF}').lines().enumerate() {
        let mut words = line.split_whitespace().take_while(|word| !word.starts_with(['#', '!', ';'])).peekable();
        let Some(first) = words.next() else { continue };
        let names: Vec<&str> = match words.peek() {
            None => vec![first],
            // In a hosts file the address is where the names are sent, and is not itself blocked.
            Some(_) if first.split('%').next().is_some_and(|ip| ip.parse::<std::net::IpAddr>().is_ok()) => words
                .filter(|name| name.contains('.') && !["localhost.localdomain", "0.0.0.0"].contains(name))
                .collect(),
            Some(_) => vec![line],
        };
        match names.into_iter().map(host).collect::<Option<Vec<_>>>() {
            Some(hosts) => parsed.hosts.extend(hosts),
            None => parsed.skipped.push(index + 1),
        }
    }
    parsed.hosts.sort_unstable();
    parsed.hosts.dedup();
    parsed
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
    use super::*;

    #[test]
    fn hosts_files_and_plain_lists_are_read_alike() {
        let text = "\u{FEFF}# A feed\r\n127.0.0.1 localhost localhost.localdomain\n::1 ip6-localhost\n0.0.0.0 0.0.0.0\n\n\
                    0.0.0.0\ta.example B.example # two\n*.c.example\nhttps://d.example/login?x#y\n192.0.2.1\n\
                    a.example.\ncom\nnot a host\n404\n";
        let hosts = ["192.0.2.1", "a.example", "b.example", "c.example", "d.example"].map(String::from).to_vec();
        assert_eq!(parse(text), Parsed { hosts, skipped: vec![11, 12, 13] });
    }
}
