//! The events of instructions: counts and lines.
//!
//! Code that a hooked thread runs has its handlers swapped for traps, so other code pays nothing. A *step* is an
//! instruction that the release fetches, rather than doing it as part of the one before.
//!
//! Invariant: a trap goes on to the plain handler of its instruction unless it unwinds. All threads share the code, so
//! traps are cleared only while no thread has a hook.

use frontends::{Count, Instruction};

use super::pause::Pause;
use super::{Exit, HookEvent, HookState, Result};
use crate::code::{Handler, Pc};
use crate::heap::Gc;
use crate::object::Proto;
use crate::state::Vm;
use crate::value::SlotRef;

impl Gc<Proto> {
    pub(super) fn set_traps(self) {
        self.lowered().set_traps(|number, is_auxiliary| match self.decode(number) {
            _ if is_auxiliary => trap::<false>,
            Instruction::Return { .. }
            | Instruction::TailCall { .. }
            | Instruction::IterPrepare { .. }
            | Instruction::IterCall { .. } => trap_slowly::<false>,
            instruction if takes_open_count(instruction) => trap_slowly::<false>,
            _ if self.is_step(number, |number| self.decode(number)) => trap::<true>,
            _ => trap::<false>,
        });
    }

    pub(super) fn is_step(self, number: usize, mut decode: impl FnMut(usize) -> Instruction) -> bool {
        use Instruction::*;
        match (number.checked_sub(1).map(&mut decode), decode(number)) {
            (_, IterLoop { .. }) | (Some(Compare { .. } | Test { .. } | TestSet { .. }), Jump { .. }) => {
                false
            }
            (Some(TailCall { .. }), Return { .. }) => {
                !self.chunk.rules().runtime.native_tail_call_is_one_step
            }
            _ => true,
        }
    }
}

impl HookState {
    /// Counts a step, unless an event may be due at it.
    #[inline(always)]
    fn passes_quietly(&mut self) -> bool {
        let Some(hook) = &self.hook else { return true };
        let is_quiet =
            self.countdown != 1 && !(hook.lines && self.running_for.is_none()) && self.pause == Pause::No;
        self.countdown = self.countdown.saturating_sub(is_quiet.into());
        is_quiet
    }
}

/// The handler of a trapped instruction that does nothing else of interest to hooks.
fn trap<const IS_STEP: bool>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let is_quiet = !IS_STEP || vm.thread.extras.as_mut().is_none_or(|extras| extras.hook.passes_quietly());
    if !is_quiet || vm.hooked_threads == 0 {
        return trap_slowly::<true>(vm, pc, base);
    }
    base.closure().proto.lowered().plain_handler(pc)(vm, pc, base)
}

#[inline(never)]
fn trap_slowly<const IS_ORDINARY: bool>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    (vm.base, vm.pc) = (base, pc);
    match handler_after_hooks(vm, IS_ORDINARY) {
        Some(handler) => handler(vm, pc, vm.base),
        None => Exit::Unwind,
    }
}

#[inline(never)]
fn handler_after_hooks(vm: &mut Vm, is_ordinary: bool) -> Option<Handler> {
    let (proto, pc) = (vm.base.closure().proto, vm.pc);
    if vm.hooked_threads == 0 {
        // A script that removes its hook may soon set it again.
        const PATIENCE: u32 = 200;
        let code = proto.lowered();
        code.idle_traps += 1;
        if code.idle_traps > PATIENCE {
            code.clear_traps();
        }
    } else if vm.hooked && is_ordinary {
        vm.store_frame(pc, vm.base);
        vm.trace_step(proto).ok()?;
    } else if vm.hooked {
        vm.trace(proto).ok()?;
    }
    Some(proto.lowered().plain_handler(pc))
}

impl Vm {
    /// Runs the hooks that are due before the current instruction.
    fn trace(&mut self, proto: Gc<Proto>) -> Result<()> {
        let number = proto.origin(self.pc);
        let instruction = proto.recall(self, number).0;
        if !takes_open_count(instruction) {
            self.top = self.base.plus_bytes(proto.frame_bytes);
        }
        let was_prepared = std::mem::take(&mut self.extras().hook.has_prepared_loop);
        if !was_prepared && proto.is_step(number, |number| proto.recall(self, number).0) {
            self.trace_step(proto)?;
        }
        match instruction {
            Instruction::IterPrepare { .. } => self.extras().hook.has_prepared_loop = true,
            Instruction::TailCall { .. }
                if self.rules.runtime.lost_tail_calls && self.ready_hook().is_some() =>
            {
                let name = proto.chunk.compiled.callee_name(proto.compiled(), number, &self.rules);
                self.extras().hook.tail_callee = name;
            }
            Instruction::Return { first, count } => {
                self.close_scope(self.base)?;
                let first = self.base + first.into();
                let count = if let Count::Fixed(count) = count { count.into() } else { self.top - first };
                self.return_hook(first, count)?;
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn trace_step(&mut self, proto: Gc<Proto>) -> Result<()> {
        if self.take_pause(Pause::Over) {
            return Ok(());
        }
        self.count_step()?;
        self.note_line(proto)?;
        if self.take_pause(Pause::Wanted) { self.pause() } else { Ok(()) }
    }

    /// The running operator is about to look for its metamethod.
    #[cold]
    pub fn trace_metamethod(&mut self) -> Result<()> {
        let Some(proto) = self.frame().proto() else { return Ok(()) };
        let is_step = self.rules.runtime.metamethod_is_own_step
            && !self.frame().is_hooked()
            && matches!(self.instruction(), Instruction::Arith { .. });
        if is_step && self.count_step()? { self.note_line(proto) } else { Ok(()) }
    }

    /// Says whether the hook ran. The steps of a hook or a finalizer count too, though no event comes of them.
    fn count_step(&mut self) -> Result<bool> {
        let Some(&hook) = self.thread.hook().filter(|hook| hook.count > 0) else { return Ok(false) };
        let state = &mut self.extras().hook;
        state.countdown -= 1;
        if state.countdown > 0 {
            return Ok(false);
        }
        state.countdown = hook.count as u32;
        if self.ready_hook().is_none() {
            return Ok(false);
        }
        if self.rules.runtime.count_hook_repeats_line {
            state.last = None;
        }
        self.run_hook(hook, HookEvent::Count, (0, 0)).map(|()| true)
    }

    fn note_line(&mut self, proto: Gc<Proto>) -> Result<()> {
        let Some(hook) = self.ready_hook().filter(|hook| hook.lines) else { return Ok(()) };
        let (pc, line) = (self.pc, proto.recall(self, proto.origin(self.pc)).1);
        let last = self.extras().hook.last.replace((pc, line));
        if last.is_none_or(|(last, last_line)| {
            !proto.lowered().contains(last) || pc <= last || last_line != line
        }) {
            self.run_hook(hook, HookEvent::Line(line), (0, 0))?;
        }
        Ok(())
    }
}

pub(super) fn takes_open_count(instruction: Instruction) -> bool {
    matches!(
        instruction,
        Instruction::Call { args: Count::Open, .. }
            | Instruction::TailCall { args: Count::Open, .. }
            | Instruction::Return { count: Count::Open, .. }
            | Instruction::SetList { count: Count::Open, .. }
    )
}
