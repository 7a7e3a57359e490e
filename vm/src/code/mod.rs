//! Lowered code: the one instruction set that the interpreter runs for every version.
//!
//! An instruction holds the address of its handler, so there is no opcode. Lowering picks the handler that
//! fits the version's rules and the kinds of the operands, and puts constants and caches in the instruction.
//! Registers stay as they are, and each instruction knows which of the release's it stands for.
//!
//! Invariant: lowered code comes only from verified bytecode, so its registers are within the frame and its jumps
//! within the function. It stays where it is while any frame runs it.

mod blueprint;
mod cost;
pub mod flow;
mod lower;
pub mod stops;

use std::cell::UnsafeCell;

pub use cost::costs;
use frontends::Instruction;

use crate::exec::Exit;
use crate::state::Vm;
use crate::table::ShapeId;
use crate::tier::Heat;
use crate::value::{SlotRef, Tag, Val};

/// Executes the instruction at a `Pc` in the frame with that base, and usually those after it.
pub type Handler = fn(&mut Vm, Pc, SlotRef) -> Exit;

/// In place of a count: all values up to the top.
pub const OPEN: u16 = u16::MAX;
/// How many calls of a function, or turns of a loop, pass between two polls.
pub const POLL_INTERVAL: i32 = 1000;

/// `docs/instructions.md` says what the fields mean to each handler. Registers are offsets in bytes from the frame's base.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Instr {
    /// Only `set_handler` changes it.
    pub handler: Handler,
    /// See `interp::switch`.
    #[cfg(switch)]
    pub case: u8,
    pub a: u16,
    pub b: u16,
    pub c: u16,
    pub d: u16,
    /// The payload of a constant, or the countdown of a call after which native code may be entered.
    pub k: u64,
    /// A cached shape, or the distance of a jump in bytes.
    pub x: u32,
    /// A cached shape, or the countdown of a loop.
    pub y: u32,
}

impl Instr {
    #[inline(always)]
    pub fn set_handler(&mut self, handler: Handler) {
        self.handler = handler;
        #[cfg(switch)]
        (self.case = crate::interp::switch::case_of(handler));
    }

    /// The constant whose payload is `k` and whose tag is `d`.
    #[inline(always)]
    pub fn constant(&self) -> Val {
        // SAFETY: handlers ask only where lowering stored a tag.
        Val { bits: self.k, tag: unsafe { std::mem::transmute::<u8, Tag>(self.d as u8) } }
    }
}

/// The address of an instruction in live code.
///
/// Invariant: the verifier and lowering keep every jump, and every step that a handler takes, inside the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Pc(*mut Instr);

impl Pc {
    pub const NULL: Pc = Pc(std::ptr::null_mut());

    #[inline(always)]
    pub fn at(address: usize) -> Pc {
        Pc(address as *mut Instr)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0 as usize
    }

    pub fn previous(self) -> Pc {
        Pc(self.0.wrapping_sub(1))
    }

    /// Where the instruction's jump goes.
    #[inline(always)]
    pub fn target(self) -> Pc {
        Pc(self.0.wrapping_byte_offset(self.x as i32 as isize))
    }
}

impl std::ops::Add<usize> for Pc {
    type Output = Pc;
    #[inline(always)]
    fn add(self, count: usize) -> Pc {
        Pc(self.0.wrapping_add(count))
    }
}

impl std::ops::Deref for Pc {
    type Target = Instr;
    #[inline(always)]
    fn deref(&self) -> &Instr {
        // SAFETY: the type's invariant.
        unsafe { &*self.0 }
    }
}

impl std::ops::DerefMut for Pc {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Instr {
        // SAFETY: the type's invariant; one thread runs a state's code.
        unsafe { &mut *self.0 }
    }
}

/// What an instruction needs only now and then: two flags, below the number of the release's instruction. Those
/// numbers never decrease.
#[derive(Clone, Copy)]
struct Note(u32);

impl Note {
    /// It is not a step of the release's: lowering added it, or it only holds a constant.
    const AUXILIARY: u32 = 1;
    /// `x` and `y` hold shapes.
    const CACHED: u32 = 2;
    const MAX_ORIGIN: usize = 1 << 30;

    fn new(origin: usize, is_auxiliary: bool) -> Note {
        Note((origin as u32) << 2 | if is_auxiliary { Note::AUXILIARY } else { 0 })
    }

    fn origin(self) -> usize {
        (self.0 >> 2) as usize
    }

    fn is(self, flag: u32) -> bool {
        self.0 & flag != 0
    }
}

/// The lowered code of a function.
#[derive(Default)]
pub struct Code {
    /// Reached only through `Pc`s, which write to them.
    instrs: Vec<UnsafeCell<Instr>>,
    notes: Vec<Note>,
    /// For each instruction, the handler that executes it and no more. Empty until any has been diverted.
    plain: Box<[Handler]>,
    /// What it adds to its chunk's `code_bytes`.
    pub bytes: usize,
    is_trapped: bool,
    /// How many trapped instructions have run since the last hook was removed.
    pub idle_traps: u32,
    /// The release's instructions and their lines, once a path that is taken again and again has needed one.
    pub decoded: Vec<(Instruction, Option<u32>)>,
    pub heat: Heat,
    pub stops: stops::Stops,
}

impl Code {
    fn pc(&self, index: usize) -> Pc {
        Pc(UnsafeCell::raw_get(self.instrs.as_ptr())) + index
    }

    fn index(&self, pc: Pc) -> usize {
        pc.address().wrapping_sub(self.pc(0).address()) / size_of::<Instr>()
    }

    pub fn contains(&self, pc: Pc) -> bool {
        self.index(pc) < self.notes.len()
    }

    pub fn origin(&self, pc: Pc) -> usize {
        self.notes[self.index(pc)].origin()
    }

    pub fn plain_handler(&self, pc: Pc) -> Handler {
        self.plain.get(self.index(pc)).copied().unwrap_or(pc.handler)
    }

    /// It comes before any handler is replaced.
    fn save_plain_handlers(&mut self) {
        if self.plain.is_empty() {
            self.plain = (0..self.notes.len()).map(|index| self.pc(index).handler).collect();
        }
    }

    /// The instruction that stands for the release's instruction `number`, or else for the next that has one.
    pub fn pc_of(&self, number: usize) -> Pc {
        let first = self.notes.partition_point(|note| note.origin() < number);
        self.pc(first + self.notes[first..].iter().take_while(|note| note.is(Note::AUXILIARY)).count())
    }

    /// The memory of lowered code with so many instructions.
    fn bytes_for(instructions: usize) -> usize {
        size_of::<Code>() + instructions * (size_of::<Instr>() + size_of::<Note>() + size_of::<Handler>())
    }

    /// Has `pc` run `handler` in place of its own, unless it is trapped.
    pub fn divert(&mut self, mut pc: Pc, handler: Handler) {
        self.save_plain_handlers();
        if !self.is_trapped && self.contains(pc) {
            pc.set_handler(handler);
        }
    }

    pub fn divert_all(&mut self, handler: Handler) {
        for index in 0..self.notes.len() {
            if !self.notes[index].is(Note::AUXILIARY) {
                self.divert(self.pc(index), handler);
            }
        }
    }

    /// The instruction after `pc` and its auxiliaries.
    pub fn after(&self, pc: Pc) -> Pc {
        let origin = self.origin(pc);
        self.pc(self.notes.partition_point(|note| note.origin() <= origin))
    }

    pub fn cached_shapes(&self) -> impl Iterator<Item = ShapeId> {
        let caches = (0..self.notes.len())
            .filter(|&index| self.notes[index].is(Note::CACHED))
            .map(|index| self.pc(index));
        let profiled = self.heat.sites.iter().flat_map(|site| &site.seen).flat_map(|seen| seen.shapes());
        caches.flat_map(|pc| [ShapeId(pc.x), ShapeId(pc.y)]).chain(profiled)
    }

    /// Replaces every handler by the trap chosen for its origin and for whether it is auxiliary.
    pub fn set_traps(&mut self, choose: impl Fn(usize, bool) -> Handler) {
        self.idle_traps = 0;
        self.save_plain_handlers();
        if !std::mem::replace(&mut self.is_trapped, true) {
            for (index, note) in self.notes.iter().enumerate() {
                self.pc(index).set_handler(choose(note.origin(), note.is(Note::AUXILIARY)));
            }
        }
    }

    pub fn is_trapped(&self) -> bool {
        self.is_trapped
    }

    pub fn clear_traps(&mut self) {
        (self.is_trapped, self.idle_traps) = (false, 0);
        (0..self.plain.len()).for_each(|index| self.pc(index).set_handler(self.plain[index]));
    }
}
