//! Instructions and their operands. `cranelift-assembler-x64` encodes them.

use cranelift_assembler_x64 as encoder;
use encoder::{Amode, AmodeOffsetPlusKnownOffset, DeferredTarget, GprMem, NonRspGpr, Scale, XmmMem};
use foldhash::HashMap;

use super::layout::Fragments;
use super::{RCX, RSP, Register, XMM15};
use crate::backend::moves::Location;
use crate::machine::Class;

pub type Memory = Amode<Register>;

/// Encodes an instruction, by the encoder's name for its form.
macro_rules! emit {
    ($asm:expr, $form:ident($($operand:expr),*)) => {{
        let instruction = cranelift_assembler_x64::inst::$form::<$crate::backend::x64::Register>::new($($operand),*);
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

/// The bytes of all fragments, in the order in which they were written.
#[derive(Default)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// Where an instruction has the distance to a constant, and which that is.
    pub references: Vec<(u32, u32)>,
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

pub struct Assembler {
    pub(super) code: Code,
    pub(super) fragments: Fragments,
    /// The words that follow the code.
    pub(super) pool: Vec<u64>,
    pooled: HashMap<u64, u32>,
}

impl Assembler {
    /// One whose first labels are given out already.
    pub fn new(label_count: usize) -> Assembler {
        let fragments = Fragments::new(label_count);
        Assembler { code: Code::default(), fragments, pool: Vec::new(), pooled: HashMap::default() }
    }

    pub(super) fn constant(&mut self, bits: u64) -> Memory {
        let index = *self.pooled.entry(bits).or_insert_with(|| {
            self.pool.push(bits);
            self.pool.len() as u32 - 1
        });
        Amode::RipRelative { target: DeferredTarget::Constant(encoder::Constant(index)) }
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

    pub(super) fn ret(&mut self) {
        encoder::inst::retq_zo::new().encode(&mut self.code);
        self.stop();
    }
}
