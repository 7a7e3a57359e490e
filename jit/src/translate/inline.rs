//! Translating a callee's code in place of its call. Its frame is where the interpreter would have it, but is stored
//! only if other code comes to look.

use frontends::{Count, Instruction, Register, Varargs};
use vm::host::JitMode;
use vm::tier::{Closure, ExitKind, FrameLink, Gc, LinkKind, SLOT, Tag, Val};

use super::assumptions::include;
use super::calls::Target;
use super::{Built, Ended, Frame, MAX_SLOTS, Role, Translator};
use crate::analysis::Function;
use crate::graph::{Node, Op, Routine, Type};

/// Sizes count the instructions that have run. A tiny function is no larger than its call.
const TINY: usize = 12;
/// A small one is inlined wherever it is frequent, until the unit has inlined this much.
const SMALL: usize = 40;
const FIRST_BUDGET: usize = 200;
/// Any other has to earn its place.
const RUNS_PER_INSTRUCTION: usize = 100;
const MAX_SIZE: usize = 120;
const MAX_RECURSIVE_SIZE: usize = 30;
const MAX_TOTAL_SIZE: usize = 600;
const MAX_DEPTH: usize = 7;

fn warm_size(closure: Gc<Closure>) -> usize {
    closure.proto.code.as_ref().map_or(0, |code| code.heat.warm_size)
}

impl Frame {
    /// Whether it is a metamethod or is calling an iterator, which on some versions no yield may cross.
    pub(super) fn bars_yields(&self) -> bool {
        self.role == Role::Metamethod
            || matches!(self.function.code[self.number], Instruction::IterCall { .. })
    }
}

impl Translator<'_> {
    pub(super) fn frames(&self) -> impl DoubleEndedIterator<Item = &Frame> {
        self.callers.iter().chain([&self.frame])
    }

    /// How often the current instruction must have run for inlining `closure` to pay.
    fn runs_to_earn(&self, closure: Gc<Closure>) -> u32 {
        let size = warm_size(closure);
        let is_cheap = size <= SMALL && self.inlined_size + size <= FIRST_BUDGET;
        match size {
            _ if self.mode == JitMode::Eager => 0,
            ..=TINY if self.inlined_size < FIRST_BUDGET * 2 => 0,
            _ if is_cheap && self.site().is_frequent() => 0,
            _ => (size * RUNS_PER_INSTRUCTION).next_power_of_two() as u32,
        }
    }

    pub(super) fn is_worth_inlining(&self, closure: Gc<Closure>) -> bool {
        self.may_inline(closure) && self.site().runs.get() >= self.runs_to_earn(closure)
    }

    /// Goes before a call of `callees` that are not inlined. The unit asks for a successor once one has earned it.
    pub(super) fn count_call(&mut self, callees: impl Iterator<Item = Val>) -> Built {
        /// By then other calls will have earned it too.
        const MARGIN: u32 = 4;
        let waiting = callees
            .filter_map(Val::to)
            .filter(|&closure| self.may_inline(closure) && !self.is_worth_inlining(closure));
        if let Some(runs) = waiting.map(|closure| self.runs_to_earn(closure)).min() {
            let site = self.instruction_address();
            self.attempt(Op::CountRun(runs * MARGIN), &[site], Some(ExitKind::Frequent))?;
        }
        Ok(())
    }

    fn may_inline(&self, closure: Gc<Closure>) -> bool {
        let proto = closure.proto;
        let size = warm_size(closure);
        let largest = match self.frames().filter(|frame| frame.function.proto == proto).count() {
            0 => MAX_SIZE,
            1 => MAX_RECURSIVE_SIZE,
            _ => 0,
        };
        (1..=largest).contains(&size)
            && self.inlined_size + size <= if size <= TINY { MAX_TOTAL_SIZE * 2 } else { MAX_TOTAL_SIZE }
            && self.callers.len() < MAX_DEPTH
            && !proto.lowered().has_stops()
            && !self.vm.limits_call_depth()
            && !matches!(proto.compiled().varargs, Varargs::ArgTable | Varargs::Table)
            && !self.hints.refused.contains(&self.path_here())
    }

    /// Starts again without inlining the outermost of the frames that `is_unfit`, if there is one.
    pub(super) fn refuse_frames(&mut self, is_unfit: impl Fn(&Frame) -> bool) {
        let Some(path) = self.frames().find(|frame| is_unfit(frame)).map(|frame| frame.path) else { return };
        include(&mut self.hints.refused, path);
        self.hints.must_retry = true;
    }

    /// Whether any frame would fit after the slot `last`, with its parameters copied.
    pub(super) fn has_room_to_inline(&self, last: usize) -> bool {
        last + 2 * (usize::from(Register::MAX) + 2) < MAX_SLOTS
    }

    pub(super) fn inline_call(
        &mut self,
        sample: Gc<Closure>,
        function: usize,
        count: usize,
        results: Count,
    ) -> Built {
        let link = self.link(LinkKind::Interpreted, Tag::Closure);
        let frame =
            Frame { home: function, link, wanted: Some(results), role: Role::Called, ..self.frame.clone() };
        self.gather_returns(|this| this.enter_inlined(frame, sample, count))
    }

    /// Translates `enter`, and goes on where the frame that it starts has returned.
    pub(super) fn gather_returns(&mut self, enter: impl FnOnce(&mut Self)) -> Built {
        let outer = std::mem::take(&mut self.returned);
        enter(self);
        let returned = std::mem::replace(&mut self.returned, outer);
        self.merge(returned)
    }

    /// Translates the function that has `count` arguments after the home of `frame`. All paths end.
    pub(super) fn enter_inlined(&mut self, frame: Frame, sample: Gc<Closure>, count: usize) {
        let home = frame.home;
        let compiled = sample.proto.compiled();
        let params = usize::from(compiled.params);
        let closure = self.get(home);
        let nil = self.nil();
        self.state.slots.truncate(home + 1 + count);
        self.state.top = None;
        self.set_linked(home, closure, frame.link);
        (count..params).for_each(|index| self.set(home + 1 + index, nil));

        let mut base = home + 1;
        let mut varargs = None;
        if compiled.varargs != Varargs::None {
            let moved = home + 1 + count.max(params);
            self.set_linked(
                moved,
                closure,
                FrameLink::new(LinkKind::Vararg, (moved - home) * SLOT, Tag::Closure).0,
            );
            for index in 1..=params {
                let value = self.get(home + index);
                self.set(moved + index, value);
                self.set(home + index, nil);
            }
            base = moved + 1;
            varargs = Some((home + 1 + params, count.saturating_sub(params)));
        }
        self.inlined_size += warm_size(sample);
        include(&mut self.assumptions.inlined, sample.proto);
        let function = Function::of(sample.proto, &self.rules.runtime);
        let entered = Frame { function, sample, base, varargs, path: self.path_here(), number: 0, ..frame };
        self.callers.push(std::mem::replace(&mut self.frame, entered));
        self.start_registers();
        self.walk(None);
        self.frame = self.callers.pop().expect("it was pushed");
    }

    pub(super) fn return_inlined(&mut self, first: Register, count: Count, wanted: Count) -> Built {
        let first = self.frame.slot(first);
        let values: Vec<_> = match (self.static_count(first, count), wanted) {
            (Some(given), _) => self.get_all(first, given),
            (None, Count::Fixed(wanted)) => {
                // A call leaves nil in place of its function if it has no result.
                let sure = match self.frame.function.code[self.frame.number - 1] {
                    Instruction::Call { func, .. } | Instruction::TailCall { func, .. } => {
                        self.frame.slot(func) + 1
                    }
                    _ => first,
                };
                let end = first + usize::from(wanted);
                self.reach(end);
                (first..end)
                    .map(|slot| if slot < sure { self.get(slot) } else { self.below_top(slot) })
                    .collect()
            }
            (None, Count::Open) => {
                self.move_values(self.frame.home, first);
                return self.finish_inlined();
            }
        };
        self.put_results(self.frame.home, &values, wanted);
        self.finish_inlined()
    }

    /// Moves the values from the slot `source` to the top down to `target`.
    pub(super) fn move_values(&mut self, target: usize, source: usize) {
        self.flush_from(source);
        let args = [self.slot_address(target), self.slot_address(source)];
        self.add(Op::Runtime(Routine::MoveValues), &args);
        self.overwritten_from(target);
    }

    /// Has `values` be the results of a call whose function was in the slot `function`.
    pub(super) fn put_results(&mut self, function: usize, values: &[Node], wanted: Count) {
        self.state.slots.truncate(function);
        self.state.top = None;
        let count = if let Count::Fixed(count) = wanted { count.into() } else { values.len().max(1) };
        let nil = self.nil();
        (0..count).for_each(|index| self.set(function + index, values.get(index).copied().unwrap_or(nil)));
        if wanted == Count::Open {
            self.set_top(function + values.len());
        }
    }

    fn finish_inlined(&mut self) -> Built {
        let arrival = self.suspend();
        self.returned.push(arrival);
        Err(Ended)
    }

    /// A tail call from an inlined frame.
    pub(super) fn replace_inlined_frame(&mut self, target: Target, function: usize, args: Count) -> Built {
        let home = self.frame.home;
        let link = self.frame.link + FrameLink::ONE_TAIL_CALL;
        let count = self.static_count(function + 1, args);
        let count_node = self.count_of(function + 1, args);
        if let Some(count) = count {
            let values = self.get_all(function, 1 + count);
            self.put_results(home, &values, Count::Fixed(values.len() as u16));
        } else {
            self.move_values(home, function);
            self.state.slot_mut(home).content = super::slots::Content::Stored(Type::CLOSURE, None);
        }
        if let (Target::Inlined(sample), Some(count)) = (target, count)
            && self.has_room_to_inline(home + count)
        {
            self.enter_inlined(Frame { link, ..self.frame.clone() }, sample, count);
            return Err(Ended);
        } else if self.frame.role != Role::Called {
            // Native code can wait only for a frame that an instruction has called.
            self.refuse_frames(|frame| frame.home == home);
            return Err(Ended);
        }
        self.call_closure(home, count_node, link | FrameLink::new(LinkKind::Compiled, 0, Tag::Nil).0);
        self.take_results(home, self.frame.wanted.expect("it is inlined"));
        self.finish_inlined()
    }
}
