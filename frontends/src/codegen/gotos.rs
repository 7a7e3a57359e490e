//! `goto`, `break` and labels, in each of the four ways that releases close variables on a jump.

use semantics::rules::syntax::Closing;

use super::jumps::Jumps;
use super::scopes::{Block, Kind, Level, MAX_ENTRIES};
use super::{Family, Generator};
use crate::StringId;
use crate::opcodes::Op;
use crate::syntax::Fault;

#[derive(Clone, Copy)]
pub(super) struct Label {
    /// `None` for the end of a loop.
    name: Option<StringId>,
    pc: u32,
    line: u32,
    level: Level,
}

/// A jump that has not found its label yet.
#[derive(Clone, Copy)]
pub(super) struct Goto {
    /// `None` for a `break`.
    label: Option<StringId>,
    jumps: Jumps,
    line: u32,
    /// What is in scope at the jump, less the blocks that have ended since.
    level: Level,
    /// Whether one of those blocks needs closing.
    needs_close: bool,
}

impl<F: Family> Generator<'_, F> {
    fn innermost_loop(&self) -> Option<usize> {
        (self.f.first_block..self.blocks.len()).rfind(|&index| self.blocks[index].is_loop)
    }

    /// Begins a `goto` or `break`, and returns its jump if that is emitted so early.
    pub(super) fn start_jump(&mut self, is_break: bool) -> Option<Jumps> {
        if is_break && self.syntax.closing == Closing::AtGoto && self.innermost_loop().is_none() {
            self.fail(match self.syntax.brief_jump_errors {
                true => Fault::Semantic("no loop to break".into()),
                false => Fault::Syntax("break outside loop".into()),
            });
        }
        (self.syntax.closing == Closing::InJump).then(|| self.emit_jump())
    }

    pub(super) fn finish_jump(&mut self, emitted: Option<Jumps>, label: Option<StringId>, line: u32) {
        let closing = self.syntax.closing;
        if closing == Closing::BeforeBreak {
            return self.break_at_once();
        }
        if closing == Closing::AtLabel
            && let Some(label) = self.find_label(label, self.blocks[self.f.first_block].first_label)
        {
            self.close_if(self.f.local_registers > label.level.registers, label.level);
            let jump = self.emit_jump();
            return self.aim(jump, label.pc);
        }
        let jumps = emitted.unwrap_or_else(|| self.emit_jump());
        if closing == Closing::AtGoto {
            // Room for a close, marked as dead code.
            self.emit(Op::Close, 0, 1, 0);
        }
        self.check_room(self.gotos.len());
        self.await_label(Goto { label, jumps, line, level: self.level(), needs_close: false });
    }

    /// Leaves the innermost loop, closing what has been captured in it so far.
    pub(super) fn break_at_once(&mut self) {
        let Some(index) = self.innermost_loop() else {
            return self.fail(Fault::Syntax("no loop to break".into()));
        };
        let Block { level, mut breaks, .. } = self.blocks[index];
        self.close_if(self.blocks[index + 1..].iter().any(|block| block.needs_close), level);
        let jump = self.emit_jump();
        self.append(&mut breaks, jump);
        self.blocks[index].breaks = breaks;
    }

    fn check_room(&mut self, entries: usize) {
        if entries >= MAX_ENTRIES {
            self.overflow("labels/gotos", MAX_ENTRIES, "");
        }
    }

    fn find_label(&self, name: Option<StringId>, from: usize) -> Option<Label> {
        self.labels[from..].iter().find(|label| label.name == name).copied()
    }

    /// Files a jump under the innermost block, unless the release looks for its label there at once.
    fn await_label(&mut self, goto: Goto) {
        let first_label = self.block().first_label;
        if self.syntax.closing == Closing::InJump
            && let Some(label) = self.find_label(goto.label, first_label)
        {
            if goto.level.variables > label.level.variables {
                self.close_in_jumps(goto.jumps, label.level);
            }
            self.resolve(goto, label);
        } else {
            self.gotos.push(goto);
        }
    }

    /// Makes jump instructions close the variables above `level`.
    pub(super) fn close_in_jumps(&mut self, jumps: Jumps, level: Level) {
        self.each_jump(jumps, |g, jump| F::A.set(g.word(jump), level.registers + 1));
    }

    fn resolve(&mut self, goto: Goto, label: Label) {
        if goto.level.variables < label.level.variables {
            let variable = self.variables[goto.level.variables];
            let name = match variable.kind {
                Kind::AllGlobals { .. } => "*".into(),
                _ => self.spelling(variable.name),
            };
            let (label, line) = (goto.label.map_or("break".into(), |name| self.spelling(name)), goto.line);
            let sort = if self.syntax.global_declarations { "" } else { "local " };
            let place =
                if self.syntax.brief_jump_errors { String::new() } else { format!(" at line {line}") };
            let message = format!("<goto {label}>{place} jumps into the scope of {sort}'{name}'");
            self.fail(Fault::Semantic(message));
        }
        self.aim(goto.jumps, label.pc);
    }

    /// Takes the innermost block's waiting jumps that `settle` accepts off the list.
    fn settle_gotos(&mut self, mut settle: impl FnMut(&mut Self, Goto) -> bool) {
        let first = self.block().first_goto;
        let mut kept = first;
        for index in first..self.gotos.len() {
            let goto = self.gotos[index];
            if !settle(self, goto) {
                self.gotos[kept] = goto;
                kept += 1;
            }
        }
        self.gotos.truncate(kept);
    }

    /// Aims the jumps that wait for `label` at it, and says whether that took a close.
    fn receive_gotos(&mut self, label: Label) -> bool {
        let mut needs_close = false;
        self.settle_gotos(|g, goto| {
            let arrives = goto.label == label.name;
            if arrives {
                needs_close |= goto.needs_close;
                g.resolve(goto, label);
            }
            arrives
        });
        self.close_if(needs_close, self.level());
        needs_close
    }

    /// Adds a label at the next instruction, and returns its index.
    fn add_label(&mut self, name: Option<StringId>, line: u32) -> usize {
        self.check_room(self.labels.len());
        self.labels.push(Label { name, pc: self.pc(), line, level: self.level() });
        self.labels.len() - 1
    }

    fn add_named_label(&mut self, name: StringId, line: u32, rivals_from: usize) -> usize {
        if let Some(rival) = self.find_label(Some(name), rivals_from) {
            let name = self.spelling(name);
            self.fail(Fault::Semantic(match self.syntax.brief_jump_errors {
                true => format!("duplicate label '{name}'"),
                false => format!("label '{name}' already defined on line {}", rival.line),
            }));
        }
        if self.syntax.label_separates_code {
            self.mark_target();
        }
        self.add_label(Some(name), line)
    }

    /// Begins a label, and returns its index if it is visible so early.
    pub(super) fn start_label(&mut self, name: StringId, line: u32) -> Option<usize> {
        let first_label = self.block().first_label;
        (self.syntax.closing == Closing::InJump).then(|| self.add_named_label(name, line, first_label))
    }

    pub(super) fn finish_label(&mut self, added: Option<usize>, name: StringId, line: u32, ends_block: bool) {
        let rivals = if self.syntax.labels_may_shadow { self.blocks.len() - 1 } else { self.f.first_block };
        let first_label = self.blocks[rivals].first_label;
        let index = added.unwrap_or_else(|| self.add_named_label(name, line, first_label));
        if ends_block {
            // The block's variables are as good as gone, so a jump here enters no scope.
            self.labels[index].level = self.block().level;
        }
        if self.syntax.closing != Closing::AtGoto {
            self.receive_gotos(self.labels[index]);
        }
    }

    /// Gives the `break`s of a loop their target, and says whether that took a close.
    pub(super) fn place_break_label(&mut self, block: &Block) -> bool {
        let closing = self.syntax.closing;
        let has_break = || self.gotos[block.first_goto..].iter().any(|goto| goto.label.is_none());
        if !block.is_loop || (closing == Closing::AtGoto && !has_break()) {
            return false;
        }
        if closing != Closing::InJump {
            self.mark_target();
        }
        let index = self.add_label(None, 0);
        closing != Closing::AtGoto && self.receive_gotos(self.labels[index])
    }

    /// Aims the jumps to the labels of a block that has ended, each after a close if it needs one.
    pub(super) fn resolve_block_gotos(&mut self, block: &Block) {
        self.settle_gotos(|g, mut goto| {
            let Some(label) = g.find_label(goto.label, block.first_label) else { return false };
            if goto.needs_close || (block.needs_close && label.level.variables < goto.level.variables) {
                let (pc, close) = (goto.jumps.first, g.abc(Op::Close, label.level.registers, 0, 0));
                *g.word(pc + 1) = std::mem::replace(g.word(pc), close);
                goto.jumps = Jumps::single(pc + 1);
            }
            g.resolve(goto, label);
            true
        });
    }

    /// Hands the waiting jumps of a block that has ended to the block around it.
    pub(super) fn lift_gotos(&mut self, block: &Block) {
        for mut goto in self.gotos.split_off(block.first_goto) {
            if block.needs_close && goto.level.registers > block.level.registers {
                match self.syntax.closing {
                    Closing::InJump => self.close_in_jumps(goto.jumps, block.level),
                    _ => goto.needs_close = true,
                }
            }
            self.await_label(Goto { level: block.level, ..goto });
        }
    }

    pub(super) fn report_stray_goto(&mut self, index: usize) {
        let Goto { label, line, .. } = self.gotos[index];
        self.fail(Fault::Semantic(match label {
            Some(name) if self.syntax.brief_jump_errors => {
                format!("undefined label '{}'", self.spelling(name))
            }
            Some(name) => format!("no visible label '{}' for <goto> at line {line}", self.spelling(name)),
            None if self.syntax.closing == Closing::InJump => {
                format!("<break> at line {line} not inside a loop")
            }
            None => format!("break outside loop at line {line}"),
        }));
    }
}
