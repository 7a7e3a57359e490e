//! Functions: their definition, their calls and their returns.

use semantics::rules::syntax::Closing;

use super::expr::{Expr, Value};
use super::jumps::Jumps;
use super::scopes::Kind;
use super::{Family, Generator};
use crate::lines::LineWriter;
use crate::opcodes::Op;
use crate::syntax::{Fault, List};
use crate::{Proto, StringId, Upvalue, Varargs};

/// A function being compiled.
pub(super) struct Function {
    /// The number of functions that were begun before it.
    pub serial: u32,
    pub proto: Proto,
    pub lines: LineWriter,
    /// The first register that is not in use.
    pub free: u32,
    /// The number of registers that locals hold.
    pub local_registers: u32,
    /// The variables in scope are `first_variable..visible`.
    pub first_variable: usize,
    pub visible: usize,
    pub first_block: usize,
    /// The latest instruction that a jump may reach.
    pub last_target: Option<u32>,
    /// The jumps to the next instruction, in a family that defers them.
    pub arriving: Jumps,
    /// Whether a return may have variables to close.
    pub needs_close: bool,
    cache_checkpoint: usize,
}

impl Function {
    pub fn new(line: u32, first_variable: usize, first_block: usize, cache_checkpoint: usize) -> Self {
        let mut lines = LineWriter::new(line);
        lines.lines.deltas.reserve(24);
        Self {
            serial: 0,
            proto: Proto {
                line_defined: line,
                frame_size: 2,
                code: Vec::with_capacity(24),
                ..Proto::default()
            },
            lines,
            free: 0,
            local_registers: 0,
            first_variable,
            visible: first_variable,
            first_block,
            last_target: None,
            arriving: Jumps::NONE,
            needs_close: false,
            cache_checkpoint,
        }
    }
}

impl<F: Family> Generator<'_, F> {
    pub(super) fn open_main(&mut self) {
        self.open_block(false);
        self.f.proto.varargs = Varargs::Plain;
        F::enter_varargs(self);
        if self.syntax.env_variable {
            self.f.proto.upvalues = vec![Upvalue { name: Some(self.env), in_stack: true, index: 0, kind: 0 }];
        }
    }

    pub(super) fn close_main(&mut self) {
        let proto = self.finish_code();
        self.finished.reserve_exact(1);
        self.finished.push(proto);
    }

    pub(super) fn open_function(&mut self, line: u32) {
        if self.f.proto.children.len() >= F::BX.max as usize {
            self.overflow("functions", F::BX.max as usize, "constant table overflow");
        }
        if self.finished.try_reserve(self.outer.len() + 2).is_err() {
            self.fail(Fault::Memory);
        }
        let mut inner = Function::new(line, self.variables.len(), self.blocks.len(), self.cache.checkpoint());
        inner.serial = (self.finished.len() + self.outer.len() + 1) as u32;
        self.outer.push(std::mem::replace(&mut self.f, inner));
        self.open_block(false);
    }

    pub(super) fn add_vararg_parameter(&mut self, name: Option<StringId>) {
        self.f.proto.varargs = if self.syntax.arg_local { Varargs::ArgTable } else { Varargs::Plain };
        match name {
            Some(name) => self.add_variable(name, Kind::VarargParameter),
            None if self.syntax.named_varargs => self.add_hidden_variable("(vararg table)"),
            None if self.syntax.arg_local => self.add_hidden_variable("arg"),
            None => {}
        }
    }

    pub(super) fn finish_parameters(&mut self) {
        let is_vararg = self.f.proto.varargs != Varargs::None;
        let has_local = is_vararg && (self.syntax.arg_local || self.syntax.named_varargs);
        self.reveal(self.waiting_variables() - u32::from(has_local));
        self.f.proto.params = self.f.local_registers as u8;
        if is_vararg {
            F::enter_varargs(self);
        }
        self.reveal_all();
        self.take_registers(self.f.local_registers);
    }

    fn finish_code(&mut self) -> Proto {
        if self.syntax.closing == Closing::BeforeBreak {
            // The body is no block of its own there, and its locals end before the final return.
            self.close_block();
            self.return_list(List::EMPTY);
        } else {
            self.return_list(List::EMPTY);
            self.close_block();
        }
        F::finish(self);
        let mut proto = std::mem::take(&mut self.f.proto);
        proto.source = Some(self.source);
        proto.lines = std::mem::take(&mut self.f.lines.lines);
        proto.shrink();
        proto
    }

    pub(super) fn close_function(&mut self, last_line: u32) -> Expr {
        self.f.proto.last_line_defined = last_line;
        let proto = self.finish_code();
        self.cache.restore(self.f.cache_checkpoint);
        self.f = self.outer.pop().expect("only the main function has none around it");
        self.f.proto.children.push(self.finished.len() as u32);
        self.finished_bytes += proto.heap_size() + Proto::SPARE_BYTES;
        self.finished.push(proto);
        F::closure(self, self.f.proto.children.len() as u32 - 1)
    }

    /// Gives a `local function` its value. Debuggers see the variable only from here on.
    pub(super) fn define_local_function(&mut self, mut closure: Expr) {
        self.put_anywhere(&mut closure);
        let start = self.pc();
        if let Some(local) = self.f.proto.locals.last_mut() {
            local.start = start;
        }
    }

    pub(super) fn start_method_call(&mut self, object: &mut Expr, name: StringId) {
        let mut name = self.string(name);
        let src = self.put_anywhere(object);
        self.release_register(src);
        let dst = self.take_registers(2);
        F::method(self, dst, src, &mut name);
        self.release(&name);
        *object = Value::Register(dst).into();
    }

    pub(super) fn finish_call(&mut self, callee: &mut Expr, mut last_argument: Option<Expr>, line: u32) {
        let func = self.put_anywhere(callee);
        let is_open = last_argument.is_some_and(|last| last.has_many_results());
        if let Some(last) = last_argument.as_mut().filter(|_| !is_open) {
            self.put_on_top(last);
        }
        let arguments = if is_open { 0 } else { self.f.free.saturating_sub(func) };
        *callee = Value::Call(self.emit(Op::Call, func, arguments, 2)).into();
        self.set_line(line);
        self.f.free = func + 1;
    }

    pub(super) fn return_list(&mut self, values: List<Expr>) {
        let (mut first, mut count) = (self.f.local_registers, Some(values.count));
        match values.last {
            None => {}
            Some(last) if last.has_many_results() => {
                self.spread(&last, None);
                count = None;
                if let Value::Call(pc) = last.value
                    && values.count == 1
                    && !self.block().inside_closable
                {
                    self.set.replace(&mut self.f.proto.code[pc as usize], Op::TailCall);
                }
            }
            Some(mut last) if values.count == 1 => first = self.put_anywhere(&mut last),
            Some(mut last) => _ = self.put_on_top(&mut last),
        }
        F::return_values(self, first, count);
    }
}
