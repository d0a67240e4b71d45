//! Shared by unit tests.

use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

/// The same cases on every run. `PROPTEST_CASES` asks for more.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2027), failure_persistence: None, ..Config::default() }
}

/// A parser's own words, given with `¦` between them, in any order and mixed with any characters.
pub fn jumble(words: &'static str) -> impl Strategy<Value = String> {
    let word = select(words.split('¦').collect::<Vec<_>>()).prop_map(str::to_owned);
    vec(prop_oneof![9 => word, 1 => any::<char>().prop_map(String::from)], 0..24).prop_map(|words| words.concat())
}
