//! The native stack: how much of it is left, and spare ones for a thread that has too little.
//!
//! A host may also run on a stack of its own making. Nothing is known of that, so it is never short.
//!
//! Invariant: `MARGIN` covers all that may run between two checks of the native stack. `SPARES_IN_USE` has the bounds
//! of each spare stack that has calls on it. Those need not nest, since a host may switch fibers in one.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;

use crate::exec::stack_address;
use crate::platform::{self, Stack};

/// What the native stack must have left for one more nested call, and all that it may do without another.
pub(crate) const MARGIN: usize = if cfg!(optimised) { 256 << 10 } else { 768 << 10 };
/// What a run starts with: the margin, and room for native code and the nested calls that are not measured. With no
/// spare stack to move to, a run starts wherever it is.
const ROOM: usize = if Stack::EXISTS { MARGIN + (768 << 10) } else { MARGIN };
const SPARE_SIZE: usize = 4 << 20;
/// What the host's own recursion leaves unused, on all but the smallest stacks.
const HOST_MARGIN: usize = 128 << 10;

thread_local! {
    static OWN: OnceCell<Range<usize>> = const { OnceCell::new() };
    static SPARES_IN_USE: RefCell<Vec<Range<usize>>> = const { RefCell::new(Vec::new()) };
    static IDLE_SPARE: Cell<Option<Stack>> = const { Cell::new(None) };
}

fn own() -> Range<usize> {
    OWN.with(|own| own.get_or_init(platform::stack_bounds).clone())
}

/// None if the thread is ending, or if a signal has interrupted another use of the list.
fn with_spares<T>(work: impl FnOnce(&mut Vec<Range<usize>>) -> T) -> Option<T> {
    SPARES_IN_USE.try_with(|spares| Some(work(&mut *spares.try_borrow_mut().ok()?))).ok()?
}

/// The addresses of the spare stack that the caller is on.
fn spare() -> Option<Range<usize>> {
    let here = stack_address();
    with_spares(|spares| spares.iter().rfind(|bounds| bounds.contains(&here)).cloned())?
}

/// The addresses of the stack that the caller is on.
pub(crate) fn bounds() -> Option<Range<usize>> {
    Some(own()).filter(|bounds| bounds.contains(&stack_address())).or_else(spare)
}

/// Whether `address` is known not to be on the stack that the caller is on.
pub fn is_elsewhere(address: usize) -> bool {
    bounds().is_some_and(|bounds| !bounds.contains(&address))
}

/// The part of this thread's stack from which a run can start.
pub(crate) fn roomy_part() -> Range<usize> {
    let own = own();
    if own.is_empty() { 0..usize::MAX } else { own.start + ROOM..own.end }
}

/// Whether the host must not recurse any further.
pub fn is_exhausted() -> bool {
    bounds().is_some_and(|bounds| {
        // From the thread's own stack, a run can still move to the spare one.
        let margin = if bounds == own() { HOST_MARGIN.min(bounds.len() / 4) } else { MARGIN };
        stack_address() - bounds.start < margin
    })
}

/// Runs `work`, on the thread's spare stack if its own has too little left to run Lua code.
pub fn with_room<T>(work: impl FnOnce() -> T) -> T {
    let has_room = bounds().is_none_or(|bounds| stack_address() - bounds.start >= ROOM);
    if has_room || spare().is_some() { work() } else { on_spare(work) }
}

/// Runs `work` on a spare stack, or else where it is.
pub(crate) fn on_spare<T>(work: impl FnOnce() -> T) -> T {
    match Spare::take() {
        Some(spare) => spare.run(work),
        None => work(),
    }
}

/// A spare stack on loan. It goes back when this is dropped, also after a panic.
pub(super) struct Spare {
    stack: Option<Stack>,
    end: usize,
}

impl Drop for Spare {
    fn drop(&mut self) {
        with_spares(|spares| spares.retain(|bounds| bounds.end != self.end));
        // A thread that is ending keeps none.
        _ = IDLE_SPARE.try_with(|idle| idle.set(self.stack.take()));
    }
}

impl Spare {
    pub(super) fn take() -> Option<Spare> {
        let idle = IDLE_SPARE.try_with(Cell::take).ok().flatten();
        let stack = idle.or_else(|| Stack::new(SPARE_SIZE))?;
        let end = stack.end();
        with_spares(|spares| spares.push(end - SPARE_SIZE..end))?;
        Some(Spare { stack: Some(stack), end })
    }

    pub(super) fn run<T>(mut self, work: impl FnOnce() -> T) -> T {
        self.stack.as_mut().expect("only a drop takes it").run(work)
    }
}
