//! Codes: what may be one, and the key under which every spelling of one is looked up.

use std::borrow::Cow;

use compact_str::CompactString;
use icu_casemap::CaseMapper;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};
use unicode_properties::UnicodeEmoji;
use unicode_segmentation::UnicodeSegmentation;

use crate::{
    db::DomainId,
    error::{Error, Kind, Result},
    text,
};

pub const SHORT: usize = 7;
pub const LONG: usize = 22;
/// No code is longer, which keeps every key within what an index entry can hold.
pub const MOST_BYTES: usize = 1024;
/// The most `/`-separated parts of an alias.
pub const MOST_PARTS: usize = 8;
const MOST_CHARS: usize = 64;

const RESERVED: &[&str] = &[
    "admin",
    "api",
    "app",
    "dashboard",
    "health",
    "login",
    "logout",
    "metrics",
    "rest",
    "sign-in",
    "signin",
    "signup",
];
const EMOJI_STYLE: char = '\u{FE0F}';
const JOINERS: [char; 2] = ['\u{200C}', '\u{200D}'];

/// What the filter, the cache and the change log know an address by.
pub type Key = (DomainId, CompactString);

/// One way to reach a link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub domain: DomainId,
    pub code: String,
    pub generated: bool,
}

impl Address {
    pub fn generate(domain: DomainId, length: usize) -> Self {
        Self { domain, code: text::random(length), generated: true }
    }

    /// Keeps `typed` as it is, or refuses it with the reason.
    pub fn alias(domain: DomainId, typed: &str) -> Result<Self> {
        match fault_in_alias(typed) {
            Some(reason) => Err(Error::invalid("alias", reason)),
            None => Ok(Self { domain, code: typed.to_owned(), generated: false }),
        }
    }

    pub fn key(&self) -> Key {
        (self.domain, key(&self.code))
    }

    /// The keys of the links that could forward this address as a path: `docs` for `docs/intro`.
    pub fn parent_keys(&self) -> impl Iterator<Item = Key> {
        self.code.match_indices('/').map(|(slash, _)| (self.domain, key(&self.code[..slash])))
    }
}

pub(super) fn alias_taken(alias: &str) -> Error {
    Error::new(Kind::Conflict, "alias_taken", format!("“{alias}” is taken. Choose another alias.")).at("alias")
}

fn fault_in_alias(alias: &str) -> Option<String> {
    let is_emoji = |c: char| !c.is_ascii() && c.is_emoji_char_or_emoji_component();
    let is_attached = |c: char| is_combining_mark(c) || JOINERS.contains(&c);
    let is_allowed = |c: char| c.is_alphanumeric() || "-_./".contains(c) || is_emoji(c) || is_attached(c);

    let reason = if alias.len() > MOST_BYTES || !(1..=MOST_CHARS).contains(&alias.graphemes(true).count()) {
        format!("An alias has 1 to {MOST_CHARS} characters.")
    } else if let Some(stray) = alias.chars().find(|&c| !is_allowed(c)) {
        let stray = if stray == ' ' { "a space".to_owned() } else { format!("“{}”", stray.escape_debug()) };
        format!("An alias cannot contain {stray}. Use letters, digits, emoji, - and _, with . or / inside.")
    } else if alias.starts_with(is_attached) {
        "An alias cannot begin with an accent or an invisible character.".to_owned()
    } else if fold(alias).split('/').any(|part| part.is_empty() || part.starts_with('.') || part.ends_with('.')) {
        "A . or / can stand only inside an alias, between other characters.".to_owned()
    } else if alias.split('/').count() > MOST_PARTS {
        format!("An alias can have at most {MOST_PARTS} parts between slashes.")
    } else if is_reserved(&key(alias)) || is_application_path(&format!("/{}", key(alias))) {
        format!("“{alias}” is reserved. Choose another alias.")
    } else {
        return None;
    };
    Some(reason)
}

pub fn is_reserved(key: &str) -> bool {
    RESERVED.contains(&key)
}

/// Whether two spellings are one code, however their accents are composed.
pub fn same(code: &str, spelling: &str) -> bool {
    code == spelling || (!code.is_ascii() && code.nfc().eq(spelling.nfc()))
}

/// The paths that Waypost keeps for itself. It will never take another.
pub fn is_application_path(path: &str) -> bool {
    matches!(path, "/" | "/yourls-api.php" | "/robots.txt" | "/favicon.ico")
        || ["/app/", "/api/", "/rest/", "/.well-known/"].iter().any(|prefix| path.starts_with(prefix))
}

/// What text around a link leaves stuck to its end, and the `+` that asks for a preview.
pub fn is_trailing(character: char) -> bool {
    "/.,;:!?)]}>'\"+ …”’»。、，！？）」』】".contains(character)
}

pub fn key(spelling: &str) -> CompactString {
    let mut key = CompactString::from(fold(spelling));
    let kept = key.trim_end_matches(is_trailing).len();
    if kept > 0 {
        key.truncate(kept);
    }
    key
}

/// Removes the differences that people do not see or mean: case, composition and emoji style.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let decomposed: String = text.nfd().filter(|&c| c != EMOJI_STYLE).collect();
    CaseMapper::new().fold_string(&decomposed).nfc().collect()
}

/// The code as it is written in a URL's path.
pub fn in_path(code: &str) -> Cow<'_, str> {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/').remove(b'~').remove(b'+');
    utf8_percent_encode(code, ESCAPED).into()
}

/// Of the addresses on one key, the one that `spelling` means: exact first, then forgiving.
pub fn meant<'a, T>(spelling: &str, on_key: &'a [T], address: impl Fn(&T) -> (&str, bool)) -> Option<&'a T> {
    let mut spelling = spelling;
    loop {
        let is_exact = |item: &&T| same(address(item).0, spelling);
        // Folding a generated code would make it 45 times easier to guess.
        let is_alias_in_other_case = |item: &&T| matches!(address(item), (code, false) if fold(code) == fold(spelling));
        if let Some(item) = on_key.iter().find(is_exact).or_else(|| on_key.iter().find(is_alias_in_other_case)) {
            return Some(item);
        }
        spelling = spelling.strip_suffix(is_trailing)?;
    }
}

#[cfg(test)]
mod tests {
    use percent_encoding::percent_decode_str;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{jumble, seeded};

    fn alias(typed: &str) -> Result<Address> {
        Address::alias(DomainId::DEFAULT, typed)
    }

    fn reaches(spelling: &str, address: &Address) -> bool {
        let on_key = std::slice::from_ref(address);
        key(spelling) == key(&address.code) && meant(spelling, on_key, |a| (&a.code, a.generated)).is_some()
    }

    #[test]
    fn aliases_of_any_script_are_kept_as_typed() {
        for typed in ["Spring-Sale", "메뉴", "e\u{301}", "हिन्दी", "👩‍👩‍👧", "🇩🇪", "1️⃣", "v1.2/notes", "_"]
        {
            assert_eq!(alias(typed).unwrap().code, typed);
        }
    }

    #[test]
    fn unusable_aliases_are_refused() {
        let long = "a".repeat(65);
        let refused = ["", "a?b", "a#b", "..", "a/../b", "a//b", "/a", "a.", "a b", "a+", "a%41", "\u{200D}", &long];
        for typed in refused.into_iter().chain(["login", "LOGIN", "app/x", "Robots.txt", "a.\u{FE0F}"]) {
            assert!(alias(typed).is_err(), "{typed:?}");
        }
    }

    #[test]
    fn an_exact_code_wins_over_a_forgiven_one() {
        let on_key = ["aB", "Ab", "ab+"];
        let pick = |spelling| meant(spelling, &on_key, |code| (code, false)).copied();
        assert_eq!([pick("Ab"), pick("Ab."), pick("ab+"), pick("AB")], ["Ab", "Ab", "ab+", "aB"].map(Some));
    }

    #[test]
    fn generated_codes_use_the_whole_alphabet_evenly() {
        let mut counts = std::collections::HashMap::new();
        for _ in 0..20_000 {
            let code = Address::generate(DomainId::DEFAULT, SHORT).code;
            assert_eq!(code.len(), 7);
            code.chars().for_each(|c| *counts.entry(c).or_insert(0) += 1);
        }
        // 2,258 each, give or take 47. Modulo bias would put eight of them near 2,734.
        assert_eq!(counts.len(), 62);
        assert!(counts.values().all(|count| (1_930..2_590).contains(count)), "{counts:?}");
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn every_accepted_alias_resolves(typed in "[a-cA-Cßİıéσς메😀\u{301}\u{FE0F}./_+-]{1,6}|\\PC{1,3}", tail in "[/.,)]{0,2}") {
            if let Ok(address) = alias(&typed) {
                let url = url::Url::parse(&format!("https://s.example/{}", in_path(&address.code))).unwrap();
                let visited = percent_decode_str(&url.path()[1..]).decode_utf8().unwrap();
                prop_assert!(!is_application_path(url.path()));
                for spelling in [visited.to_string(), visited.nfd().collect(), visited.to_ascii_uppercase()] {
                    prop_assert!(reaches(&(spelling + &tail), &address));
                }
            }
        }

        #[test]
        fn a_generated_code_forgives_punctuation_but_not_case(code in "[a-z][0-9a-zA-Z]{6}") {
            let address = Address { domain: DomainId::DEFAULT, code: code.clone(), generated: true };
            prop_assert!(reaches(&(code.clone() + ")."), &address));
            prop_assert!(!reaches(&code.to_uppercase(), &address));
        }

        #[test]
        fn any_spelling_has_one_key_and_survives_a_url(spelling in jumble("a¦A¦ß¦İ¦ς¦ᾳ¦\u{301}¦\u{345}¦\u{FE0F}¦\u{37E}¦.¦/¦%¦)")) {
            prop_assert_eq!(key(&spelling), key(&spelling.nfd().collect::<String>()));
            prop_assert_eq!(key(&spelling), key(&spelling.to_ascii_uppercase()));
            prop_assert_eq!(percent_decode_str(&in_path(&spelling)).decode_utf8().unwrap().into_owned(), spelling.as_str());
            prop_assert!(alias(&spelling).ok().is_none_or(|address| !address.key().1.is_empty()));
        }
    }
}
