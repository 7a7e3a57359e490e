//! The stress modes of a build with the feature `stress`, which the variable `MOONPHASE_STRESS` picks.
//! In any other build all of this folds to nothing.

use std::cell::Cell;
use std::sync::LazyLock;

use crate::exec::Result;
use crate::state::Vm;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stress {
    /// `collect`: the collector works at the first poll after every few allocations.
    Collect,
    /// `move`: the stack moves wherever it may.
    Move,
    /// `refuse`: an allocation that can be tried again fails the first time.
    Refuse,
    /// `fail=N`: every Nth allocation fails, once the state has been made.
    Fail(u64),
}

#[inline(always)]
pub fn mode() -> Option<Stress> {
    static MODE: LazyLock<Option<Stress>> = LazyLock::new(|| {
        Some(match &*std::env::var("MOONPHASE_STRESS").ok()? {
            "collect" => Stress::Collect,
            "move" => Stress::Move,
            "refuse" => Stress::Refuse,
            other => {
                let period = other.strip_prefix("fail=").and_then(|period| period.parse().ok());
                Stress::Fail(period.expect("MOONPHASE_STRESS is collect, move, refuse or fail=N"))
            }
        })
    });
    if cfg!(feature = "stress") { *MODE } else { None }
}

#[inline(always)]
pub fn is(stress: Stress) -> bool {
    mode() == Some(stress)
}

thread_local! {
    static CHANCES: Cell<u64> = const { Cell::new(0) };
    /// The count of calls at which an attempt began that can be made again.
    static FIRST_ATTEMPT: Cell<Option<u32>> = const { Cell::new(None) };
}

/// Whether to take a chance for stress that costs as much as copying `bytes`. Large heaps and stacks skip some,
/// or no suite would end.
pub fn takes_chance(bytes: usize) -> bool {
    const AFFORDABLE: usize = 32 << 10;
    CHANCES.set(CHANCES.get() + 1);
    CHANCES.get().is_multiple_of((bytes / AFFORDABLE).pow(2) as u64 + 1)
}

/// Whether the allocation that `vm` is about to make should fail.
pub fn fails_allocation(vm: &Vm) -> bool {
    match mode() {
        Some(Stress::Fail(period)) => {
            CHANCES.set(CHANCES.get() + 1);
            CHANCES.get().is_multiple_of(period)
        }
        Some(Stress::Refuse) => {
            FIRST_ATTEMPT.get() == Some(vm.governor.calls_made) && takes_chance(vm.heap.bytes_in_use())
        }
        _ => false,
    }
}

#[inline(always)]
pub fn first_attempt<T>(
    vm: &mut Vm,
    is_first: bool,
    attempt: impl FnOnce(&mut Vm) -> Result<T>,
) -> Result<T> {
    if !is(Stress::Refuse) {
        return attempt(vm);
    }
    let outer = FIRST_ATTEMPT.replace(is_first.then_some(vm.governor.calls_made));
    let outcome = attempt(vm);
    FIRST_ATTEMPT.set(outer);
    outcome
}
