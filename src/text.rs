//! Checks and makes the short texts that several features share.

use rand::{
    RngExt, SeedableRng,
    distr::Alphanumeric,
    rngs::{StdRng, SysRng},
};

use crate::error::{Error, Result};

/// Trims one line of text that a person typed, and refuses control characters and excess length.
pub fn line<'a>(field: &str, text: &'a str, max_chars: usize) -> Result<&'a str> {
    let text = text.trim();
    if text.chars().nth(max_chars).is_some() {
        return Err(Error::invalid(field, format!("This can have at most {max_chars} characters.")));
    }
    match text.chars().find(|character| character.is_control()) {
        Some(control) => Err(control_character(field, control)),
        None => Ok(text),
    }
}

pub fn control_character(field: &str, control: char) -> Error {
    let name = match control {
        '\0' => "a NUL character".to_owned(),
        '\n' | '\r' => "a line break".to_owned(),
        other => format!("the control character U+{:04X}", u32::from(other)),
    };
    Error::invalid(field, format!("This cannot contain {name}."))
}

/// Unguessable base62 text, from a generator that the operating system seeds for this call alone.
pub fn random(length: usize) -> String {
    generator().sample_iter(Alphanumeric).take(length).map(char::from).collect()
}

pub fn random_bytes<const LENGTH: usize>() -> [u8; LENGTH] {
    generator().random()
}

fn generator() -> StdRng {
    StdRng::try_from_rng(&mut SysRng).expect("the operating system supplies randomness")
}
