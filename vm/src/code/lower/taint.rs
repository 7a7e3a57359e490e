//! Lowering the probes that track taint, for the instructions of 5.1.
//!
//! Invariant: a register whose taint some probe asks for is labelled at the start of the function, and wherever it is
//! written as a variable or an operand. No probe asks about a register that the instruction before has written, since
//! that has the code's taint.

use std::ops::Range;

use frontends::{Count, Instruction, Operand, Register};

use super::{Lowering, count_or_open, offset};
use crate::code::flow::{Registers, captures};
use crate::code::{Handler, Instr};
use crate::interp::taint::{self, Origin};
use crate::value::SLOT;

/// What the probes of a function have to do.
#[derive(Default)]
pub struct Plan {
    /// It is the host's: it takes no taint, and all that it stores has the code's.
    is_host: bool,
    /// The registers whose taint is asked for, and those of them that closures capture.
    watched: Registers,
    captured: Registers,
    /// For each generic loop that is being lowered: the number of its `IterLoop`, and the index at which a turn starts.
    turns: Vec<(usize, usize)>,
}

/// The registers that an instruction has written when the next one starts.
fn results(instruction: Instruction) -> Range<usize> {
    use Instruction::*;
    let (first, count) = match instruction {
        Load { dst, .. }
        | LoadBool { dst, skip: false, .. }
        | GetUpvalue { dst, .. }
        | GetGlobal { dst, .. }
        | GetIndex { dst, .. }
        | NewTable { dst, .. }
        | Arith { dst, .. }
        | Unary { dst, .. }
        | Not { dst, .. }
        | Len { dst, .. }
        | Concat { dst, .. }
        | Closure { dst, .. } => (dst, 1),
        LoadNil { first, last } => (first, u16::from(last - first) + 1),
        Call { func: first, results: Count::Fixed(count), .. }
        | Vararg { dst: first, count: Count::Fixed(count), .. } => (first, count),
        _ => (0, 0),
    };
    usize::from(first)..usize::from(first) + usize::from(count)
}

/// The register whose value an instruction moves elsewhere.
fn moved(instruction: Instruction) -> Option<Register> {
    use Instruction::*;
    match instruction {
        Load { value: Operand::Register(source), .. }
        | SetIndex { value: Operand::Register(source), .. }
        | SetGlobal { src: source, .. }
        | SetUpvalue { src: source, .. }
        | TestSet { src: source, .. }
        | Method { object: source, .. }
        | Return { first: source, count: Count::Fixed(1) } => Some(source),
        _ => None,
    }
}

impl Lowering<'_> {
    /// Follows the prologue.
    #[cold]
    pub(super) fn start_tracking(&mut self) {
        let is_host = self.vm.tracker.as_ref().is_some_and(|tracker| tracker.is_host(self.proto));
        let mut plan = Plan { is_host, ..Plan::default() };
        if !is_host {
            for (number, &instruction) in self.source.iter().enumerate() {
                match instruction {
                    Instruction::Closure { child, .. } => {
                        plan.captured = plan.captured | captures(self.proto.child(child));
                    }
                    Instruction::TestSet { src, .. } => plan.watched = plan.watched | Registers::one(src),
                    _ => {
                        plan.watched =
                            plan.watched | self.asked_about(number).map_or(plan.watched, Registers::one)
                    }
                }
            }
            plan.watched = plan.watched | plan.captured;
            self.add_probe(Instr { b: (plan.watched.end() * SLOT) as u16, ..Instr::new(taint::enter, 0) });
        }
        self.taint = Some(Box::new(plan));
    }

    fn plan(&mut self) -> &mut Plan {
        self.taint.as_mut().expect("taint is tracked")
    }

    /// The register that instruction `number` moves, unless that has just been written.
    fn asked_about(&self, number: usize) -> Option<Register> {
        let previous = self.source[..number].iter().rfind(|&&other| other != Instruction::Extra);
        let just_written = previous.filter(|_| !self.is_target[number]).map_or(0..0, |&other| results(other));
        moved(self.source[number]).filter(|&register| !just_written.contains(&register.into()))
    }

    fn add_probe(&mut self, probe: Instr) {
        self.has_emitted = true;
        self.emit(probe);
    }

    fn add_field_probe(&mut self, handler: Handler, value: Register, table: Register, key: Operand) {
        let probe = Instr::new(handler, value).b(table);
        self.add_probe(match key {
            Operand::Register(key) => Instr { c: offset(key), ..probe },
            _ => Instr { y: taint::KEY_IS_CONSTANT, ..probe.with(self.constant(key)) },
        });
    }

    /// A global has no `table`.
    fn add_read_probe(&mut self, table: Option<Register>, key: Operand) {
        let handler = taint::read_field_handler(table.is_none(), self.field_name(key).is_some());
        self.add_field_probe(handler, 0, table.unwrap_or(0), key);
    }

    fn label(&mut self, registers: Range<usize>) {
        let Plan { watched, captured, .. } = *self.plan();
        for register in registers.map(|register| register as Register).filter(|&one| watched.contains(one)) {
            let handler = if captured.contains(register) { taint::label_captured } else { taint::label };
            self.add_probe(Instr::new(handler, register));
        }
    }

    /// Adds the probes that go before `instruction`.
    #[cold]
    pub(super) fn track_before(&mut self, instruction: Instruction) {
        use Instruction::*;
        let is_host = self.plan().is_host;
        let asked = self.asked_about(self.number).filter(|_| !is_host);
        let (value, origin) = match (asked, instruction) {
            (Some(register), _) => (register, Origin::Register),
            (None, _) if is_host || moved(instruction).is_some() => (0, Origin::Code),
            (None, _) => (0, Origin::Constant),
        };
        if let (Some(source), Load { .. } | Method { .. } | Return { .. }) = (asked, instruction) {
            self.add_probe(Instr::new(taint::read_register, 0).b(source));
        }
        match instruction {
            SetGlobal { name, .. } => {
                self.add_field_probe(
                    taint::write_field_handler(true, origin),
                    value,
                    0,
                    Operand::Constant(name),
                );
            }
            SetIndex { table, key, .. } => {
                self.add_field_probe(taint::write_field_handler(false, origin), value, table, key);
            }
            SetList { table, count, offset } => {
                self.add_probe(Instr {
                    b: count_or_open(count),
                    x: offset,
                    ..Instr::new(taint::write_list, table)
                });
            }
            _ if is_host => {}
            GetGlobal { name, .. } => {
                self.add_read_probe(None, Operand::Constant(name));
            }
            GetIndex { table, key, .. } | Method { object: table, key, .. } => {
                self.add_read_probe(Some(table), key);
            }
            GetUpvalue { upvalue, .. } => {
                self.add_probe(Instr { b: upvalue.into(), ..Instr::new(taint::read_upvalue, 0) });
            }
            SetUpvalue { upvalue, .. } => {
                self.add_probe(Instr {
                    b: upvalue.into(),
                    ..Instr::new(taint::write_upvalue_handler(origin), value)
                });
            }
            TestSet { dst, src, expect } => {
                self.add_probe(Instr { c: expect.into(), ..Instr::new(taint::copy_if, dst).b(src) });
            }
            // These jump, and do not change the code's taint.
            LoadBool { dst, skip: true, .. } => self.label(dst.into()..usize::from(dst) + 1),
            ForLoop { base, .. } => self.label(usize::from(base) + 3..usize::from(base) + 4),
            Return { .. } => self.add_probe(Instr::new(taint::leave, 0)),
            _ => {}
        }
    }

    /// Adds the probes that go after `instruction`. A jump to the next instruction passes them by.
    #[cold]
    pub(super) fn track_after(&mut self, instruction: Instruction) {
        if self.plan().is_host {
            return;
        }
        self.label(results(instruction));
        match instruction {
            Instruction::Closure { dst, .. } => self.add_probe(Instr::new(taint::label_closure, dst)),
            Instruction::Jump { target, .. } => self.start_turns(target as usize),
            Instruction::IterLoop { .. } => self.aim_at_turn(),
            _ => {}
        }
    }

    /// If the jump just lowered enters a generic loop, adds what starts each turn. Only the loop's end leads there.
    fn start_turns(&mut self, target: usize) {
        use Instruction::{IterCall, IterLoop};
        if let [IterCall { base, results }, IterLoop { body, .. }, ..] = self.source[target..]
            && body as usize == self.number + 1
        {
            let turn = (target + 1, self.code.instrs.len());
            self.plan().turns.push(turn);
            let variables = base + self.rules.runtime.generic_loop.variables();
            self.add_probe(Instr::new(taint::start_turn, variables).b(base));
            self.label(variables.into()..usize::from(variables) + usize::from(results));
        }
    }

    /// Has the `IterLoop` just lowered jump to the probes that start a turn.
    fn aim_at_turn(&mut self) {
        let number = self.number;
        if let Some((_, start)) = self.plan().turns.pop_if(|turn| turn.0 == number) {
            let (index, _) = self.jumps.pop().expect("it has a jump");
            self.aim(index, start as u32);
        }
    }
}
