//! Clicks and bots by quarter-hour.

use serde::{Deserialize, Serialize};

use crate::clicks::Quarter;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub clicks: u64,
    pub bots: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.clicks += other.clicks;
        self.bots += other.bots;
    }
}

/// Most additions come in order of time, so a list that is sorted now and then is quicker than a map.
#[derive(Default)]
pub struct Timeline {
    entries: Vec<(Quarter, Counts)>,
    /// How many entries the last sorting left.
    distinct: usize,
}

/// Each quarter-hour as its distance from the one before, which mostly takes one byte.
pub type Packed = Vec<(i32, Counts)>;

impl Timeline {
    pub fn add(&mut self, quarter: Quarter, counts: Counts) {
        match self.entries.last_mut() {
            Some((last, sum)) if *last == quarter => *sum += counts,
            _ => self.extend([(quarter, counts)]),
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.entries.iter().for_each(|&(quarter, counts)| self.add(quarter, counts));
    }

    pub fn absorb(&mut self, packed: Packed) {
        let mut number = 0;
        self.extend(packed.into_iter().map(|(distance, counts)| {
            number += distance;
            (Quarter(number), counts)
        }));
    }

    pub fn pack(&mut self) -> Packed {
        let mut last = 0;
        let distance = |&(Quarter(number), counts): &_| (number - std::mem::replace(&mut last, number), counts);
        self.in_order().iter().map(distance).collect()
    }

    /// Each quarter-hour that has anything, once.
    pub fn in_order(&mut self) -> &[(Quarter, Counts)] {
        self.entries.sort_by_key(|(quarter, _)| *quarter);
        self.entries.dedup_by(|(next, counts), (kept, sum)| (next == kept).then(|| *sum += *counts).is_some());
        self.distinct = self.entries.len();
        &self.entries
    }

    pub fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.entries.iter().for_each(|(_, counts)| total += *counts);
        total
    }

    fn extend(&mut self, entries: impl IntoIterator<Item = (Quarter, Counts)>) {
        if self.entries.len() > 2 * self.distinct + 4096 {
            self.in_order();
        }
        self.entries.extend(entries);
    }
}
