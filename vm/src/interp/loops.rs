//! Jumps and loops. A jump back counts down in `y`, to poll now and then and to find hot loops.
//!
//! Invariant: `y` is at least 1 whenever a jump back starts. An `iter_call` is directly followed by its `iter_loop`,
//! whose jump it takes or skips.

use semantics::rules::runtime::{GenericLoop, NumericLoop};

use super::{calls, dispatch, slowly};
use crate::code::{Handler, Pc};
use crate::exec::Exit;
use crate::object::Native;
use crate::ops::{Event, Intrinsic, counted_iterations};
use crate::state::Vm;
use crate::table::Table;
use crate::value::{SlotRef, Tag, Val, small_whole};

#[cfg_attr(switch, inline(always))]
pub fn jump(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    dispatch(vm, pc.target(), base)
}

#[inline(always)]
pub fn jump_back(vm: &mut Vm, mut pc: Pc, base: SlotRef) -> Exit {
    pc.y -= 1;
    if pc.y == 0 { loop_is_hot(vm, pc, base) } else { dispatch(vm, pc.target(), base) }
}

#[cold]
#[inline(never)]
fn loop_is_hot(vm: &mut Vm, mut pc: Pc, base: SlotRef) -> Exit {
    pc.y = 1;
    vm.store_frame(pc, base);
    if vm.poll_if_wanted().is_ok() { vm.enter_loop(pc) } else { Exit::Unwind }
}

/// Pays for the `k` instructions that follow.
#[cfg_attr(switch, inline(always))]
pub fn pay(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    vm.governor.fuel -= pc.k as i64;
    if vm.governor.fuel < 0 { halt(vm, pc, base) } else { dispatch(vm, pc + 1, base) }
}

/// The run is to stop before the instruction at `pc`.
#[cold]
#[inline(never)]
pub fn halt(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    slowly(vm, pc, base, |_| Ok(pc))
}

pub(super) const COMPARED: u8 = NumericLoop::Compared as u8;
pub(super) const COUNTED: u8 = NumericLoop::Counted as u8;
pub(super) const IN_PLACE: u8 = NumericLoop::CountedInPlace as u8;

/// Starts the numeric loop at `R[a]`. A compared loop always jumps, to its step; a counted one jumps if empty.
#[cfg_attr(switch, inline(always))]
pub(super) fn for_prepare<const STYLE: u8>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let state = base.plus_bytes(pc.a);
    let (start, limit, step) = (state.get(), (state + 1).get(), (state + 2).get());
    let all_are = |tag: Tag| start.tag == tag && limit.tag == tag && step.tag == tag;
    if STYLE == COMPARED && all_are(Tag::Float) {
        let (start, step) = (f64::from_bits(start.bits), f64::from_bits(step.bits));
        if vm.rules.runtime.float_loop_starts_exactly && start - step + step != start {
            return for_prepare_slow(vm, pc, base);
        }
        state.set_float(start - step);
    } else if !all_are(Tag::Int) || step.bits == 0 {
        return for_prepare_slow(vm, pc, base);
    } else if STYLE == COMPARED {
        state.set(Val::int(start.bits.wrapping_sub(step.bits) as i64));
    } else if let Some(count) = counted_iterations(start.bits as i64, limit.bits as i64, step.bits as i64) {
        state.start_counted_loop(STYLE == IN_PLACE, start, Val::int(count as i64), step);
        return dispatch(vm, pc + 1, base);
    }
    dispatch(vm, pc.target(), base)
}

#[inline(never)]
fn for_prepare_slow(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    slowly(vm, pc, base, |vm| {
        Ok(if vm.prepare_numeric_loop(base.plus_bytes(pc.a))? { pc + 1 } else { pc.target() })
    })
}

/// Steps the numeric loop at `R[a]`. Tags are always written, since a debugger can change any register.
#[cfg_attr(switch, inline(always))]
pub(super) fn for_loop<const STYLE: u8, const INTEGERS: bool>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let state = base.plus_bytes(pc.a);
    let (index, bound, step) =
        if STYLE == IN_PLACE { (state + 2, state, state + 1) } else { (state, state + 1, state + 2) };
    let next = if INTEGERS && step.tag() == Tag::Int {
        let (next, step) = (index.read::<i64>(0).wrapping_add(step.read(0)), step.read::<i64>(0));
        let left = bound.read::<i64>(0);
        if STYLE != COMPARED && left != 0 {
            bound.set(Val::int(left.wrapping_sub(1)));
        } else if STYLE != COMPARED || if step > 0 { next > left } else { next < left } {
            return dispatch(vm, pc + 1, base);
        }
        Val::int(next)
    } else {
        let (next, limit) = (index.read::<f64>(0) + step.read::<f64>(0), bound.read::<f64>(0));
        let goes_on = if step.read::<f64>(0) > 0.0 { next <= limit } else { limit <= next };
        if !goes_on {
            return dispatch(vm, pc + 1, base);
        }
        Val::float(next)
    };
    index.set(next);
    if STYLE != IN_PLACE {
        (state + 3).set(next);
    }
    jump_back(vm, pc, base)
}

pub fn for_prepare_handler(style: NumericLoop) -> Handler {
    [for_prepare::<COMPARED>, for_prepare::<COUNTED>, for_prepare::<IN_PLACE>][style as usize]
}

pub fn for_loop_handler(style: NumericLoop, integers: bool) -> Handler {
    if !integers {
        return for_loop::<COMPARED, false>;
    }
    [for_loop::<COMPARED, true>, for_loop::<COUNTED, true>, for_loop::<IN_PLACE, true>][style as usize]
}

/// Starts the generic loop at `R[a]`, whose fourth value is to be closed.
pub fn iter_prepare(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let closing = vm.arrange_generic_loop(base.plus_bytes(pc.a));
    if closing.get().is_truthy() {
        iter_prepare_slow(vm, pc, base, closing)
    } else {
        dispatch(vm, pc.target(), base)
    }
}

impl Vm {
    /// Puts the four values at `state` in the order that the loop keeps. Returns the slot of the closing one.
    #[inline(always)]
    pub fn arrange_generic_loop(&self, state: SlotRef) -> SlotRef {
        if self.rules.runtime.generic_loop != GenericLoop::ClosingInPlace {
            return state + 3;
        }
        let (control, closing) = ((state + 2).get(), (state + 3).get());
        (state + 2).set(closing);
        (state + 3).set(control);
        state + 2
    }
}

#[inline(never)]
fn iter_prepare_slow(vm: &mut Vm, pc: Pc, base: SlotRef, closing: SlotRef) -> Exit {
    slowly(vm, pc, base, |vm| vm.mark_to_be_closed(closing).map(|()| pc.target()))
}

/// Where the slot of an iterator's argument has room for the position of a traversal.
const TRAVERSAL_HINT: usize = 12;

/// `R[a], ... = R[b](R[b + 1], R[d])`, of `c` results. For `next` and `ipairs` it does the `iter_loop` too.
#[cfg_attr(switch, inline(always))]
pub fn iter_call(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let state = base.plus_bytes(pc.b);
    if let (Some(native), Some(table), false) = (state.to::<Native>(), (state + 1).to::<Table>(), vm.hooked) {
        let control = base.plus_bytes(pc.d).get();
        let key = match control.tag {
            Tag::Int => Some(control.bits as i64),
            Tag::Float => small_whole(f64::from_bits(control.bits)),
            _ => None,
        };
        let walks_array = matches!(native.intrinsic, Some(Intrinsic::Next | Intrinsic::IPairsStep));
        if let Some(index) =
            key.filter(|_| walks_array).and_then(|key| table.direct_index(key.wrapping_add(1)))
        {
            let value = table.element(index);
            // An element beyond the reference's array part may have any place in the order of `next`.
            let is_next_key = index > 0 && index < table.size as usize;
            if !value.is_nil() && (is_next_key || native.intrinsic == Some(Intrinsic::IPairsStep)) {
                return iterate(vm, pc, base, vm.integer(index as i64 + 1), value);
            }
        }
        match (native.intrinsic, key) {
            (Some(Intrinsic::Next), _) => return iter_next(vm, pc, base),
            (Some(Intrinsic::IPairsStep), Some(key))
                if table.is_past_sequence(key.wrapping_add(1)) && vm.lacks(table.metatable, Event::Index) =>
            {
                return dispatch(vm, pc + 2, base);
            }
            _ => {}
        }
    }
    call_iterator(vm, pc, base)
}

/// Starts a turn of a generic loop with `key` and `value`.
#[inline(always)]
fn iterate(vm: &mut Vm, pc: Pc, base: SlotRef, key: Val, value: Val) -> Exit {
    let variables = base.plus_bytes(pc.a);
    base.plus_bytes(pc.d).set(key);
    variables.set(key);
    (variables + 1).set(value);
    (variables + 2).clear_until(variables + pc.c.into());
    jump_back(vm, pc + 1, base)
}

#[inline(never)]
fn iter_next(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    // One step may pass any number of removed entries.
    if vm.is_halting() {
        return halt(vm, pc, base);
    }
    let variables = base.plus_bytes(pc.a);
    match vm.step_traversal(base.plus_bytes(pc.b) + 1, base.plus_bytes(pc.d).get(), variables) {
        Some(true) => iterate(vm, pc, base, variables.get(), (variables + 1).get()),
        Some(false) => dispatch(vm, pc + 2, base),
        None => call_iterator(vm, pc, base),
    }
}

impl Vm {
    /// Puts the key and value that follow `control` in two slots from `results`, and says whether there are any. The
    /// table is in `argument`, which also keeps the position. None if `next` itself must say what is wrong.
    #[inline(never)]
    pub(crate) fn step_traversal(
        &mut self,
        argument: SlotRef,
        control: Val,
        results: SlotRef,
    ) -> Option<bool> {
        let table = crate::heap::Gc::<Table>::at(argument.read(0));
        let found = table.next_after(self, argument.read(TRAVERSAL_HINT), control)?;
        let Some((position, key, value)) = found else { return Some(false) };
        argument.write(TRAVERSAL_HINT, position);
        results.set(key);
        (results + 1).set(value);
        Some(true)
    }
}

#[inline(never)]
fn call_iterator(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let (state, function) = (base.plus_bytes(pc.b), base.plus_bytes(pc.a));
    (function + 2).set(base.plus_bytes(pc.d).get());
    (function + 1).set((state + 1).get());
    function.set(state.get());
    vm.thread.may_be_barred = true;
    calls::invoke(vm, pc, base, function, function + 3)
}

/// Unless `R[a]` is nil, `R[b] = R[a]` and jump.
#[cfg_attr(switch, inline(always))]
pub fn iter_loop(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let first = base.plus_bytes(pc.a).get();
    if first.is_nil() {
        return dispatch(vm, pc + 1, base);
    }
    base.plus_bytes(pc.b).set(first);
    jump_back(vm, pc, base)
}
