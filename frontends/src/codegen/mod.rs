//! The code generator. It runs in one pass, and emits exactly what the release's own compiler does.
//!
//! What all versions share is written against [`Family`], which [`classic`] and [`modern`] implement.
//! Nothing here returns an error: the first [`Fault`] is kept, and the parser stops at the next token.
//! Until then code may be wrong, but every index into it stays valid.

mod classic;
mod constants;
mod consumer;
mod expr;
mod family;
mod functions;
mod gotos;
mod jumps;
mod loops;
mod modern;
mod operators;
mod scopes;
mod stores;
mod tables;
mod template;

use std::marker::PhantomData;

use semantics::Rules;
use semantics::rules::syntax::{RegisterOverflow, SyntaxRules};

use self::constants::ConstantCache;
use self::family::Family;
use self::functions::Function;
use self::gotos::{Goto, Label};
use self::scopes::{Block, Variable};
use crate::input::Input;
use crate::opcodes::{Op, OpcodeSet};
use crate::strings::Interner;
use crate::syntax::{self, Fault};
use crate::{Chunk, LoadError, LoadOptions, Proto, StringId};

/// Compiles source text.
pub(crate) fn compile(input: &mut Input, options: &LoadOptions) -> Result<Chunk, LoadError> {
    if OpcodeSet::of(options.rules.version).is_modern() {
        Generator::<modern::Modern>::compile(input, options)
    } else {
        Generator::<classic::Classic>::compile(input, options)
    }
}

/// The number of instructions between two checks that there is memory for more.
const RESERVE_INTERVAL: usize = 1 << 14;

struct Generator<'a, F> {
    rules: &'a Rules,
    syntax: &'a SyntaxRules,
    set: &'static OpcodeSet,
    family: PhantomData<F>,
    strings: Interner,
    source: StringId,
    env: StringId,
    /// The line that new instructions get.
    line: u32,
    fault: Option<Box<Fault>>,
    /// The innermost function.
    f: Function,
    outer: Vec<Function>,
    finished: Vec<Proto>,
    finished_bytes: usize,
    cache: ConstantCache,
    // These four stacks span all the open functions.
    variables: Vec<Variable>,
    blocks: Vec<Block>,
    labels: Vec<Label>,
    gotos: Vec<Goto>,
}

impl<'a, F: Family> Generator<'a, F> {
    fn compile(input: &mut Input, options: &LoadOptions<'a>) -> Result<Chunk, LoadError> {
        let mut strings = Interner::default();
        let mut generator = Self {
            rules: options.rules,
            syntax: &options.rules.syntax,
            set: OpcodeSet::of(options.rules.version),
            family: PhantomData,
            source: strings.intern(options.chunk_name).ok_or(LoadError::Memory)?,
            env: strings.intern(b"_ENV").ok_or(LoadError::Memory)?,
            strings,
            line: 1,
            fault: None,
            f: Function::new(0, 0, 0, 0),
            outer: Vec::new(),
            finished: Vec::new(),
            finished_bytes: 0,
            cache: ConstantCache::default(),
            variables: Vec::new(),
            blocks: Vec::new(),
            labels: Vec::new(),
            gotos: Vec::new(),
        };
        generator.open_main();
        syntax::parse(input, options, &mut generator, Self::close_main)?;
        Ok(Chunk {
            version: options.rules.version,
            main: generator.finished.len() as u32 - 1,
            protos: generator.finished,
            strings: generator.strings.finish(),
        })
    }

    #[cold]
    fn fail(&mut self, fault: Fault) {
        self.fault.get_or_insert_with(|| fault.into());
    }

    #[cold]
    fn too_many(&mut self, what: &'static str, limit: u32) {
        self.fail(Fault::Limit { what, limit, function_line: self.f.proto.line_defined });
    }

    /// Reports that one of the compiler's own lists is full.
    #[cold]
    fn overflow(&mut self, what: &str, limit: usize, message_without_limit: &str) {
        self.fail(Fault::Runtime(match self.syntax.overflow_error_has_limit {
            true => format!("too many {what} (limit is {limit})"),
            false => message_without_limit.into(),
        }));
    }

    fn intern(&mut self, text: &[u8]) -> StringId {
        self.strings.intern(text).unwrap_or_else(|| {
            self.fail(Fault::Memory);
            self.env
        })
    }

    /// An identifier, for a message.
    fn spelling(&self, name: StringId) -> String {
        String::from_utf8_lossy(self.strings.get(name)).into_owned()
    }

    #[inline]
    fn pc(&self) -> u32 {
        self.f.proto.code.len() as u32
    }

    #[inline]
    fn word(&mut self, pc: u32) -> &mut u32 {
        &mut self.f.proto.code[pc as usize]
    }

    /// The opcode of the word at `pc`, unless that is mere data.
    #[inline]
    fn op_at(&self, pc: u32) -> Op {
        let proto = &self.f.proto;
        if proto.untagged.contains(pc as usize) { Op::Invalid } else { self.set.op(proto.code[pc as usize]) }
    }

    /// The last instruction, if it is an `op` that always runs right before the next.
    #[inline]
    fn mergeable(&mut self, op: Op) -> Option<&mut u32> {
        let last = self.pc().checked_sub(1)?;
        (self.f.last_target != Some(self.pc()) && self.op_at(last) == op).then(|| self.word(last))
    }

    #[inline]
    fn emit_word(&mut self, word: u32) -> u32 {
        let pc = self.pc();
        if !self.f.arriving.is_empty() {
            self.land_arriving();
        }
        if pc as usize % RESERVE_INTERVAL == RESERVE_INTERVAL - 1 {
            self.reserve_ahead();
        }
        self.f.proto.code.push(word);
        self.f.lines.push(self.line);
        pc
    }

    /// Makes room before it is needed, so that an endless source ends in an error rather than an abort.
    #[cold]
    fn reserve_ahead(&mut self) {
        let (proto, lines) = (&mut self.f.proto, &mut self.f.lines.lines);
        let room = 2 * RESERVE_INTERVAL;
        let reserved = proto.code.try_reserve(room).and(lines.deltas.try_reserve(room));
        if reserved.and(lines.anchors.try_reserve(room)).is_err()
            || proto.code.len() + room > i32::MAX as usize
        {
            self.fail(Fault::Memory);
        }
    }

    /// An instruction without the flag that only the modern family has.
    #[inline]
    fn abc(&self, op: Op, a: u32, b: u32, c: u32) -> u32 {
        self.set.word(op) | F::A.holding(a) | F::B.holding(b) | F::C.holding(c)
    }

    #[inline]
    fn emit(&mut self, op: Op, a: u32, b: u32, c: u32) -> u32 {
        self.emit_word(self.abc(op, a, b, c))
    }

    #[inline]
    fn emit_bx(&mut self, op: Op, a: u32, bx: u32) -> u32 {
        self.emit_word(self.set.word(op) | F::A.holding(a) | F::BX.holding(bx))
    }

    fn emit_extra(&mut self, ax: u32) {
        self.emit_word(self.set.word(Op::ExtraArg) | F::AX.holding(ax));
    }

    fn emit_untagged(&mut self, word: u32) {
        let pc = self.emit_word(word);
        self.f.proto.untagged.insert(pc as usize);
    }

    /// Moves the last instruction to `line`.
    #[inline]
    fn set_line(&mut self, line: u32) {
        if !self.f.proto.code.is_empty() {
            self.f.lines.pop();
            self.f.lines.push(line);
        }
    }

    /// Makes sure that the frame has `count` registers beyond those in use.
    #[inline]
    fn need_registers(&mut self, count: u32) {
        let size = self.f.free + count;
        if size > self.f.proto.frame_size.into() {
            self.f.proto.frame_size = size as u8;
            if size > self.syntax.max_registers {
                self.out_of_registers();
            }
        }
    }

    #[cold]
    fn out_of_registers(&mut self) {
        let problem = match self.syntax.register_overflow {
            RegisterOverflow::TooComplex => "too complex",
            RegisterOverflow::NeedsTooMany => "needs too many registers",
            RegisterOverflow::Limit => return self.too_many("registers", self.syntax.max_registers),
        };
        self.fail(Fault::Syntax(format!("function or expression {problem}")));
    }

    /// Takes the next `count` registers, and returns the first.
    #[inline]
    fn take_registers(&mut self, count: u32) -> u32 {
        self.need_registers(count);
        self.f.free += count;
        self.f.free - count
    }

    /// Gives a register back if it is a temporary. Temporaries form a stack.
    #[inline]
    fn release_register(&mut self, register: u32) {
        if register >= self.f.local_registers {
            self.f.free = self.f.free.saturating_sub(1);
        }
    }
}
