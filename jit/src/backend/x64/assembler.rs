//! Instructions and their operands. `cranelift-assembler-x64` encodes them.

use cranelift_assembler_x64 as encoder;
use encoder::{Amode, AmodeOffsetPlusKnownOffset, DeferredTarget, GprMem, NonRspGpr, Scale, XmmMem};
use vm::tier::layout;

use super::{RAX, RCX, RSP, Register, Test, XMM15};
use crate::backend::assembler::{Assembler, Code};
use crate::backend::moves::Location;
use crate::machine::{Class, Relation};

pub type Memory = Amode<Register>;

/// Encodes an instruction, by the encoder's name for its form.
macro_rules! emit {
    ($asm:expr, $form:ident($($operand:expr),*)) => {{
        let instruction = cranelift_assembler_x64::inst::$form::<$crate::backend::register_set::Register>::new($($operand),*);
        instruction.encode(&mut $asm.code)
    }};
}
pub(super) use emit;

impl encoder::AsReg for Register {
    fn new(encoding: u8) -> Register {
        Register(encoding)
    }

    fn enc(&self) -> u8 {
        self.0 % 16
    }
}

impl encoder::Registers for Register {
    type ReadGpr = Register;
    type ReadWriteGpr = Register;
    type WriteGpr = Register;
    type ReadXmm = Register;
    type ReadWriteXmm = Register;
    type WriteXmm = Register;
}

/// What most instructions can take as one of their operands.
#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Register(Register),
    Memory(Memory),
}

impl From<Operand> for GprMem<Register, Register> {
    fn from(operand: Operand) -> Self {
        match operand {
            Operand::Register(register) => GprMem::Gpr(register),
            Operand::Memory(memory) => GprMem::Mem(memory),
        }
    }
}

impl From<Operand> for XmmMem<Register, Register> {
    fn from(operand: Operand) -> Self {
        match operand {
            Operand::Register(register) => XmmMem::Xmm(register),
            Operand::Memory(memory) => XmmMem::Mem(memory),
        }
    }
}

pub fn at(base: Register, offset: i32) -> Memory {
    Amode::ImmReg {
        base,
        simm32: AmodeOffsetPlusKnownOffset { simm32: offset.into(), offset: None },
        trap: None,
    }
}

pub fn indexed(base: Register, index: Register, shift: u8, offset: i32) -> Memory {
    let index = NonRspGpr::new(index);
    Amode::ImmRegRegShift { base, index, scale: Scale::new(shift), simm32: offset.into(), trap: None }
}

pub fn slot(index: u32) -> Memory {
    at(RSP, index as i32 * 8)
}

impl encoder::CodeSink for Code {
    fn put1(&mut self, value: u8) {
        self.bytes.push(value);
    }

    fn put2(&mut self, value: u16) {
        self.bytes.put2(value);
    }

    fn put4(&mut self, value: u32) {
        self.bytes.put4(value);
    }

    fn put8(&mut self, value: u64) {
        self.bytes.put8(value);
    }

    fn add_trap(&mut self, _: encoder::TrapCode) {}

    fn use_target(&mut self, target: DeferredTarget) {
        if let DeferredTarget::Constant(encoder::Constant(index)) = target {
            self.references.push((self.bytes.len() as u32, index));
        }
    }

    fn known_offset(&self, _: encoder::KnownOffset) -> i32 {
        0
    }
}

impl Assembler {
    fn constant(&mut self, bits: u64) -> Memory {
        Amode::RipRelative { target: DeferredTarget::Constant(encoder::Constant(self.pool.place_of(bits))) }
    }

    pub(super) fn operand(&mut self, location: Location) -> Operand {
        match location {
            Location::Register(register) => Operand::Register(register),
            Location::Slot(index) => Operand::Memory(slot(index)),
            Location::Constant(bits) => Operand::Memory(self.constant(bits)),
        }
    }

    /// It leaves the flags as they are, as does `copy`.
    pub(super) fn set(&mut self, register: Register, bits: u64) {
        if let Ok(unsigned) = u32::try_from(bits) {
            emit!(self, movl_oi(register, unsigned));
        } else if let Ok(signed) = i32::try_from(bits as i64) {
            emit!(self, movq_mi_sxl(register, signed));
        } else {
            emit!(self, movabsq_oi(register, bits));
        }
    }

    pub(super) fn load(&mut self, class: Class, register: Register, source: Operand) {
        match (class, source) {
            _ if source == Operand::Register(register) => {}
            (Class::Word, _) => emit!(self, movq_rm(register, source)),
            (Class::Float, Operand::Memory(memory)) => emit!(self, movsd_a_m(register, memory)),
            (_, Operand::Memory(_)) => emit!(self, movups_a(register, source)),
            _ => emit!(self, movaps_a(register, source)),
        }
    }

    pub(super) fn store(&mut self, class: Class, memory: Memory, register: Register) {
        match class {
            Class::Word => emit!(self, movq_mr(memory, register)),
            Class::Float => emit!(self, movsd_c_m(memory, register)),
            Class::Vector => emit!(self, movups_b(memory, register)),
        }
    }

    /// From one slot to another it goes through the scratch register of the other class, as its own may be in use.
    pub fn copy(&mut self, class: Class, to: Location, from: Location) {
        match (to, from) {
            (Location::Register(to), Location::Constant(bits)) if class == Class::Word => self.set(to, bits),
            (Location::Register(to), Location::Constant(0)) => emit!(self, xorps_a(to, to)),
            (Location::Register(to), _) => {
                let source = self.operand(from);
                self.load(class, to, source);
            }
            (Location::Slot(to), Location::Register(from)) => self.store(class, slot(to), from),
            (Location::Slot(to), _) => {
                let (class, between) =
                    if class == Class::Word { (Class::Float, XMM15) } else { (Class::Word, RCX) };
                self.copy(class, Location::Register(between), from);
                self.store(class, slot(to), between);
            }
            (Location::Constant(_), _) => unreachable!("nothing is moved to a constant"),
        }
    }

    /// `to = base + offset`.
    pub fn point(&mut self, to: Register, base: Register, offset: i32) {
        emit!(self, leaq_rm(to, at(base, offset)));
    }

    pub fn load_word(&mut self, to: Register, base: Register, offset: i32) {
        emit!(self, movq_rm(to, at(base, offset)));
    }

    pub fn load_half(&mut self, to: Register, base: Register, offset: i32) {
        emit!(self, movl_rm(to, at(base, offset)));
    }

    pub fn store_word(&mut self, base: Register, offset: i32, from: Register) {
        emit!(self, movq_mr(at(base, offset), from));
    }

    pub fn replace_zero(&mut self, register: Register, bits: u64) {
        let replacement = self.constant(bits);
        emit!(self, testq_mr(register, register));
        emit!(self, cmoveq_rm(register, replacement));
    }

    pub fn test_small(&mut self, relation: Relation, register: Register, n: i8) -> Test {
        match n {
            0 => emit!(self, testq_mr(register, register)),
            _ => emit!(self, cmpq_mi_sxb(register, n)),
        }
        Test::Flags(relation)
    }

    /// Whether memory has the word that is in `register`.
    pub fn test_word_at(&mut self, base: Register, offset: i32, register: Register) -> Test {
        emit!(self, cmpq_rm(register, at(base, offset)));
        Test::Flags(Relation::Equal)
    }

    pub fn test_byte_at(&mut self, base: Register, offset: i32, byte: u8) -> Test {
        emit!(self, cmpb_mi(at(base, offset), byte));
        Test::Flags(Relation::Equal)
    }

    /// The link in the bucket for `hash` of the dictionary that has these `entries`.
    pub fn load_bucket(&mut self, link: Register, entries: Register, hash: Location) {
        let hash = self.operand(hash);
        emit!(self, movl_rm(RCX, at(entries, layout::DICTIONARY_MASK)));
        emit!(self, andl_rm(RCX, hash));
        emit!(self, negq_m(RCX));
        emit!(self, movl_rm(link, indexed(entries, RCX, 2, layout::DICTIONARY_FIRST_BUCKET)));
    }

    /// `count = base + count * 8 + offset`.
    pub fn point_by_words(&mut self, count: Register, base: Register, offset: i32) {
        emit!(self, leaq_rm(count, indexed(base, count, 3, offset)));
    }

    /// Tells a variadic function that any of its registers may hold floats.
    pub fn prepare_variadic_call(&mut self) {
        self.set(RAX, 8);
    }

    pub fn call(&mut self, function: Location) {
        let function = self.operand(function);
        emit!(self, callq_m(function));
    }

    pub fn jump_away(&mut self, function: Location) {
        let function = self.operand(function);
        emit!(self, jmpq_m(function));
        self.stop();
    }

    pub fn ret(&mut self) {
        encoder::inst::retq_zo::new().encode(&mut self.code);
        self.stop();
    }
}
