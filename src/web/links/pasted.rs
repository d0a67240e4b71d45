//! Tells apart the addresses that were pasted into one field.

use crate::links::looks_like_address;

/// A space can be part of an address, so it separates two only before a scheme, or where each word is a host with a path.
pub fn addresses(text: &str) -> Vec<&str> {
    let are_all_addresses = text.split_whitespace().all(|word| word.contains('/') && looks_like_address(word));
    let starts_address = |(at, gap): &(usize, &str)| {
        are_all_addresses
            || *gap != " "
            || ["http://", "https://"].iter().any(|scheme| text[at + 1..].starts_with(scheme))
    };
    let cuts: Vec<usize> =
        text.match_indices([' ', '\t', '\r', '\n']).filter(starts_address).map(|(at, _)| at).collect();
    let pieces = [0]
        .iter()
        .chain(&cuts)
        .zip(cuts.iter().chain([&text.len()]))
        .map(|(start, end)| text[*start..*end].trim())
        .filter(|url| !url.is_empty())
        .collect::<Vec<_>>();
    if pieces.len() > 1 { pieces.into_iter().map(|url| url.trim_end_matches([',', ';'])).collect() } else { vec![text] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_space_separates_only_what_cannot_be_one_address() {
        assert_eq!(addresses("a.example/1, b.example/2"), ["a.example/1", "b.example/2"]);
        assert_eq!(addresses("a.example\tb.example"), ["a.example", "b.example"]);
        assert_eq!(addresses("a.example/my file https://b.example"), ["a.example/my file", "https://b.example"]);
        assert_eq!(addresses("a.example/my file.pdf"), ["a.example/my file.pdf"]);
    }
}
