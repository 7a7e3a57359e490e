//! Traversing tables in an order that a seed picks, to expose code that leans on any.
//!
//! The elements and then the fields have indices, which no removal changes. A `Position` counts through a permutation
//! of those.

use super::order::placement::Holder;
use super::{Position, Table};
use crate::heap::Gc;
use crate::state::Vm;
use crate::value::Val;

/// A permutation of the numbers below `count`: a Feistel network, which is applied again until the result is in range.
struct Permutation {
    seed: u64,
    count: usize,
}

impl Permutation {
    const ROUNDS: [u64; 6] = [1, 2, 3, 4, 5, 6];

    fn forward(&self, number: usize) -> usize {
        self.walk(number, Permutation::ROUNDS)
    }

    fn backward(&self, number: usize) -> usize {
        let mut rounds = Permutation::ROUNDS;
        rounds.reverse();
        self.walk(number, rounds)
    }

    fn walk(&self, mut number: usize, rounds: [u64; 6]) -> usize {
        let half_bits = self.count.next_power_of_two().ilog2().div_ceil(2).max(1);
        let mask = (1 << half_bits) - 1;
        loop {
            let mut halves = [number >> half_bits, number & mask];
            for round in rounds {
                let changed = round as usize % 2;
                halves[changed] ^= self.mix(round << 32 | halves[1 - changed] as u64) & mask;
            }
            number = halves[0] << half_bits | halves[1];
            if number < self.count {
                return number;
            }
        }
    }

    /// It is our own so that a seed means the same in every build.
    fn mix(&self, word: u64) -> usize {
        let stir = |bits: u64| (bits ^ bits >> 29).wrapping_mul(super::dictionary::KEY_MULTIPLIER);
        (stir(stir(stir(self.seed) ^ word) ^ self.count as u64) >> 32) as usize
    }
}

impl Gc<Table> {
    fn permutation(self, vm: &Vm, seed: u64) -> Permutation {
        Permutation { seed, count: self.span() as usize + self.field_count(&vm.shapes) }
    }

    #[cold]
    pub(super) fn next_shuffled(
        self,
        vm: &Vm,
        seed: u64,
        position: Position,
    ) -> Option<(Position, Val, Val)> {
        let permutation = self.permutation(vm, seed);
        (position.0 as usize..permutation.count).find_map(|rank| {
            let index = permutation.forward(rank);
            let (key, value) = match index.checked_sub(self.span() as usize) {
                Some(field) => self.held_by(&vm.shapes, Holder::Field(field as u32)),
                None => (Val::int(index as i64 + 1), self.element_or_nil(index)),
            };
            (!value.is_nil()).then(|| (Position(rank as u32 + 1), vm.key_as_value(key), value))
        })
    }

    #[cold]
    pub(super) fn shuffled_position_after(self, vm: &Vm, seed: u64, index: usize) -> Position {
        Position(self.permutation(vm, seed).backward(index) as u32 + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::Permutation;

    #[test]
    fn backward_undoes_forward() {
        for (seed, count) in (0..5).flat_map(|seed| (1..70).map(move |count| (seed, count))) {
            let permutation = Permutation { seed, count };
            assert!((0..count).all(|number| permutation.backward(permutation.forward(number)) == number));
        }
    }

    #[test]
    fn seeds_give_every_order_of_three() {
        let order = |seed| [0, 1, 2].map(|number| Permutation { seed, count: 3 }.forward(number));
        assert_eq!((0..60).map(order).collect::<std::collections::HashSet<_>>().len(), 6);
    }
}
