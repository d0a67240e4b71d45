//! A click, and the dimensions by which clicks are broken down.

use serde::{Deserialize, Serialize};

use crate::db::{LinkId, WorkspaceId};

/// Spools and rollups store values in this order, so a new dimension goes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dimension {
    Country,
    Region,
    City,
    Device,
    Browser,
    Os,
    Referrer,
    Language,
    Via,
    UtmSource,
    UtmMedium,
    UtmCampaign,
    Destination,
}

impl Dimension {
    pub const COUNT: usize = 13;
    pub const ALL: [Self; Self::COUNT] = {
        use Dimension::*;
        [
            Country,
            Region,
            City,
            Device,
            Browser,
            Os,
            Referrer,
            Language,
            Via,
            UtmSource,
            UtmMedium,
            UtmCampaign,
            Destination,
        ]
    };

    /// The name of its column, and of its filter.
    pub fn name(self) -> &'static str {
        const NAMES: [&str; Dimension::COUNT] = [
            "country",
            "region",
            "city",
            "device",
            "browser",
            "os",
            "referrer",
            "language",
            "via",
            "utm_source",
            "utm_medium",
            "utm_campaign",
            "destination",
        ];
        NAMES[self as usize]
    }
}

/// All that is ever stored about a click.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Click<'a> {
    pub workspace: WorkspaceId,
    pub link: LinkId,
    /// Microseconds since 1970.
    pub at: i64,
    pub visitor: u64,
    pub is_bot: bool,
    /// One for each dimension, empty if it is not known.
    #[serde(borrow)]
    pub values: [&'a str; Dimension::COUNT],
}

impl Click<'_> {
    pub fn append_to(&self, records: &mut Vec<u8>) {
        postcard::serialize_with_flavor(self, records).expect("writing to memory cannot fail");
    }
}

/// Reads values that were written one after another, each with its offset.
pub(super) fn records<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> impl Iterator<Item = (usize, T)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let (value, rest) = postcard::take_from_bytes(&bytes[offset..]).ok()?;
        Some((std::mem::replace(&mut offset, bytes.len() - rest.len()), value))
    })
}
