//! Stopping for a debugger.
//!
//! A function with stops is neither compiled nor inlined. All other code runs as it would without a debugger.

use frontends::Instruction;

use super::trace::takes_open_count;
use super::{CallFrame, Exit, Header, Purpose};
use crate::code::stops::{Role, roles};
use crate::code::{Handler, Pc};
use crate::heap::Gc;
use crate::object::{Native, Proto, Thread};
use crate::state::Vm;
use crate::value::{SlotRef, Val};
use crate::{Debugger, Stop};

#[derive(Default)]
pub struct Debugging {
    pub debugger: Option<Debugger>,
    pub stops_on_all_lines: bool,
    /// The thread that is being stepped, and the position of the base of its innermost frame at the start.
    pub step_start: Option<(Gc<Thread>, usize)>,
    is_stopped: bool,
    /// The last stop was a `Role::EntersLoop`.
    is_entering_loop: bool,
    /// The thread in which `coroutine.wrap` is about to raise again an error that the debugger has seen.
    passes_error_on: Option<Gc<Thread>>,
}

/// The handler of an instruction with a stop.
fn stop(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    (vm.base, vm.pc) = (base, pc);
    match handler_after_stop(vm) {
        Some(handler) => handler(vm, pc, vm.base),
        None => Exit::Unwind,
    }
}

#[inline(never)]
fn handler_after_stop(vm: &mut Vm) -> Option<Handler> {
    let (proto, pc) = (vm.base.closure().proto, vm.pc);
    let Some((role, own)) = proto.lowered().stop_at(pc) else {
        // A hook has just let the debugger take the stop away.
        return Some(proto.lowered().plain_handler(pc));
    };
    let is_deeper = |(thread, base)| thread == vm.thread && vm.position_of(vm.base) > base;
    if vm.debugging.is_stopped || role == Role::Inside && vm.debugging.step_start.is_some_and(is_deeper) {
        return Some(own);
    }
    let (instruction, line) = *proto.recall(vm, proto.origin(pc));
    let frame_end = vm.base.plus_bytes(proto.frame_bytes);
    let top = if takes_open_count(instruction) { vm.top } else { frame_end };
    let is_same_line = std::mem::replace(&mut vm.debugging.is_entering_loop, role == Role::EntersLoop);
    let starts_line = role == Role::Start && !is_same_line;
    let position = vm.position_of(top);
    vm.top = top.max(frame_end);
    vm.run_stop(if starts_line { Stop::Line(line.unwrap_or(0)) } else { Stop::Instruction });
    vm.top = vm.slot_at(position);
    if let Instruction::Return { .. } = instruction {
        // Or else the return would close its variables, and then come here again.
        vm.close_scope(vm.base).ok()?;
    }
    Some(own)
}

impl Vm {
    pub(crate) fn lowered_protos(&self) -> impl Iterator<Item = Gc<Proto>> + use<> {
        let chunks = self.gc.chunks.all().to_vec();
        chunks.into_iter().flat_map(Gc::protos).filter(|proto| proto.code.is_some())
    }

    pub(crate) fn frames_of(&mut self, thread: Gc<Thread>) -> impl Iterator<Item = CallFrame> + use<> {
        self.save_registers();
        CallFrame::innermost(thread).and_callers()
    }

    /// The breakpoints that lie between the first and last lines of `proto`.
    fn breakpoints_in(&mut self, proto: Gc<Proto>) -> Vec<u32> {
        let Some(debugger) = self.debugging.debugger else { return Vec::new() };
        let (first, last) = (proto.compiled().line_defined, proto.compiled().last_line_defined);
        let mut lines = self.show_without_frames(|lua| (debugger.lines)(lua, proto.source()));
        lines.retain(|line| first == 0 || (first..=last).contains(line));
        lines
    }

    /// Whether `proto` has to be interpreted, even if it has not been lowered yet.
    pub(crate) fn may_stop_in(&mut self, proto: Gc<Proto>) -> bool {
        self.debugging.stops_on_all_lines || !self.breakpoints_in(proto).is_empty()
    }

    /// Gives a lowered function the stops that it should have now.
    #[cold]
    pub(crate) fn place_stops(&mut self, proto: Gc<Proto>) {
        let (breakpoints, code) = (self.breakpoints_in(proto), proto.lowered());
        let (on_all_lines, is_stepped) = (self.debugging.stops_on_all_lines, code.stops.is_stepped);
        if breakpoints.is_empty() && !on_all_lines && !is_stepped {
            return code.set_stops([], stop);
        }
        let source: Vec<_> = (0..proto.compiled().code.len()).map(|number| proto.decode(number)).collect();
        let can_stop = |number: usize| {
            !matches!(source[number], Instruction::VarargPrepare | Instruction::Extra)
                && proto.is_step(number, |number| proto.decode(number))
        };
        let lines = proto.compiled().lines().chain(std::iter::repeat(0)).take(source.len());
        let lines: Vec<_> =
            lines.enumerate().map(|(number, line)| can_stop(number).then_some(line)).collect();
        let stops =
            roles(&source, &lines, &self.rules.runtime).into_iter().enumerate().filter(|&(number, role)| {
                lines[number].is_some_and(|line| {
                    is_stepped || role != Role::Inside && (on_all_lines || breakpoints.contains(&line))
                })
            });
        let may_be_native = !code.has_stops() && !code.heat.sites.is_empty();
        code.set_stops(stops, stop);
        if may_be_native && code.has_stops() {
            self.discard_native_code();
        }
    }

    pub(crate) fn poll_debugger(&mut self) {
        if let Some(debugger) = self.debugging.debugger.filter(|_| !self.debugging.is_stopped) {
            self.show(debugger.poll);
        }
    }

    fn run_stop(&mut self, stop: Stop) {
        let Some(debugger) = self.debugging.debugger else { return };
        let (top, pc, base) = (self.position_of(self.top), self.pc, self.position_of(self.base));
        let hook = self.hooked.then(|| {
            let state = &mut self.extras().hook;
            (state.running_for.replace(base), state.countdown)
        });
        self.debugging.is_stopped = true;
        self.call_out_infallibly(|lua| (debugger.stop)(lua, stop));
        self.debugging.is_stopped = false;
        if let Some(before) = hook {
            let state = &mut self.extras().hook;
            (state.running_for, state.countdown) = before;
        }
        (self.top, self.pc) = (self.slot_at(top), pc);
    }

    /// Shows the debugger an error whose frames are still there. Returns it from the stack, which has kept it alive.
    #[cold]
    pub(super) fn stop_on_error(&mut self, mut error: Val) -> Val {
        if self.debugging.is_stopped {
            return error;
        }
        self.debugging.is_entering_loop = false;
        let is_known = self.debugging.passes_error_on.take() == Some(self.thread);
        let (is_caught, wrapper) = self.fate_of_error();
        if !is_known {
            self.push(error);
            self.run_stop(Stop::Error { is_caught });
            error = self.pop();
        }
        self.debugging.passes_error_on = wrapper;
        error
    }

    /// Whether Lua code will get the error under way as a result, and the next thread in which it is raised again.
    fn fate_of_error(&mut self) -> (bool, Option<Gc<Thread>>) {
        let (mut is_contained, mut wrapper) = (false, None);
        for thread in std::iter::successors(Some(self.thread), |thread| thread.resumer) {
            for frame in self.frames_of(thread) {
                // What the host catches below all Lua code, the program has failed to.
                if is_contained && frame.proto().is_some() {
                    return (true, wrapper);
                }
                is_contained |= frame.header().map(Header::read).is_some_and(is_protected);
            }
            match thread.resumer {
                Some(resumer) if !is_contained && wraps(resumer, thread) => {
                    wrapper = wrapper.or(Some(resumer))
                }
                _ => is_contained = true,
            }
        }
        (false, wrapper)
    }
}

fn is_protected(header: Header) -> bool {
    match header.purpose {
        Purpose::Protected | Purpose::Recovering => true,
        Purpose::Plain | Purpose::Finalizer => header.context > 0,
        _ => false,
    }
}

/// Whether `resumer` is in the function that `coroutine.wrap` made for `thread`.
fn wraps(resumer: Gc<Thread>, thread: Gc<Thread>) -> bool {
    let function = (resumer.base - 1).to::<Native>();
    function.and_then(|function| function.upvalue(0)?.to::<Thread>()) == Some(thread)
}
