//! Counts distinct visitor hashes: exactly while they are few, then with a HyperLogLog sketch.

use foldhash::{HashSet, fast::FixedState};
use hyperloglockless::HyperLogLog;
use serde::{Deserialize, Serialize};

/// A standard error of 0.57%, in 32 KB.
const PRECISION: u32 = 15;
const MOST_EXACT: usize = 4000;

pub enum Visitors {
    Exact(HashSet<u64>),
    /// The registers are kept bare, because they are stored, and because bare bytes merge many times faster.
    Sketch(Vec<u8>),
}

#[derive(Serialize, Deserialize)]
pub enum Packed<'a> {
    /// Eight little-endian bytes each.
    Exact(#[serde(borrow)] std::borrow::Cow<'a, [u8]>),
    Sketch(&'a [u8]),
}

impl Default for Visitors {
    fn default() -> Self {
        Self::Exact(HashSet::default())
    }
}

impl Visitors {
    pub fn insert(&mut self, hash: u64) {
        match self {
            Self::Exact(hashes) if hashes.len() < MOST_EXACT || hashes.contains(&hash) => _ = hashes.insert(hash),
            _ => observe(self.registers(), hash),
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.absorb(other.pack());
    }

    pub fn absorb(&mut self, packed: Packed<'_>) {
        match packed {
            Packed::Exact(bytes) => bytes.as_chunks().0.iter().for_each(|hash| self.insert(u64::from_le_bytes(*hash))),
            Packed::Sketch(other) => {
                self.registers().iter_mut().zip(other).for_each(|(own, other)| *own = *other.max(own))
            }
        }
    }

    pub fn pack(&self) -> Packed<'_> {
        match self {
            Self::Exact(hashes) => Packed::Exact(hashes.iter().flat_map(|hash| hash.to_le_bytes()).collect()),
            Self::Sketch(registers) => Packed::Sketch(registers),
        }
    }

    pub fn is_estimate(&self) -> bool {
        matches!(self, Self::Sketch(_))
    }

    pub fn count(&self) -> u64 {
        match self {
            Self::Exact(hashes) => hashes.len() as u64,
            Self::Sketch(registers) => {
                let zeros = registers.iter().filter(|&&rank| rank == 0).count();
                let sum = registers.iter().map(|&rank| 1.0 / (1_u64 << rank.min(63)) as f64).sum();
                HyperLogLog::from_parts(registers.as_slice().into(), FixedState::default(), zeros, sum).count() as u64
            }
        }
    }

    fn registers(&mut self) -> &mut [u8] {
        if let Self::Exact(hashes) = self {
            let mut registers = vec![0; 1 << PRECISION];
            hashes.iter().for_each(|hash| observe(&mut registers, *hash));
            *self = Self::Sketch(registers);
        }
        match self {
            Self::Sketch(registers) => registers,
            Self::Exact(_) => unreachable!("just replaced"),
        }
    }
}

fn observe(registers: &mut [u8], hash: u64) {
    let register = &mut registers[(hash >> (64 - PRECISION)) as usize];
    *register = (*register).max(hash.trailing_zeros() as u8 + 1);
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
            hashes[..count * 2 / 3].iter().for_each(|hash| one.insert(*hash));
            hashes[count / 3..].iter().for_each(|hash| other.insert(*hash));
            one.merge(&other);
            let allowed = if count > MOST_EXACT { count as u64 / 50 } else { 0 };
            assert_eq!(one.is_estimate(), count > MOST_EXACT);
            assert!(one.count().abs_diff(count as u64) <= allowed, "{} for {count}", one.count());
        }
    }
}
