//! `repeat` and `for`.

use semantics::number::Number;
use semantics::rules::syntax::Closing;

use super::expr::Expr;
use super::jumps::Jumps;
use super::scopes::Kind;
use super::{Family, Generator};
use crate::StringId;
use crate::syntax::{List, LoopKind};

/// A loop being compiled.
pub(super) struct Loop {
    /// The instruction that a `while` or `repeat` goes back to, or the first register of a `for`.
    pub start: u32,
    /// The jumps out of a `while`, or the one into a `for`.
    pub jumps: Jumps,
    /// The number of variables of a `for`.
    variables: u32,
}

impl Loop {
    pub fn new(start: u32) -> Self {
        Self { start, jumps: Jumps::NONE, variables: 0 }
    }
}

impl<F: Family> Generator<'_, F> {
    pub(super) fn jump_back(&mut self, target: u32) {
        let jump = self.emit_jump();
        self.aim(jump, target);
    }

    /// Ends the two blocks of a `repeat`. Captured variables are closed whether or not it goes round again.
    pub(super) fn finish_repeat(&mut self, start: u32, condition: Expr) {
        let again = self.condition(condition);
        let body = *self.block();
        match self.syntax.closing {
            _ if !body.needs_close => {
                self.close_block();
                self.aim(again, start);
            }
            Closing::BeforeBreak => {
                self.break_at_once();
                self.land(again);
                self.close_block();
                self.jump_back(start);
            }
            Closing::InJump => {
                self.close_in_jumps(again, body.level);
                self.close_block();
                self.aim(again, start);
            }
            Closing::AtLabel | Closing::AtGoto => {
                self.close_block();
                let done = self.emit_jump();
                self.land(again);
                self.close_if(true, body.level);
                self.jump_back(start);
                self.land(done);
            }
        }
        self.close_block();
    }

    fn hidden_locals(&self, kind: LoopKind) -> &'static [&'static str] {
        match kind {
            LoopKind::Numeric => self.syntax.numeric_loop_locals,
            LoopKind::Generic => self.syntax.generic_loop_locals,
        }
    }

    pub(super) fn start_for(&mut self, kind: LoopKind, name: StringId) -> Loop {
        self.open_block(true);
        for name in self.hidden_locals(kind) {
            self.add_hidden_variable(name);
        }
        self.add_variable(name, if self.syntax.constant_loop_variable { Kind::Const } else { Kind::Plain });
        Loop::new(self.f.free)
    }

    pub(super) fn finish_for_header(&mut self, kind: LoopKind, values: List<Expr>) {
        let closes = kind == LoopKind::Generic && self.syntax.loop_closes_value;
        let wanted = 3 + u32::from(closes);
        if kind == LoopKind::Generic {
            let surplus = values.count.saturating_sub(wanted);
            self.fit_values(wanted, values);
            if !self.syntax.loop_drops_surplus {
                self.f.free += surplus;
            }
        } else if values.count < wanted {
            let one = if self.rules.number.integers { Number::Int(1) } else { Number::Float(1.0) };
            F::load_literal(self, self.f.free, one.into());
            self.take_registers(1);
        }
        self.reveal(self.hidden_locals(kind).len() as u32);
        if closes {
            self.mark_closable();
        }
        // The register of the last value may become that of the first variable.
        self.f.free -= u32::from(self.syntax.constant_loop_variable);
        if kind == LoopKind::Generic {
            // The iterator is called on a copy of itself and its two arguments.
            self.need_registers(3);
        }
    }

    pub(super) fn start_for_body(&mut self, kind: LoopKind, state: &mut Loop) {
        state.jumps = F::loop_entry(self, kind, state.start);
        state.variables = self.waiting_variables();
        self.open_block(false);
        self.reveal_all();
        self.take_registers(state.variables);
    }

    pub(super) fn finish_for_body(&mut self, kind: LoopKind, state: &mut Loop, line: u32) {
        self.close_block();
        F::loop_step(self, kind, state.jumps.take(), state.start, state.variables, line);
    }
}
