//! The five opcode sets, which fall into two families with a layout of instruction words each.
//!
//! [`classic`] is 5.1 to 5.3, whose operands name a register or a constant. [`modern`] is 5.4 and 5.5,
//! which have an opcode for each kind of operand.

pub(crate) mod classic;
pub(crate) mod modern;

use semantics::LuaVersion;
use semantics::number::ArithOp;
use strum::EnumCount;

use crate::{Chunk, Count, Instruction, Proto};

/// An opcode of any set. Its name in capitals is the one that listings show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumCount, strum::IntoStaticStr)]
#[strum(serialize_all = "UPPERCASE")]
#[rustfmt::skip]
pub(crate) enum Op {
    Move, LoadI, LoadF, LoadK, LoadKx, LoadBool, LoadFalse, LFalseSkip, LoadTrue, LoadNil,
    GetUpval, SetUpval, GetGlobal, SetGlobal,
    GetTabUp, GetTable, GetI, GetField, SetTabUp, SetTable, SetI, SetField, NewTable, SetList,
    #[strum(serialize = "SELF")]
    Method,
    AddI, AddK, SubK, MulK, ModK, PowK, DivK, IDivK, BAndK, BOrK, BXorK, ShrI, ShlI,
    Add, Sub, Mul, Mod, Pow, Div, IDiv, BAnd, BOr, BXor, Shl, Shr,
    MmBin, MmBinI, MmBinK,
    Unm, BNot, Not, Len, Concat,
    Close, Tbc, Jmp, Eq, Lt, Le, EqK, EqI, LtI, LeI, GtI, GeI, Test, TestSet,
    Call, TailCall, Return, Return0, Return1,
    ForLoop, ForPrep, TForPrep, TForCall, TForLoop,
    Closure, Vararg, GetVarg, ErrNNil, VarargPrep, ExtraArg,
    /// A number that the set does not use.
    Invalid,
}

/// The binary operators, each with its opcode for two registers and the one for a constant, if any.
/// They are in the order of [`ArithOp`], which is also that of their metamethods' numbers.
pub(crate) const ARITHMETIC: [(ArithOp, Op, Op); 12] = [
    (ArithOp::Add, Op::Add, Op::AddK),
    (ArithOp::Sub, Op::Sub, Op::SubK),
    (ArithOp::Mul, Op::Mul, Op::MulK),
    (ArithOp::Mod, Op::Mod, Op::ModK),
    (ArithOp::Pow, Op::Pow, Op::PowK),
    (ArithOp::Div, Op::Div, Op::DivK),
    (ArithOp::IDiv, Op::IDiv, Op::IDivK),
    (ArithOp::BAnd, Op::BAnd, Op::BAndK),
    (ArithOp::BOr, Op::BOr, Op::BOrK),
    (ArithOp::BXor, Op::BXor, Op::BXorK),
    (ArithOp::Shl, Op::Shl, Op::Invalid),
    (ArithOp::Shr, Op::Shr, Op::Invalid),
];

impl Op {
    /// The operator of an opcode for two registers.
    #[inline]
    pub fn arithmetic(self) -> Option<ArithOp> {
        ARITHMETIC.get((self as usize).wrapping_sub(Self::Add as usize)).map(|row| row.0)
    }
}

/// Some adjacent bits of an instruction word.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    shift: u32,
    pub max: u32,
}

impl Field {
    pub const fn new(shift: u32, bits: u32) -> Self {
        Self { shift, max: (1 << bits) - 1 }
    }

    #[inline]
    pub const fn get(self, word: u32) -> u32 {
        word >> self.shift & self.max
    }

    /// A word with `value` in this field and zeros elsewhere.
    #[inline]
    pub const fn holding(self, value: u32) -> u32 {
        (value & self.max) << self.shift
    }

    #[inline]
    pub fn set(self, word: &mut u32, value: u32) {
        *word = *word & !self.holding(self.max) | self.holding(value);
    }

    /// Reads the field as a signed number, which is stored with half the range added.
    #[inline]
    pub const fn get_signed(self, word: u32) -> i32 {
        self.get(word) as i32 - (self.max / 2) as i32
    }

    /// What the field holds for the signed `value`, if that fits.
    #[inline]
    pub fn biased(self, value: i64) -> Option<u32> {
        u32::try_from(value.checked_add((self.max / 2).into())?).ok().filter(|&raw| raw <= self.max)
    }
}

/// The numbering of one release's opcodes.
pub(crate) struct OpcodeSet {
    ops: [Op; 128],
    numbers: [u8; Op::COUNT],
    field: Field,
}

impl OpcodeSet {
    const ABSENT: u8 = u8::MAX;

    /// Numbers the opcodes of `parts` in turn.
    const fn new(field: Field, parts: &[&[Op]]) -> Self {
        let mut set = Self { ops: [Op::Invalid; 128], numbers: [Self::ABSENT; Op::COUNT], field };
        let (mut part, mut index, mut number) = (0, 0, 0);
        while part < parts.len() {
            let op = parts[part][index];
            set.ops[number] = op;
            set.numbers[op as usize] = number as u8;
            (index, number) = (index + 1, number + 1);
            if index == parts[part].len() {
                (part, index) = (part + 1, 0);
            }
        }
        set
    }

    #[inline]
    pub fn of(version: LuaVersion) -> &'static Self {
        [&classic::V51, &classic::V52, &classic::V53, &modern::V54, &modern::V55][version as usize]
    }

    #[inline]
    pub fn has(&self, op: Op) -> bool {
        self.numbers[op as usize] != Self::ABSENT
    }

    /// Whether the set is of the [`modern`] family.
    #[inline]
    pub fn is_modern(&self) -> bool {
        self.has(Op::MmBin)
    }

    #[inline]
    pub fn op(&self, word: u32) -> Op {
        self.ops[self.field.get(word) as usize % self.ops.len()]
    }

    /// The instruction `op` with all operands zero.
    #[inline]
    pub fn word(&self, op: Op) -> u32 {
        debug_assert!(self.has(op), "{op:?} is not in this set");
        self.numbers[op as usize].into()
    }

    pub fn replace(&self, word: &mut u32, op: Op) {
        self.field.set(word, self.word(op));
    }
}

/// Decodes a count that is stored plus one, with zero for an open one.
fn count(field: u32) -> Count {
    field.checked_sub(1).map_or(Count::Open, |count| Count::Fixed(count as u16))
}

/// The instruction `offset` past the one after `pc`.
fn target(pc: usize, offset: i32) -> Option<u32> {
    (pc as u32 + 1).checked_add_signed(offset)
}

impl Chunk {
    /// The meaning of instruction `pc` of one of this chunk's functions.
    #[inline]
    pub fn decode(&self, proto: &Proto, pc: usize) -> Instruction {
        self.try_decode(proto, pc).map_or(Instruction::Extra, |(instruction, _)| instruction)
    }

    /// All of them. That is several times faster than one by one.
    pub fn decode_all(&self, proto: &Proto, into: &mut Vec<Instruction>) {
        let set = OpcodeSet::of(self.version);
        let known =
            |decoded: Option<(Instruction, usize)>| decoded.map_or(Instruction::Extra, |decoded| decoded.0);
        if set.is_modern() {
            into.extend((0..proto.code.len()).map(|pc| known(modern::decode(set, proto, pc))));
        } else {
            into.extend((0..proto.code.len()).map(|pc| known(classic::decode(set, self, proto, pc))));
        }
    }

    /// An instruction with its length in words, or `None` if it is malformed.
    pub(crate) fn try_decode(&self, proto: &Proto, pc: usize) -> Option<(Instruction, usize)> {
        let set = OpcodeSet::of(self.version);
        if set.is_modern() { modern::decode(set, proto, pc) } else { classic::decode(set, self, proto, pc) }
    }
}
