//! Counts each UTC day's distinct visitor hashes: exactly while they are few, then with a HyperLogLog sketch.

use std::borrow::Cow;

use foldhash::{HashSet, fast::FixedState};
use hyperloglockless::HyperLogLog;
use serde::{Deserialize, Serialize};

/// A standard error of 0.57%, in 32 KB.
const PRECISION: u32 = 15;
const MOST_EXACT: usize = 4000;
/// As much of each hash as is kept. Two of 4,000 are alike once in 130,000 times.
const HASH_BYTES: usize = 5;
const RANK_BITS: u32 = 8 * HASH_BYTES as u32 - PRECISION;
const DAY_MICROS: i64 = 86_400_000_000;

#[derive(Default)]
pub struct Visitors {
    /// Empty once there is a sketch.
    hashes: HashSet<u64>,
    /// The registers are kept bare, because they are stored, and because bare bytes merge many times faster.
    sketch: Vec<u8>,
    /// Those of other days, of whom only the number is known.
    counted: HeadCount,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct HeadCount {
    pub count: u64,
    pub is_estimate: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Packed<'a> {
    /// Little-endian, one after another.
    Exact(#[serde(borrow)] Cow<'a, [u8]>),
    Sketch(&'a [u8]),
    Counted(HeadCount),
}

impl Visitors {
    pub fn insert(&mut self, hash: u64, at_micros: i64) {
        // The hash's key changes daily too, but not at the very same instant.
        let day = at_micros.div_euclid(DAY_MICROS).cast_unsigned().wrapping_mul(0x9E37_79B9_7F4A_7C15);
        self.see((hash ^ day) >> (64 - 8 * HASH_BYTES));
    }

    pub fn merge(&mut self, other: &Self) {
        self.absorb(other.pack());
    }

    pub fn absorb(&mut self, packed: Packed<'_>) {
        match packed {
            Packed::Exact(bytes) => {
                let mut hashes =
                    bytes.as_chunks().0.iter().map(|&[a, b, c, d, e]| u64::from_le_bytes([a, b, c, d, e, 0, 0, 0]));
                self.hashes.reserve(if self.sketch.is_empty() { hashes.len() } else { 0 });
                while self.sketch.is_empty()
                    && let Some(hash) = hashes.next()
                {
                    self.see(hash);
                }
                hashes.for_each(|hash| observe(&mut self.sketch, hash));
            }
            Packed::Sketch(other) => {
                self.sketch().iter_mut().zip(other).for_each(|(own, other)| *own = *other.max(own))
            }
            Packed::Counted(HeadCount { count, is_estimate }) => {
                self.counted.count += count;
                self.counted.is_estimate |= is_estimate;
            }
        }
    }

    pub fn pack(&self) -> Packed<'_> {
        if self.sketch.is_empty() {
            Packed::Exact(self.hashes.iter().flat_map(|hash| hash.to_le_bytes().into_iter().take(HASH_BYTES)).collect())
        } else {
            Packed::Sketch(&self.sketch)
        }
    }

    pub fn head_count(&self) -> HeadCount {
        if self.sketch.is_empty() {
            return HeadCount { count: self.counted.count + self.hashes.len() as u64, ..self.counted };
        }
        let empty = self.sketch.iter().map(|&rank| u32::from(rank == 0)).sum::<u32>() as usize;
        // The sum of 2 to the minus rank, in whole numbers.
        const ONE: u64 = 1 << (RANK_BITS + 1);
        let sum = self.sketch.iter().map(|rank| ONE >> rank).sum::<u64>() as f64 / ONE as f64;
        let sketch = HyperLogLog::from_parts(self.sketch.as_slice().into(), FixedState::default(), empty, sum);
        HeadCount { count: self.counted.count + sketch.count() as u64, is_estimate: true }
    }

    fn see(&mut self, hash: u64) {
        if self.sketch.is_empty() && (self.hashes.len() < MOST_EXACT || self.hashes.contains(&hash)) {
            self.hashes.insert(hash);
        } else {
            observe(self.sketch(), hash);
        }
    }

    fn sketch(&mut self) -> &mut [u8] {
        if self.sketch.is_empty() {
            self.sketch = vec![0; 1 << PRECISION];
            std::mem::take(&mut self.hashes).into_iter().for_each(|hash| observe(&mut self.sketch, hash));
        }
        &mut self.sketch
    }
}

fn observe(registers: &mut [u8], hash: u64) {
    let register = &mut registers[(hash >> RANK_BITS) as usize];
    *register = (*register).max(hash.trailing_zeros().min(RANK_BITS) as u8 + 1);
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn overlapping_sets_merge_to_within_two_percent() {
        let mut random = StdRng::seed_from_u64(7);
        for count in [10, 4000, 4001, 9000, 30_000, 80_000, 150_000, 600_000] {
            let hashes: Vec<u64> = (0..count).map(|_| random.random()).collect();
            let (mut one, mut other) = (Visitors::default(), Visitors::default());
            hashes[..count * 2 / 3].iter().for_each(|hash| one.insert(*hash, 0));
            hashes[count / 3..].iter().for_each(|hash| other.insert(*hash, 0));
            one.merge(&other);
            let allowed = if count > MOST_EXACT { count as u64 / 50 } else { 0 };
            let found = one.head_count();
            assert_eq!(found.is_estimate, count > MOST_EXACT);
            assert!(found.count.abs_diff(count as u64) <= allowed, "{} for {count}", found.count);
        }
    }
}
