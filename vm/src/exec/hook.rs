//! Debug hooks. Code that a hooked thread runs has its handlers swapped for `trap`, so other code pays nothing.

use frontends::{Count, Instruction, Name};

use super::{Exit, Frame, Link, Result};
use crate::Lua;
use crate::code::{Handler, Pc};
use crate::heap::Gc;
use crate::object::{Proto, Thread};
use crate::state::Vm;
use crate::value::SlotRef;

/// A thread's hook. Its function runs without a frame of its own: it may push, peek and call, but slot numbers
/// mean nothing to it.
#[derive(Clone, Copy, Debug)]
pub struct Hook {
    /// What to run.
    pub function: fn(&mut Lua, HookEvent) -> Result<()>,
    /// Run it on entering a function.
    pub calls: bool,
    /// Run it on leaving a function.
    pub returns: bool,
    /// Run it on each new line, and each jump back.
    pub lines: bool,
    /// Run it after this many instructions; 0 for never.
    pub count: u32,
}

/// Why a hook runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are Lua's own names")]
pub enum HookEvent {
    Call,
    TailCall,
    Return,
    TailReturn,
    /// The line is unknown in stripped code.
    Line(Option<u32>),
    Count,
}

#[derive(Default)]
pub struct HookState {
    hook: Option<Hook>,
    countdown: u32,
    /// The position of the base of the frame for which the hook is running.
    running_for: Option<usize>,
    /// The last instruction of the innermost Lua frame; none at its start.
    last: Option<Pc>,
    /// The first argument or result of a call or return event, counted from 1, and how many there are.
    transfer: (usize, usize),
    /// The instruction before has started a generic loop, and so has done the step of its first call.
    has_prepared_loop: bool,
    /// The name in the tail call under way, on the version that runs the call hook before the caller is lost.
    tail_callee: Option<Name>,
}

impl Thread {
    #[inline(always)]
    pub fn hook(&self) -> Option<&Hook> {
        self.extras.as_ref()?.hook.hook.as_ref()
    }
}

impl Frame {
    /// Whether the hook is running for this frame.
    pub fn is_hooked(self) -> bool {
        let position = self.base() - self.thread.stack;
        self.thread.extras.as_ref().is_some_and(|extras| extras.hook.running_for == Some(position))
    }

    /// The name in the tail call that made this frame, while the call hook runs for it.
    pub fn tail_callee_name(self) -> Option<Name> {
        self.is_hooked().then(|| self.thread.extras().hook.tail_callee.clone()).flatten()
    }

    pub fn transfer(self) -> (usize, usize) {
        if self.is_hooked() { self.thread.extras().hook.transfer } else { (0, 0) }
    }
}

impl Vm {
    pub fn set_hook(&mut self, thread: Gc<Thread>, hook: Option<Hook>) {
        let hook = hook.filter(|hook| hook.calls || hook.returns || hook.lines || hook.count > 0);
        if hook.is_some() && self.hooked_threads == 0 {
            self.discard_native_code();
            // From now on every call takes the slow way in, which sets the traps.
            self.gc
                .chunks
                .all()
                .iter()
                .flat_map(|chunk| chunk.protos())
                .for_each(|mut proto| proto.countdown = 0);
        }
        self.hooked_threads += usize::from(hook.is_some());
        self.hooked_threads -= usize::from(thread.hook().is_some());
        let state = &mut thread.extras().hook;
        (state.hook, state.countdown) = (hook, hook.map_or(0, |hook| hook.count));
        self.hooked = self.thread.hook().is_some();
        if hook.is_some() {
            let protos = self.levels(thread).flatten().filter_map(Frame::proto);
            protos.for_each(|proto| proto.lowered().set_traps(trap));
        }
    }

    /// An error has dropped the frames above position `base`, and with them any hook that ran for one.
    pub(super) fn leave_hook_above(&mut self, base: usize) {
        if let Some(extras) = &mut self.thread.extras {
            extras.hook.running_for.take_if(|hooked| *hooked > base);
        }
    }

    /// The hook of the running thread, unless it or a finalizer is running.
    fn ready_hook(&self) -> Option<Hook> {
        let state = &self.thread.extras.as_ref()?.hook;
        state.hook.filter(|_| state.running_for.is_none() && !self.gc.in_finalizer)
    }

    fn run_hook(&mut self, hook: Hook, event: HookEvent, transfer: (usize, usize)) -> Result<()> {
        let (top, pc) = (self.position_of(self.top), self.pc);
        if let Some(proto) = self.frame().proto() {
            self.top = self.top.max(self.base.plus_bytes(proto.frame_bytes));
        }
        let state = &mut self.thread.extras().hook;
        (state.running_for, state.transfer) = (Some(self.position_of(self.base)), transfer);
        self.thread.barriers += 1;
        (hook.function)(Lua::of(self), event)?;
        self.thread.barriers -= 1;
        self.thread.extras().hook.running_for = None;
        (self.top, self.pc) = (self.slot_at(top), pc);
        Ok(())
    }

    /// Starts a Lua function on a hooked thread. Its missing parameters are filled.
    pub fn enter_hooked(&mut self, proto: Gc<Proto>) -> Result<()> {
        proto.lowered().set_traps(trap);
        if proto.is_vararg() {
            self.prepare_varargs()?;
            self.pc = self.pc + 1;
        }
        self.call_hook()
    }

    /// Reports the call of the innermost function.
    #[cold]
    #[inline(never)]
    pub(super) fn call_hook(&mut self) -> Result<()> {
        let Some(hook) = self.ready_hook() else { return Ok(()) };
        let args = self.frame().proto().map_or(self.top - self.base, |proto| proto.compiled().params.into());
        if hook.calls {
            let event = self.call_event();
            self.run_hook(hook, event, (1, args))?;
        }
        let state = &mut self.thread.extras().hook;
        (state.last, state.tail_callee) = (None, None);
        Ok(())
    }

    /// Reports that the innermost function returns `count` values from `first`.
    #[cold]
    #[inline(never)]
    pub(super) fn return_hook(&mut self, first: SlotRef, count: usize) -> Result<()> {
        let Some(hook) = self.ready_hook() else { return Ok(()) };
        if hook.returns {
            self.run_hook(hook, HookEvent::Return, (first - self.base + 1, count))?;
            let lost = self.levels(self.thread).skip(1).take_while(Option::is_none).count();
            for remaining in (0..lost).rev() {
                let Some(hook) = self.ready_hook().filter(|hook| hook.returns) else { break };
                self.forget_tail_calls_beyond(remaining);
                self.run_hook(hook, HookEvent::TailReturn, (0, 0))?;
            }
        }
        let caller = self.frame().caller();
        self.thread.extras().hook.last = caller.proto().map(|_| caller.pc);
        Ok(())
    }

    fn forget_tail_calls_beyond(&mut self, kept: usize) {
        let slot = self.base.callee_slot();
        let forgotten = usize::from(slot.link().tail_calls()).saturating_sub(kept);
        slot.set_link(Link(slot.link().0 - forgotten as u64 * Link::ONE_TAIL_CALL));
    }

    /// Whether the release fetches the current instruction, rather than doing it as part of the one before.
    fn is_own_step(&mut self, proto: Gc<Proto>, instruction: Instruction) -> bool {
        use Instruction::*;
        let prepares_loop = matches!(instruction, IterPrepare { .. });
        let was_prepared = std::mem::replace(&mut self.thread.extras().hook.has_prepared_loop, prepares_loop);
        let previous = || proto.origin(self.pc).checked_sub(1).map(|number| proto.decode(number));
        match instruction {
            _ if proto.lowered().is_auxiliary(self.pc) => false,
            IterLoop { .. } => false,
            IterCall { .. } => !was_prepared,
            Jump { .. } => !matches!(previous(), Some(Compare { .. } | Test { .. } | TestSet { .. })),
            Return { count: Count::Open, .. } if self.rules.runtime.native_tail_call_is_one_step => {
                !matches!(previous(), Some(TailCall { .. }))
            }
            _ => true,
        }
    }

    /// Runs the hooks that are due before the current instruction.
    fn trace(&mut self, proto: Gc<Proto>) -> Result<()> {
        let (pc, code) = (self.pc, proto.lowered());
        let instruction = proto.decode(code.origin(pc));
        if !takes_open_count(instruction) {
            self.top = self.base.plus_bytes(proto.frame_bytes);
        }
        if self.is_own_step(proto, instruction) {
            self.count_instruction()?;
            self.note_line(proto)?;
        }
        if matches!(instruction, Instruction::TailCall { .. })
            && self.rules.runtime.lost_tail_calls
            && self.ready_hook().is_some()
        {
            let name = proto.chunk.compiled.callee_name(proto.compiled(), code.origin(pc), &self.rules);
            self.thread.extras().hook.tail_callee = name;
        }
        if let Instruction::Return { first, count } = instruction
            && !code.is_auxiliary(pc)
        {
            self.close_scope(self.base)?;
            let first = self.base + first.into();
            self.return_hook(
                first,
                if let Count::Fixed(count) = count { count.into() } else { self.top - first },
            )?;
        }
        Ok(())
    }

    /// The instructions of a hook or a finalizer count too, though no event comes of them.
    fn count_instruction(&mut self) -> Result<()> {
        let Some(&hook) = self.thread.hook().filter(|hook| hook.count > 0) else { return Ok(()) };
        let countdown = &mut self.thread.extras().hook.countdown;
        *countdown -= 1;
        if *countdown > 0 {
            return Ok(());
        }
        *countdown = hook.count;
        if self.ready_hook().is_none() {
            return Ok(());
        }
        if self.rules.runtime.count_hook_repeats_line {
            self.thread.extras().hook.last = None;
        }
        self.run_hook(hook, HookEvent::Count, (0, 0))
    }

    fn note_line(&mut self, proto: Gc<Proto>) -> Result<()> {
        let Some(hook) = self.ready_hook() else { return Ok(()) };
        let (pc, line) = (self.pc, proto.line(self.pc));
        let last = self.thread.extras().hook.last.replace(pc).filter(|&last| proto.lowered().contains(last));
        if hook.lines && last.is_none_or(|last| pc <= last || proto.line(last) != line) {
            self.run_hook(hook, HookEvent::Line(line), (0, 0))?;
        }
        Ok(())
    }
}

fn takes_open_count(instruction: Instruction) -> bool {
    matches!(
        instruction,
        Instruction::Call { args: Count::Open, .. }
            | Instruction::TailCall { args: Count::Open, .. }
            | Instruction::Return { count: Count::Open, .. }
            | Instruction::SetList { count: Count::Open, .. }
    )
}

/// The handler of every instruction of trapped code.
fn trap(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    (vm.base, vm.pc) = (base, pc);
    match handler_after_hooks(vm) {
        Some(handler) => handler(vm, pc, vm.base),
        None => Exit::Unwind,
    }
}

#[inline(never)]
fn handler_after_hooks(vm: &mut Vm) -> Option<Handler> {
    let (proto, pc) = (vm.base.closure().proto, vm.pc);
    if vm.hooked_threads == 0 {
        proto.lowered().clear_traps();
    } else if vm.hooked {
        vm.trace(proto).ok()?;
    }
    Some(proto.lowered().plain_handler(pc))
}
