//! Clicks by value, in bounded space. The rarest values are counted together, so the sum stays exact.

use std::{cmp::Reverse, hash::Hash};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

const MOST_IN_MEMORY: usize = 110_000;

pub struct Tally<K> {
    pub counts: HashMap<K, u64>,
    /// The clicks of values that were trimmed.
    pub other: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Packed<K> {
    pub counts: Vec<(K, u64)>,
    pub other: u64,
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

    pub fn absorb(&mut self, packed: Packed<impl Into<K>>) {
        self.other += packed.other;
        self.bound();
        self.counts.reserve(packed.counts.len());
        packed.counts.into_iter().for_each(|(value, clicks)| *self.counts.entry(value.into()).or_default() += clicks);
    }

    pub fn merge(&mut self, other: &Self) {
        self.other += other.other;
        other.counts.iter().for_each(|(value, clicks)| self.add(value.clone(), *clicks));
    }

    /// The `most` commonest values, in no order.
    pub fn top(self, most: usize) -> Packed<K> {
        let mut counts: Vec<_> = self.counts.into_iter().collect();
        if counts.len() <= most {
            return Packed { counts, other: self.other };
        }
        counts.select_nth_unstable_by(most, |one, other| (Reverse(one.1), &one.0).cmp(&(Reverse(other.1), &other.0)));
        let trimmed: u64 = counts.drain(most..).map(|(_, clicks)| clicks).sum();
        Packed { counts, other: self.other + trimmed }
    }

    fn bound(&mut self) {
        if self.counts.len() >= MOST_IN_MEMORY {
            let kept = std::mem::take(self).top(MOST_IN_MEMORY / 2);
            *self = Self { counts: kept.counts.into_iter().collect(), other: kept.other };
        }
    }
}
