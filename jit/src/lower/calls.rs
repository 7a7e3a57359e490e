//! Calls of other code and of the runtime, and the checks that go with them.

use frontends::Instruction;
use smallvec::SmallVec;
use vm::tier::{SiteRef, layout, runtime::DECLINED};

use super::Lowerer;
use super::emit::runtime;
use super::values::{Parts, slot_offset};
use crate::graph::{self, Answer, Node, Range, Routine, Type};
use crate::machine::{Op, Relation, V, Width};

impl Lowerer<'_, '_> {
    /// The native entry of `closure`, or 0.
    pub(super) fn entry_of(&mut self, closure: Node) -> V {
        let proto = self.graph.code_of(closure).map(|proto| self.function(proto)).unwrap_or_else(|| {
            let closure = self.word(closure);
            self.load(Width::Word, closure, layout::CLOSURE_PROTO)
        });
        self.load(Width::Word, proto, layout::PROTO_NATIVE_ENTRY)
    }

    pub(super) fn call_closure(&mut self, node: Node, slot: u16) {
        let args = &self.graph[node].args;
        let call = Op::LuaCall {
            entry: self.entry_of(args[0]),
            function: slot_offset(slot),
            count: self.word(args[1]),
        };
        self.emit(call);
    }

    pub(super) fn call_value(&mut self, slot: u16, count: V, link: u64, is_native: bool) {
        let args = [self.slot_address(slot), count, self.address(link)];
        let function =
            self.call_runtime(if is_native { runtime!(call_native) } else { runtime!(call) }, &args);
        self.resume_at(slot, function);
    }

    pub(super) fn call_handler(&mut self, base: u16, [pc, count]: [V; 2]) {
        let args = [self.slot_address(base), pc, count];
        let moved = self.call_runtime(runtime!(call_handler), &args);
        self.resume_at(base, moved);
    }

    fn instruction_of(&self, node: Node) -> SiteRef {
        let graph::Op::Instruction((proto, number)) = self.graph[node].op else {
            unreachable!("it names one")
        };
        (proto, number as usize)
    }

    /// Returns the condition that the outcome is true.
    pub(super) fn execute(&mut self, base: u16, instruction: Node) -> V {
        let (proto, number) = self.instruction_of(instruction);
        let execute = match proto.decode(number) {
            Instruction::ToBeClosed { .. } => runtime!(execute_marking),
            Instruction::Close { .. } => runtime!(execute_closing),
            _ => runtime!(execute),
        };
        let args = [self.slot_address(base), self.word(instruction)];
        let moved = self.call_runtime(execute, &args);
        let outcome = self.emit(Op::Second(moved));
        self.resume_at(base, moved);
        self.is_nonzero(outcome)
    }

    pub(super) fn routine(&mut self, routine: Routine, node: Node) -> Parts {
        let description = routine.description();
        let mut args = SmallVec::<[V; 6]>::new();
        for (&operand, &ty) in self.graph[node].args.iter().zip(description.operands) {
            args.push(self.word(operand));
            args.extend((ty == Type::VALUE).then(|| self.tag(operand)));
        }
        let word = self.call_runtime(description.address, &args);
        let tag = matches!(description.answer, Answer::Value | Answer::MaybeValue)
            .then(|| self.emit(Op::Second(word)));
        let has_answered = match (description.answer, tag) {
            (answer, _) if !answer.may_decline() => None,
            (Answer::Integer(range), _) => Some(self.is_in_range(word, range, Range::FULL)),
            (_, Some(tag)) => Some(self.compare_to(Relation::NotEqual, tag, DECLINED.tag() as u8)),
            _ => Some(self.is_nonzero(word)),
        };
        has_answered.inspect(|&condition| self.require(condition, node));
        tag.map_or(Parts::word(word), |tag| Parts::dynamic(tag, word))
    }

    pub(super) fn bar_yields(&mut self) {
        let thread = self.load(Width::Word, V::VM, layout::VM_THREAD);
        self.store_constant(Width::Byte, thread, layout::THREAD_MAY_BE_BARRED, 1);
    }

    pub(super) fn recheck(&mut self, node: Node) {
        let unit = self.address(std::ptr::from_ref(self.unit) as u64);
        let flag = self.load(Width::Byte, unit, layout::UNIT_MAY_RUN);
        let may_run = self.is_nonzero(flag);
        self.require(may_run, node);
    }

    /// Takes `amount` off a count in the state, and returns the condition that some is left.
    fn count_down(&mut self, offset: i32, amount: u32) -> V {
        let before = self.load(Width::Word, V::VM, offset);
        let after = self.plus(before, -i64::from(amount));
        self.store(Width::Word, V::VM, offset, after);
        self.compare_to(Relation::GreaterOrEqual, after, 0)
    }

    pub(super) fn pay(&mut self, node: Node, cost: u32) {
        let has_fuel = self.count_down(layout::VM_FUEL, cost);
        self.require(has_fuel, node);
    }

    pub(super) fn count_run(&mut self, node: Node, period: u32) {
        let (proto, number) = self.instruction_of(self.graph[node].args[0]);
        let runs = self.address(proto.lowered().heat.sites[number].runs.as_ptr() as u64);
        let before = self.load(Width::Half, runs, 0);
        let after = self.plus(before, 1);
        self.store(Width::Half, runs, 0, after);
        let is_between = self.emit(Op::AnyBits(after, period as i32 - 1));
        self.require(is_between, node);
    }

    pub(super) fn charge_removed(&mut self) {
        let has_turns_left = self.count_down(layout::VM_REMOVED_COUNTDOWN, 1);
        let is_due = self.not(has_turns_left);
        self.call_rarely(is_due, runtime!(charge_removed), &[]);
    }

    pub(super) fn poll(&mut self, node: Node) {
        let poll = Op::Poll(self.wants_poll(), self.exit_of(node));
        self.emit(poll);
    }
}
