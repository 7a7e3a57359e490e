//! Variables and the blocks that hold them.

use semantics::rules::syntax::Closing;

use super::expr::{Expr, Value};
use super::jumps::Jumps;
use super::{Family, Function, Generator};
use crate::opcodes::Op;
use crate::syntax::Fault;
use crate::{Constant, Local, StringId, Upvalue, Varargs};

const MAX_LOCALS: u32 = 200;
/// The most entries in a list that the references index with a C `short`.
pub(super) const MAX_ENTRIES: usize = i16::MAX as usize;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Plain,
    Const,
    VarargParameter,
    ToBeClosed,
    /// A `<const>` local whose value is known.
    Folded(Constant),
    Global {
        is_const: bool,
    },
    /// `global *`, which has no name.
    AllGlobals {
        is_const: bool,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub name: StringId,
    pub kind: Kind,
    /// Its register and its entry in the debug information, once it has them.
    pub home: Option<(u8, u16)>,
}

/// How much was in scope at some point.
#[derive(Clone, Copy)]
pub(super) struct Level {
    /// The height of the stack of variables.
    pub variables: usize,
    pub registers: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub level: Level,
    pub first_label: usize,
    pub first_goto: usize,
    pub is_loop: bool,
    /// Whether a variable of the block is captured or to be closed.
    pub needs_close: bool,
    /// Whether a to-be-closed variable is in scope.
    pub inside_closable: bool,
    /// The jumps of `break`, where it is not a kind of `goto`.
    pub breaks: Jumps,
}

/// What a name turns out to be.
enum Meaning {
    Variable(Expr),
    Global { is_const: bool },
    Undeclared,
}

impl<F: Family> Generator<'_, F> {
    pub(super) fn level(&self) -> Level {
        Level { variables: self.f.visible, registers: self.f.local_registers }
    }

    pub(super) fn block(&mut self) -> &mut Block {
        self.blocks.last_mut().expect("a function has a block")
    }

    pub(super) fn open_block(&mut self, is_loop: bool) {
        self.blocks.push(Block {
            level: self.level(),
            first_label: self.labels.len(),
            first_goto: self.gotos.len(),
            is_loop,
            needs_close: false,
            inside_closable: self.blocks[self.f.first_block..]
                .last()
                .is_some_and(|outer| outer.inside_closable),
            breaks: Jumps::NONE,
        });
    }

    pub(super) fn close_block(&mut self) {
        let block = *self.block();
        let is_outermost = self.blocks.len() == self.f.first_block + 1;
        // A function's own variables are closed when it returns.
        let closes = block.needs_close && !is_outermost;
        match self.syntax.closing {
            Closing::BeforeBreak => {
                self.end_scope(block.level);
                self.close_if(closes, block.level);
                self.land(block.breaks);
            }
            Closing::InJump => {
                if closes {
                    let jump = self.emit_jump();
                    self.close_in_jumps(jump, block.level);
                    self.land(jump);
                }
                self.place_break_label(&block);
                self.end_scope(block.level);
            }
            Closing::AtLabel => {
                self.end_scope(block.level);
                let has_closed = self.place_break_label(&block);
                self.close_if(closes && !has_closed, block.level);
            }
            Closing::AtGoto => {
                self.close_if(closes, block.level);
                self.end_scope(block.level);
                self.place_break_label(&block);
                self.resolve_block_gotos(&block);
            }
        }
        self.variables.truncate(block.level.variables);
        self.labels.truncate(block.first_label);
        self.blocks.pop();
        if self.gotos.len() > block.first_goto {
            if is_outermost { self.report_stray_goto(block.first_goto) } else { self.lift_gotos(&block) }
        }
    }

    pub(super) fn close_if(&mut self, needed: bool, level: Level) {
        if needed {
            self.emit(Op::Close, level.registers, 0, 0);
        }
    }

    pub(super) fn end_scope(&mut self, level: Level) {
        let end = self.pc();
        for (_, entry) in self.variables[level.variables..self.f.visible].iter().filter_map(|v| v.home) {
            self.f.proto.locals[usize::from(entry)].end = end;
        }
        self.f.visible = level.variables;
        self.f.local_registers = level.registers;
        self.f.free = level.registers;
    }

    /// Adds a variable that is not yet in scope.
    pub(super) fn add_variable(&mut self, name: StringId, kind: Kind) {
        let counts_registers = self.syntax.local_limit_counts_registers;
        if !counts_registers && self.variables.len() - self.f.first_variable >= MAX_LOCALS as usize {
            self.too_many("local variables", MAX_LOCALS);
        } else if counts_registers && self.variables.len() + 1 >= MAX_ENTRIES {
            self.overflow("variable declarations", MAX_ENTRIES, "");
        }
        self.variables.push(Variable { name, kind, home: None });
    }

    pub(super) fn add_hidden_variable(&mut self, name: &str) {
        let name = self.intern(name.as_bytes());
        self.add_variable(name, Kind::Plain);
    }

    /// The number of variables that are not yet in scope.
    pub(super) fn waiting_variables(&self) -> u32 {
        (self.variables.len() - self.f.visible) as u32
    }

    /// Brings the next `count` variables into scope, in the next registers if they need any.
    pub(super) fn reveal(&mut self, count: u32) {
        for _ in 0..count {
            let (start, f) = (self.pc(), &mut self.f);
            let variable = &mut self.variables[f.visible];
            f.visible += 1;
            if matches!(variable.kind, Kind::Folded(_) | Kind::Global { .. } | Kind::AllGlobals { .. }) {
                continue;
            }
            variable.home = Some((f.local_registers as u8, f.proto.locals.len() as u16));
            f.proto.locals.push(Local { name: variable.name, start, end: start });
            f.local_registers += 1;
            if f.proto.locals.len() > MAX_ENTRIES {
                self.overflow("local variables", MAX_ENTRIES, "too many local variables");
            } else if f.local_registers > MAX_LOCALS {
                self.too_many("local variables", MAX_LOCALS);
            }
        }
    }

    pub(super) fn reveal_all(&mut self) {
        self.reveal(self.waiting_variables());
    }

    /// Notes that the innermost block has a to-be-closed variable.
    pub(super) fn mark_closable(&mut self) {
        self.f.needs_close = true;
        let block = self.block();
        (block.needs_close, block.inside_closable) = (true, true);
    }

    /// The open function at `depth`, where the main one is 0.
    fn function_at(&mut self, depth: usize) -> &mut Function {
        self.outer.get_mut(depth).unwrap_or(&mut self.f)
    }

    fn look_up(&mut self, name: StringId) -> Meaning {
        // What the `global` declarations passed on the way say about other names.
        let (mut all_globals, mut some_globals) = (None, false);
        for depth in (0..=self.outer.len()).rev() {
            let function = self.outer.get(depth).unwrap_or(&self.f);
            let visible = function.first_variable..function.visible;
            for (index, variable) in visible.clone().zip(&self.variables[visible]).rev() {
                match variable.kind {
                    Kind::AllGlobals { is_const } => _ = all_globals.get_or_insert(is_const),
                    Kind::Global { is_const } if variable.name == name => {
                        return Meaning::Global { is_const };
                    }
                    Kind::Global { .. } => some_globals = true,
                    _ if variable.name == name => return Meaning::Variable(self.reach_local(depth, index)),
                    _ => {}
                }
            }
            if let Some(index) = function.proto.upvalues.iter().position(|upvalue| upvalue.name == Some(name))
            {
                let upvalue =
                    Upvalue { in_stack: false, index: index as u8, ..function.proto.upvalues[index] };
                return Meaning::Variable(self.hand_down(depth, upvalue));
            }
        }
        match all_globals {
            None if some_globals => Meaning::Undeclared,
            _ => Meaning::Global { is_const: all_globals == Some(true) },
        }
    }

    /// Refers to variable `index`, which belongs to the function at `depth`.
    fn reach_local(&mut self, depth: usize, index: usize) -> Expr {
        let Variable { name, kind, home } = self.variables[index];
        let register = home.map_or(0, |(register, _)| register);
        let value = match kind {
            Kind::Folded(value) => Value::Folded(value),
            _ if depth < self.outer.len() => return self.capture(depth, index, register),
            Kind::VarargParameter => Value::VarargParameter(register.into()),
            _ => Value::Local(register.into()),
        };
        Expr { read_only: (kind != Kind::Plain).then_some(name), ..value.into() }
    }

    fn capture(&mut self, depth: usize, index: usize, register: u8) -> Expr {
        let Variable { name, kind, .. } = self.variables[index];
        if let Some(block) = self.blocks.iter_mut().rev().find(|block| block.level.variables <= index) {
            block.needs_close = true;
        }
        let owner = &mut self.outer[depth];
        owner.needs_close = true;
        if kind == Kind::VarargParameter {
            owner.proto.varargs = Varargs::Table;
        }
        let kind = match kind {
            Kind::Const => 1,
            Kind::VarargParameter => 2,
            Kind::ToBeClosed => 2 + u8::from(self.syntax.named_varargs),
            _ => 0,
        };
        self.hand_down(depth, Upvalue { name: Some(name), in_stack: true, index: register, kind })
    }

    /// Passes what `upvalue` names in the function at `depth` through all the functions inside it.
    fn hand_down(&mut self, depth: usize, mut upvalue: Upvalue) -> Expr {
        let limit = self.syntax.max_upvalues;
        for depth in depth + 1..=self.outer.len() {
            let proto = &mut self.function_at(depth).proto;
            let (index, function_line) = (proto.upvalues.len(), proto.line_defined);
            proto.upvalues.push(upvalue);
            upvalue = Upvalue { in_stack: false, index: index as u8, ..upvalue };
            if index >= limit as usize {
                self.fail(Fault::Limit { what: "upvalues", limit, function_line });
            }
        }
        Expr {
            read_only: upvalue.name.filter(|_| upvalue.kind != 0),
            ..Value::Upvalue(upvalue.index.into()).into()
        }
    }

    pub(super) fn named(&mut self, name: StringId) -> Expr {
        match self.look_up(name) {
            Meaning::Variable(variable) => variable,
            Meaning::Global { is_const } => Expr { read_only: is_const.then_some(name), ..self.global(name) },
            Meaning::Undeclared => {
                self.fail(Fault::Semantic(format!("variable '{}' not declared", self.spelling(name))));
                self.global(name)
            }
        }
    }

    pub(super) fn global(&mut self, name: StringId) -> Expr {
        if !self.syntax.env_variable {
            return Value::Global(self.constant(Constant::Str(name))).into();
        }
        let Meaning::Variable(mut env) = self.look_up(self.env) else {
            let name = self.spelling(name);
            self.fail(Fault::Semantic(format!("_ENV is global when accessing variable '{name}'")));
            return Value::Upvalue(0).into();
        };
        self.table(&mut env);
        let key = self.string(name);
        self.field(&mut env, key)
    }
}
