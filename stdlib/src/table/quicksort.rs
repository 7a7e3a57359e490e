//! A quicksort that reads, compares and writes elements in the same sequence as the releases' `table.sort`.
//!
//! The sequence shows in the order of ties, in calls of order functions and metamethods, and in what an
//! inconsistent order does. Elements stay with the `Sequence`, which holds up to three at a time.

use semantics::rules::data::{DataRules, SortGuard};

use crate::math::entropy;

/// One of the places in which a sequence holds an element that was read.
#[derive(Clone, Copy, Debug)]
pub enum Hand {
    Pivot,
    Left,
    Right,
}

use Hand::{Left, Pivot, Right};

/// What is being sorted. An inconsistent order can lead one step outside it.
pub trait Sequence {
    type Error;

    fn read(&mut self, hand: Hand, index: i64) -> Result<(), Self::Error>;
    fn write(&mut self, index: i64, hand: Hand) -> Result<(), Self::Error>;
    fn less(&mut self, a: Hand, b: Hand) -> Result<bool, Self::Error>;
    fn invalid_order(&mut self) -> Self::Error;

    /// About `len` comparisons follow.
    fn start_partition(&mut self, _len: usize) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// Sorts the elements from 1 to `len`.
pub fn sort<S: Sequence>(sequence: S, len: i64, rules: &DataRules) -> Result<(), S::Error> {
    Sorter { sequence, guard: rules.sort_guard, randomises: rules.sort_randomises }.sort(1, len, None)
}

struct Sorter<S> {
    sequence: S,
    guard: SortGuard,
    randomises: bool,
}

impl<S: Sequence> Sorter<S> {
    /// Recurs only into the smaller side of each partition, so its depth is logarithmic.
    fn sort(&mut self, mut low: i64, mut high: i64, mut random: Option<u32>) -> Result<(), S::Error> {
        /// Shorter ranges always take their middle for the pivot.
        const MIN_RANDOM_SPAN: i64 = 100;
        /// A partition is lopsided when one side is this many times the other.
        const LOPSIDED: i64 = 128;
        while low < high {
            let span = high - low;
            let middle = match random {
                Some(random) if span >= MIN_RANDOM_SPAN => low + span / 4 + i64::from(random) % (span / 2),
                _ => low + span / 2,
            };
            self.order_three(low, middle, high)?;
            if span <= 2 {
                break;
            }
            self.sequence.start_partition(span as usize)?;
            let split = self.partition(low, middle, high)?;
            let (below, above) = ((low, split - 1), (split + 1, high));
            let (smaller, larger) = if split - low < high - split { (below, above) } else { (above, below) };
            self.sort(smaller.0, smaller.1, random)?;
            (low, high) = larger;
            if self.randomises && (high - low) / LOPSIDED > smaller.1 - smaller.0 + 1 {
                random = Some(entropy() as u32);
            }
        }
        Ok(())
    }

    /// Puts the ends and the middle of a range in order.
    #[inline(always)]
    fn order_three(&mut self, low: i64, middle: i64, high: i64) -> Result<(), S::Error> {
        self.sequence.read(Left, low)?;
        self.sequence.read(Right, high)?;
        if self.sequence.less(Right, Left)? {
            self.exchange(low, high)?;
        }
        if middle == low {
            return Ok(());
        }
        self.sequence.read(Left, middle)?;
        self.sequence.read(Right, low)?;
        if self.sequence.less(Left, Right)? {
            return self.exchange(middle, low);
        }
        self.sequence.read(Right, high)?;
        if self.sequence.less(Right, Left)? {
            self.exchange(middle, high)?;
        }
        Ok(())
    }

    /// Splits the range around the element at `middle`, and returns where that ends up.
    #[inline(always)]
    fn partition(&mut self, low: i64, middle: i64, high: i64) -> Result<i64, S::Error> {
        let parked = high - 1;
        self.sequence.read(Pivot, middle)?;
        self.sequence.read(Right, parked)?;
        self.sequence.write(middle, Right)?;
        self.sequence.write(parked, Pivot)?;
        let (mut up, mut down) = (low, parked);
        loop {
            let (floor, ceiling) = match self.guard {
                SortGuard::PastTheEnd => (Some(low - 1), high + 1),
                SortGuard::AtTheEnd => (Some(low), high),
                SortGuard::AtThePivot => (None, parked),
            };
            loop {
                up += 1;
                self.sequence.read(Left, up)?;
                if !self.sequence.less(Left, Pivot)? {
                    break;
                } else if up >= ceiling {
                    return Err(self.sequence.invalid_order());
                }
            }
            loop {
                down -= 1;
                self.sequence.read(Right, down)?;
                if !self.sequence.less(Pivot, Right)? {
                    break;
                } else if down <= floor.unwrap_or(up - 1) {
                    return Err(self.sequence.invalid_order());
                }
            }
            if down < up {
                break;
            }
            self.exchange(up, down)?;
        }
        // The older releases read both again, which shows if the order function changes the list.
        if self.guard != SortGuard::AtThePivot {
            self.sequence.read(Pivot, parked)?;
            self.sequence.read(Left, up)?;
        }
        self.sequence.write(parked, Left)?;
        self.sequence.write(up, Pivot)?;
        Ok(up)
    }

    /// Swaps the elements in the left and the right hand, which came from these indices.
    #[inline(always)]
    fn exchange(&mut self, left: i64, right: i64) -> Result<(), S::Error> {
        self.sequence.write(left, Right)?;
        self.sequence.write(right, Left)
    }
}

#[cfg(test)]
mod tests {
    use semantics::{LuaVersion, Rules};
    use strum::IntoEnumIterator;

    use super::*;

    /// Numbers under an order, with 0 outside them.
    struct Numbers<'a> {
        list: &'a mut [u32],
        hands: [u32; 3],
        order: fn(&u32, &u32) -> bool,
    }

    impl Sequence for Numbers<'_> {
        type Error = ();

        fn read(&mut self, hand: Hand, index: i64) -> Result<(), ()> {
            self.hands[hand as usize] = self.list.get((index - 1) as usize).copied().unwrap_or(0);
            Ok(())
        }

        fn write(&mut self, index: i64, hand: Hand) -> Result<(), ()> {
            self.list[index as usize - 1] = self.hands[hand as usize];
            Ok(())
        }

        fn less(&mut self, a: Hand, b: Hand) -> Result<bool, ()> {
            Ok((self.order)(&self.hands[a as usize], &self.hands[b as usize]))
        }

        fn invalid_order(&mut self) {}
    }

    fn run(version: LuaVersion, list: &mut [u32], order: fn(&u32, &u32) -> bool) -> Result<(), ()> {
        let len = list.len() as i64;
        sort(Numbers { list, hands: [0; 3], order }, len, &Rules::new(version, false).data)
    }

    #[test]
    fn sorts_scattered_and_organ_pipe_lists() {
        for (version, len) in
            LuaVersion::iter().flat_map(|version| (0..12).chain([3000]).map(move |len| (version, len)))
        {
            for mut list in [
                Vec::from_iter((0..len).map(|n| n * 7919 % 101)),
                Vec::from_iter((0..len).map(|n| n.min(len - n))),
            ] {
                let mut expected = list.clone();
                expected.sort_unstable();
                assert_eq!(run(version, &mut list, u32::lt), Ok(()));
                assert_eq!(list, expected);
            }
        }
    }

    #[test]
    fn notices_an_inconsistent_order() {
        for version in LuaVersion::iter() {
            assert_eq!(run(version, &mut [1, 2, 3, 4, 5], |_, _| true), Err(()));
        }
    }
}
