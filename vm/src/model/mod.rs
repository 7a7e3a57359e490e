//! Seeded tests of the heap, the collector and tables against simple models. CI also runs them under valgrind.

mod collector;
mod heap;
mod tables;

use semantics::{LuaVersion, Rules};
use strum::IntoEnumIterator;

use crate::state::Vm;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }
}

/// Runs `test` in a new state of each version, for each of so many seeds.
fn for_each_seed(seeds: u64, test: impl Fn(&mut Vm, &mut Random)) {
    for (version, seed) in LuaVersion::iter().flat_map(|version| (0..seeds).map(move |seed| (version, seed)))
    {
        println!("Lua {version}, seed {seed}");
        let mut vm = Vm::new(Rules::new(version, false)).unwrap();
        vm.heap.close_first_page();
        test(&mut vm, &mut Random(seed));
    }
}

/// Lets the collector do one of the things that it may do at a poll.
fn collect_somehow(vm: &mut Vm, random: &mut Random) {
    match random.below(6) {
        0 => vm.collect_fully().unwrap(),
        1 | 2 => _ = vm.collect_step(random.below(2000)).unwrap(),
        _ => vm.collect_automatically().unwrap(),
    }
}
