//! Clicks by value, in bounded space. The rarest values are counted together, so the sum stays exact.

use std::{borrow::Cow, cmp::Reverse, hash::Hash};

use compact_str::CompactString;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

const MOST_IN_MEMORY: usize = 110_000;

pub struct Tally<K> {
    pub counts: HashMap<K, u64>,
    /// The clicks of values that were trimmed.
    pub other: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Top<K> {
    pub counts: Vec<(K, u64)>,
    pub other: u64,
}

/// The values lie end to end, so that reading checks one text rather than thousands.
#[derive(Serialize, Deserialize)]
pub struct PackedText<'a> {
    #[serde(borrow)]
    values: Cow<'a, str>,
    by_length: Top<usize>,
}

impl<K> Default for Tally<K> {
    fn default() -> Self {
        Self { counts: HashMap::default(), other: 0 }
    }
}

impl<K: Hash + Ord + Clone> Tally<K> {
    pub fn add(&mut self, value: impl Into<K>, clicks: u64) {
        self.bound();
        *self.counts.entry(value.into()).or_default() += clicks;
    }

    pub fn absorb(&mut self, counts: impl ExactSizeIterator<Item = (impl Into<K>, u64)>, other: u64) {
        self.other += other;
        self.bound();
        if self.counts.capacity() < self.counts.len() + counts.len() {
            // Ample, since each growth moves every entry.
            self.counts.reserve(counts.len() + self.counts.len().min(MOST_IN_MEMORY / 10) * 2);
        }
        counts.for_each(|(value, clicks)| *self.counts.entry(value.into()).or_default() += clicks);
    }

    pub fn merge(&mut self, other: &Self) {
        self.absorb(other.counts.iter().map(|(value, clicks)| (value.clone(), *clicks)), other.other);
    }

    /// The `most` commonest values, in no order.
    pub fn top(self, most: usize) -> Top<K> {
        let mut counts: Vec<_> = self.counts.into_iter().collect();
        if counts.len() <= most {
            return Top { counts, other: self.other };
        }
        counts.select_nth_unstable_by(most, |one, other| (Reverse(one.1), &one.0).cmp(&(Reverse(other.1), &other.0)));
        let trimmed: u64 = counts.drain(most..).map(|(_, clicks)| clicks).sum();
        Top { counts, other: self.other + trimmed }
    }

    fn bound(&mut self) {
        if self.counts.len() >= MOST_IN_MEMORY {
            let kept = std::mem::take(self).top(MOST_IN_MEMORY / 2);
            *self = Self { counts: kept.counts.into_iter().collect(), other: kept.other };
        }
    }
}

impl Tally<CompactString> {
    pub fn pack_text(self, most: usize) -> PackedText<'static> {
        let Top { counts, other } = self.top(most);
        PackedText {
            values: counts.iter().map(|(value, _)| value.as_str()).collect(),
            by_length: Top { counts: counts.iter().map(|(value, clicks)| (value.len(), *clicks)).collect(), other },
        }
    }

    pub fn absorb_text(&mut self, PackedText { values, by_length }: PackedText<'_>) {
        let mut end = 0;
        let counts = by_length.counts.into_iter().map(|(length, clicks)| {
            end += length;
            (&values[end - length..end], clicks)
        });
        self.absorb(counts, by_length.other);
    }
}
