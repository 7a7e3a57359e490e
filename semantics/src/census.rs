//! The size that a reference gives an array part when it resizes a table.

use crate::rules::runtime::RuntimeRules;

/// How many integer keys there are in each range from above one power of two up to the next. Key 0 counts with key 1.
#[derive(Default)]
pub struct Census {
    by_size: [u32; 32],
    total: u32,
}

impl Census {
    /// Adds `count` keys in the range of `key`, which is at most 2^31.
    #[inline]
    pub fn add(&mut self, key: u32, count: u32) {
        self.by_size[key.next_power_of_two().ilog2() as usize] += count;
        self.total += count;
    }

    /// How many keys have been added.
    #[inline]
    pub fn total(&self) -> u32 {
        self.total
    }

    /// The largest power of two that is full enough for an array part, and how many keys it would hold.
    #[inline]
    pub fn best_size(&self, rules: &RuntimeRules) -> (u32, u32) {
        let is_full_enough = |held: u64, size: u64| match (rules.array_third_full, rules.array_quarter_full) {
            (true, _) => held * 3 >= size,
            (_, true) => held * 4 > size,
            _ => held * 2 > size,
        };
        let (mut best, mut held) = ((0, 0), 0);
        let sizes =
            (0..).map(|bits| 1u64 << bits).take_while(|&size| is_full_enough(self.total.into(), size));
        for (&count, size) in self.by_size.iter().zip(sizes) {
            held += u64::from(count);
            if count > 0 && is_full_enough(held, size) {
                best = ((size as u32).max(rules.least_part_size), held as u32);
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Dialect, LuaVersion, Rules};

    #[test]
    fn each_reference_has_its_own_threshold() {
        let [old, latest] = [LuaVersion::V51, LuaVersion::V55].map(|version| Rules::new(version, false));
        let sizes = |keys: &[u32]| {
            let mut census = Census::default();
            keys.iter().for_each(|&key| census.add(key, 1));
            [old, latest, Rules::of_dialect(Dialect::LuaJit)].map(|rules| census.best_size(&rules.runtime).0)
        };
        assert_eq!(sizes(&[1]), [1, 1, 2]);
        assert_eq!(sizes(&[1, 4]), [1, 4, 4]);
        assert_eq!(sizes(&[1, 2, 3, 4, 16]), [4, 4, 16]);
        assert_eq!(sizes(&[3]), [0, 0, 0]);
    }
}
