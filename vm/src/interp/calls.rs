//! Calls, returns and varargs. A call has its function in `R[a]`, `b` arguments, and wants `c` results.
//!
//! Invariant: a call's `a` and `c` are all that a return needs to find the caller's base and give it its results. A
//! return handler without `CLOSES` is only for a function that has no varargs and nothing to close.

use frontends::Count;

use super::{dispatch, general, produce, slowly};
use crate::code::{Handler, OPEN, Pc};
use crate::exec::{Exit, FrameLink, LinkKind};
use crate::heap::Gc;
use crate::object::{Closure, Native};
use crate::state::Vm;
use crate::value::{SlotRef, Tag};

#[cfg_attr(switch, inline(always))]
pub(super) fn call<const IS_OPEN: bool>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let function = base.plus_bytes(pc.a);
    let end = if IS_OPEN { vm.top } else { function + 1 + pc.b.into() };
    invoke(vm, pc, base, function, end)
}

pub fn call_handler(is_open: bool) -> Handler {
    if is_open { call::<true> } else { call::<false> }
}

/// Calls the value in `function` with the arguments up to `end`.
#[inline(always)]
pub fn invoke(vm: &mut Vm, pc: Pc, base: SlotRef, function: SlotRef, end: SlotRef) -> Exit {
    vm.top = end;
    let Some(closure) = function.to::<Closure>() else { return call_other(vm, pc, base, function, end) };
    function.set_link(FrameLink::new(LinkKind::Interpreted, pc.address(), Tag::Closure));
    enter(vm, closure, function + 1, end)
}

/// The common case of `Vm::enter`.
#[inline(always)]
fn enter(vm: &mut Vm, closure: Gc<Closure>, base: SlotRef, end: SlotRef) -> Exit {
    let mut proto = closure.proto;
    if proto.countdown <= 0 || base.plus_bytes(proto.frame_bytes) > vm.limit {
        return enter_slow(vm, proto.start, base);
    }
    proto.countdown -= 1;
    end.clear_until(base.plus_bytes(proto.param_bytes));
    dispatch(vm, proto.start, base)
}

#[inline(never)]
fn enter_slow(vm: &mut Vm, _: Pc, base: SlotRef) -> Exit {
    vm.base = base;
    vm.enter()
}

#[inline(never)]
fn call_other(vm: &mut Vm, pc: Pc, base: SlotRef, function: SlotRef, end: SlotRef) -> Exit {
    let Some(native) = function.to::<Native>() else { return call_by_metamethod(vm, pc, base, function) };
    if let Some(count) = vm.try_fast_path(native, function, end - (function + 1)) {
        return deliver(vm, pc, function, count);
    }
    function.set_link(FrameLink::new(LinkKind::Interpreted, pc.address(), Tag::Native));
    vm.base = function + 1;
    if vm.run_native(native).is_err() {
        return Exit::Unwind;
    }
    vm.return_to_instruction();
    dispatch(vm, vm.pc, vm.base)
}

#[inline(never)]
fn call_by_metamethod(vm: &mut Vm, pc: Pc, base: SlotRef, function: SlotRef) -> Exit {
    (vm.pc, vm.base) = (pc, base);
    vm.start_call(function, FrameLink::new(LinkKind::Interpreted, pc.address(), Tag::Nil))
}

/// Goes on after `call`, whose `count` results start at `function`.
#[inline(always)]
fn deliver(vm: &mut Vm, call: Pc, function: SlotRef, count: usize) -> Exit {
    if usize::from(call.c) > count {
        if call.c == OPEN {
            vm.top = function + count;
        } else {
            (function + count).clear_until(function + call.c.into());
        }
    }
    dispatch(vm, call + 1, function.minus_bytes(call.a))
}

/// A native function is called as usual, and the `Return` that follows passes its results on.
pub fn tail_call(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let function = base.plus_bytes(pc.a);
    let end = if pc.b == OPEN { vm.top } else { function + 1 + pc.b.into() };
    vm.top = end;
    match function.to::<Closure>() {
        Some(closure) if !vm.needs_closing(base) && (base - 1).link().tail_calls() != u8::MAX => {
            let (target, args) = (base.callee_slot(), end - (function + 1));
            vm.replace_frame(target, function, args);
            vm.top = target + 1 + args;
            enter(vm, closure, target + 1, vm.top)
        }
        None if function.tag() == Tag::Native => call_other(vm, pc, base, function, end),
        _ => tail_call_slow(vm, pc, base, function),
    }
}

#[inline(never)]
fn tail_call_slow(vm: &mut Vm, pc: Pc, base: SlotRef, function: SlotRef) -> Exit {
    (vm.pc, vm.base) = (pc, base);
    let Ok((function, _)) = vm.resolve_callable(function) else { return Exit::Unwind };
    // Only damaged code has a variable to close here.
    if function.tag() == Tag::Native || vm.thread.last_to_close >= vm.base {
        return vm.start_call(function, FrameLink::new(LinkKind::Interpreted, pc.address(), Tag::Nil));
    }
    vm.close_upvalues(vm.base);
    let (target, args) = (vm.base.callee_slot(), vm.top - (function + 1));
    vm.replace_frame(target, function, args);
    (vm.base, vm.top) = (target + 1, target + 1 + args);
    vm.enter()
}

/// In place of a constant count: the count is in `b`.
pub(super) const ANY: usize = usize::MAX;

/// `return R[a], ...`, of `b` values.
#[cfg_attr(switch, inline(always))]
pub(super) fn leave<const COUNT: usize, const CLOSES: bool, const IS_VARARG: bool>(
    vm: &mut Vm,
    pc: Pc,
    base: SlotRef,
) -> Exit {
    if CLOSES && vm.needs_closing(base) {
        return close_and_leave(vm, pc, base);
    }
    let (first, function) = (base.plus_bytes(pc.a), if IS_VARARG { base.callee_slot() } else { base - 1 });
    let count = match COUNT {
        ANY if pc.b == OPEN => vm.top - first,
        ANY => pc.b.into(),
        _ => COUNT,
    };
    let link = function.link();
    if COUNT == 1 {
        function.set(first.get())
    } else {
        function.copy_down(first, count)
    }
    if link.kind() == LinkKind::Interpreted {
        return deliver(vm, link.call(), function, count);
    }
    if count == 0 {
        function.set_nil();
    }
    (vm.base, vm.top) = (function + 1, function + count);
    Exit::Returned
}

#[inline(never)]
fn close_and_leave(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    if vm.thread.last_to_close >= base {
        return close_variables(vm, pc, base);
    }
    vm.close_upvalues(base);
    leave::<ANY, false, true>(vm, pc, base)
}

/// Calls `__close` above the results, then has the return tried again.
#[inline(never)]
fn close_variables(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let top = vm.top;
    slowly(vm, pc, base, |vm| {
        if pc.b == OPEN {
            vm.top = top;
        }
        vm.close_scope(base).map(|()| pc)
    })
}

pub fn return_handler(count: Count, closes: bool, is_vararg: bool) -> Handler {
    match (count, closes || is_vararg) {
        (Count::Fixed(0), false) => leave::<0, false, false>,
        (Count::Fixed(1), false) => leave::<1, false, false>,
        (_, false) => leave::<ANY, false, false>,
        (Count::Fixed(0), true) => leave::<0, true, true>,
        (Count::Fixed(1), true) => leave::<1, true, true>,
        (_, true) => leave::<ANY, true, true>,
    }
}

/// Moves the frame above its extra arguments.
pub fn vararg_prepare(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let proto = base.closure().proto;
    if (vm.top + 2).plus_bytes(proto.param_bytes + proto.frame_bytes) > vm.limit {
        return general::vararg_prepare(vm, pc, base);
    }
    let base = Vm::move_above_varargs(base, vm.top);
    base.plus_bytes(proto.param_bytes).set_nil();
    dispatch(vm, pc + 1, base)
}

/// Copying more values than this takes the slow path, which notices a halt.
const MANY_VALUES: usize = 2000;

/// `R[a], ... = ...`, of `b` values.
pub fn vararg(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let (target, (first, given)) = (base.plus_bytes(pc.a), base.varargs());
    let count = if pc.b == OPEN { given } else { pc.b.into() };
    if target + count > vm.limit || count > MANY_VALUES {
        return general::rare(vm, pc, base);
    }
    target.copy_down(first, count.min(given));
    (target + given).clear_until(target + count);
    vm.top = target + count;
    dispatch(vm, pc + 1, base)
}

/// `R[a] = args[R[b]]`, where `args` names the varargs.
pub fn vararg_index(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    produce(vm, pc, base, Vm::index_varargs(base, base.plus_bytes(pc.b).get()))
}
