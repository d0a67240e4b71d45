//! What is known about a set of clicks. Summaries merge, so rows and rollups end in the same figures.

mod tally;
mod timeline;
mod visitors;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

pub use self::{
    tally::Tally,
    timeline::{Counts, Timeline},
    visitors::Visitors,
};
use super::{Click, Dimension, Quarter, Span};
use crate::{
    db::LinkId,
    error::{Error, Result},
};

/// In one dimension of one stored summary.
const MOST_VALUES: usize = 1000;

/// Everything but the timeline leaves bots out.
#[derive(Default)]
pub struct Summary {
    pub timeline: Timeline,
    pub visitors: Visitors,
    pub links: Tally<LinkId>,
    /// By dimension. Clicks without a value are not listed.
    pub values: [Tally<CompactString>; Dimension::COUNT],
}

/// A summary as it is stored, in postcard's format. A reader may leave a part empty to skip it.
pub struct Packed<B = Vec<u8>> {
    pub timeline: B,
    pub visitors: B,
    pub breakdowns: B,
}

type PackedBreakdowns<'a> = (tally::Top<LinkId>, Vec<tally::PackedText<'a>>);

impl Summary {
    pub fn add(&mut self, click: &Click<'_>) {
        let counts = Counts { clicks: (!click.is_bot).into(), bots: click.is_bot.into() };
        self.timeline.add(Quarter::containing(click.at), counts);
        if click.is_bot {
            return;
        }
        self.visitors.insert(click.visitor, click.at);
        self.links.add(click.link, 1);
        for (tally, value) in self.values.iter_mut().zip(click.values).filter(|(_, value)| !value.is_empty()) {
            tally.add(value, 1);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.timeline.merge(&other.timeline);
        self.visitors.merge(&other.visitors);
        self.links.merge(&other.links);
        self.values.iter_mut().zip(&other.values).for_each(|(tally, other)| tally.merge(other));
    }

    pub fn absorb(&mut self, packed: &Packed<&[u8]>) -> Result<()> {
        self.timeline.absorb(decode(packed.timeline)?);
        if !packed.visitors.is_empty() {
            self.visitors.absorb(decode(packed.visitors)?);
        }
        if !packed.breakdowns.is_empty() {
            let (links, values): PackedBreakdowns<'_> = decode(packed.breakdowns)?;
            self.links.absorb(links.counts.into_iter(), links.other);
            self.values.iter_mut().zip(values).for_each(|(tally, packed)| tally.absorb_text(packed));
        }
        Ok(())
    }

    pub fn pack(mut self, span: Span) -> Packed {
        // In a few hours even a popular value may have just one click, and a day is built from these.
        let most = if span == Span::ThreeHours { 4 * MOST_VALUES } else { MOST_VALUES };
        let breakdowns = (self.links.top(most), Vec::from(self.values.map(|tally| tally.pack_text(most))));
        Packed {
            timeline: encode(&self.timeline.pack()),
            visitors: encode(&self.visitors.pack()),
            breakdowns: encode(&breakdowns),
        }
    }

    /// What a reader may take for [`Packed::visitors`], if no other summary has any of these visitors.
    pub fn pack_head_count(&self) -> Vec<u8> {
        encode(&visitors::Packed::Counted(self.visitors.head_count()))
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_vec(value).expect("writing to memory cannot fail")
}

fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(Error::internal)
}
