//! Calls and varargs. What runs Lua code may also collect, so the caller has stored its frames.

use super::{Outcome, Pair};
use crate::code::Pc;
use crate::exec::{Exit, FrameLink, LinkKind, Result};
use crate::heap::Gc;
use crate::object::Native;
use crate::state::Vm;
use crate::tier::for_native_code;
use crate::value::{SlotRef, Tag};

impl Vm {
    /// Interprets until the frame whose function is at position `boundary` is finished.
    #[inline(always)]
    fn finish_for_native(&mut self, exit: Exit, boundary: usize) -> usize {
        if self.run(exit, boundary).is_ok() { (self.base - 1).0 as usize } else { Outcome::Unwind as usize }
    }
}

#[inline(always)]
fn execute_by(vm: &mut Vm, base: SlotRef, pc: Pc, work: impl FnOnce(&mut Vm) -> Result<bool>) -> Pair {
    vm.store_frame(pc, base);
    match vm.check_halt().and_then(|()| work(vm)) {
        Ok(outcome) => Pair(vm.base.0 as u64, outcome.into()),
        Err(_) => Pair(Outcome::Unwind as u64, 0),
    }
}

for_native_code!(
    /// Finishes the call whose native code gave `outcome`.
    pub fn finish_call(vm: &mut Vm, outcome: usize) -> usize {
        if !matches!(Outcome::from_repr(outcome), Some(Outcome::Exited | Outcome::Pending)) {
            return outcome;
        }
        let callee = vm.frame().and_callers().find(|frame| frame.link().kind() == LinkKind::Compiled);
        let boundary = vm.position_of(callee.expect("native code made a call").base().callee_slot());
        let exit = if outcome == Outcome::Pending as usize { vm.enter() } else { Exit::Continue };
        vm.finish_for_native(exit, boundary)
    }

    /// Runs the frame at `base`, whose function has no native code.
    pub fn call_interpreted(vm: &mut Vm, base: SlotRef, args: usize) -> usize {
        (vm.base, vm.top) = (base, base + args);
        let (boundary, exit) = (vm.position_of(base - 1), vm.enter());
        vm.finish_for_native(exit, boundary)
    }

    /// Calls the metamethod that follows a free slot after the frame at `base`. Returns the frame's base.
    pub fn call_handler(vm: &mut Vm, base: SlotRef, pc: Pc, args: usize) -> usize {
        vm.store_frame(pc, base);
        let at = vm.top;
        vm.top = at + 2 + args;
        vm.call_metamethod_at(at, 0).map_or(Outcome::Unwind as usize, |_| vm.base.0 as usize)
    }

    /// Leaves the frame at `base` pending, for the interpreter to start.
    pub fn hold_pending(vm: &mut Vm, base: SlotRef, args: usize) -> usize {
        (vm.base, vm.top) = (base, base + args);
        Outcome::Pending as usize
    }

    /// Sets aside the extra arguments of the frame at `base` in a table. Returns the frame's new base.
    pub fn prepare_varargs(vm: &mut Vm, base: SlotRef, args: usize) -> usize {
        (vm.base, vm.top, vm.pc) = (base, base + args, base.closure().proto.start);
        vm.prepare_varargs().map_or(Outcome::Unwind as usize, |()| vm.base.0 as usize)
    }

    /// Calls any value. `link` lacks only a tag.
    pub fn call(vm: &mut Vm, function: SlotRef, args: usize, link: FrameLink) -> usize {
        vm.top = function + 1 + args;
        if let Some(native) = function.to::<Native>() {
            if let Some(count) = vm.try_fast_path(native, function, args) {
                vm.top = function + count;
                vm.top.clear_until(function + 1);
                return function.0 as usize;
            }
            return call_native(vm, function, args, link);
        }
        (vm.base, vm.pc) = (function.minus_bytes(link.call().a), link.call());
        let (boundary, exit) = (vm.position_of(function), vm.start_call(function, link));
        vm.finish_for_native(exit, boundary)
    }

    /// Calls a native function.
    pub fn call_native(vm: &mut Vm, function: SlotRef, args: usize, link: FrameLink) -> usize {
        function.set_link(FrameLink(link.0 | Tag::Native as u64));
        (vm.base, vm.top) = (function + 1, function + 1 + args);
        if vm.run_native(Gc::at(function.read(0))).is_ok() {
            (vm.base - 1).0 as usize
        } else {
            Outcome::Unwind as usize
        }
    }

    /// Executes the instruction at `pc` on the frame at `base`. Returns the frame's base, which may have moved, and
    /// the outcome of a test.
    pub fn execute(vm: &mut Vm, base: SlotRef, pc: Pc) -> Pair {
        let top = vm.top;
        execute_by(vm, base, pc, |vm| vm.execute_generally(top))
    }

    /// As `execute`, for `ToBeClosed`.
    pub fn execute_marking(vm: &mut Vm, base: SlotRef, pc: Pc) -> Pair {
        execute_by(vm, base, pc, |vm| vm.mark_to_be_closed(base.plus_bytes(pc.a)).map(|()| false))
    }

    /// As `execute`, for `Close`.
    pub fn execute_closing(vm: &mut Vm, base: SlotRef, pc: Pc) -> Pair {
        execute_by(vm, base, pc, |vm| vm.close_scope(base.plus_bytes(pc.a)).map(|()| false))
    }

    /// Runs the fast path of the native function in `function`. Returns the count of its results, or -1.
    /// There is nil if there are none.
    pub fn fast_path(vm: &mut Vm, function: SlotRef, args: usize) -> i64 {
        let native = Gc::<Native>::at(function.read(0));
        let count = native.fast_path.and_then(|path| path(vm, function, args));
        if count == Some(0) {
            function.set_nil();
        }
        count.map_or(-1, |count| count as i64)
    }

    /// Moves the frame at `base`, which has `args` arguments and room, above the extra ones. Returns its new base.
    pub fn move_above_varargs(_: &mut Vm, base: SlotRef, args: usize) -> SlotRef {
        Vm::move_above_varargs(base, base + args)
    }

    /// Copies the values from `source` up to the top to `target`, and returns how many. There is nil if none.
    pub fn move_values(vm: &mut Vm, target: SlotRef, source: SlotRef) -> usize {
        let count = vm.top - source;
        if count == 0 {
            target.set_nil();
        }
        target.copy_down(source, count);
        vm.top = target + count;
        count
    }

    /// Copies all the varargs of the frame at `base` to `target`, if there is room.
    pub fn copy_varargs(vm: &mut Vm, base: SlotRef, target: SlotRef) -> u64 {
        let (first, count) = base.varargs();
        let fits = target + count <= vm.limit;
        if fits {
            target.copy_down(first, count);
            vm.top = target + count;
        }
        fits.into()
    }

    /// Makes room in the link in `slot` to count one more tail call.
    pub fn carry_tail_calls(vm: &mut Vm, slot: SlotRef) {
        vm.count_tail_call(slot);
        slot.set_link(FrameLink(slot.link().0 - FrameLink::ONE_TAIL_CALL));
    }
);
