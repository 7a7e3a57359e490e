//! The instruction words of 5.1, 5.2 and 5.3.

use semantics::number::ArithOp;

use super::Op::{self, *};
use super::{Field, OpcodeSet, count, target};
use crate::{Chunk, Comparison, Count, Instruction as I, Operand, Proto, Register};

const OPCODE: Field = Field::new(0, 6);
pub(crate) const A: Field = Field::new(6, 8);
pub(crate) const B: Field = Field::new(23, 9);
pub(crate) const C: Field = Field::new(14, 9);
pub(crate) const BX: Field = Field::new(14, 18);
pub(crate) const AX: Field = Field::new(6, 26);

/// In `B` or `C`, the operand that stands for constant 0.
pub(crate) const FIRST_CONSTANT: u32 = 256;
/// The number of list items that one `SetList` stores at most.
pub(crate) const LIST_BATCH: u32 = 50;

#[rustfmt::skip]
pub(super) static V51: OpcodeSet = OpcodeSet::new(OPCODE, &[&[
    Move, LoadK, LoadBool, LoadNil, GetUpval, GetGlobal, GetTable, SetGlobal, SetUpval, SetTable, NewTable,
    Method, Add, Sub, Mul, Div, Mod, Pow, Unm, Not, Len, Concat, Jmp, Eq, Lt, Le, Test, TestSet, Call,
    TailCall, Return, ForLoop, ForPrep, TForLoop, SetList, Close, Closure, Vararg,
]]);

#[rustfmt::skip]
const HEAD: &[Op] = &[
    Move, LoadK, LoadKx, LoadBool, LoadNil, GetUpval, GetTabUp, GetTable, SetTabUp, SetUpval, SetTable,
    NewTable, Method,
];
#[rustfmt::skip]
const TAIL: &[Op] = &[
    Not, Len, Concat, Jmp, Eq, Lt, Le, Test, TestSet, Call, TailCall, Return, ForLoop, ForPrep, TForCall,
    TForLoop, SetList, Closure, Vararg, ExtraArg,
];

pub(super) static V52: OpcodeSet =
    OpcodeSet::new(OPCODE, &[HEAD, &[Add, Sub, Mul, Div, Mod, Pow, Unm], TAIL]);
pub(super) static V53: OpcodeSet = OpcodeSet::new(
    OPCODE,
    &[HEAD, &[Add, Sub, Mul, Mod, Pow, Div, IDiv, BAnd, BOr, BXor, Shl, Shr, Unm, BNot], TAIL],
);

impl OpcodeSet {
    /// Whether this is 5.1's set. There, untagged words follow `Closure` and large `SetList`s, `LoadNil`
    /// names its last register, and `TForLoop` makes the call.
    #[inline]
    pub fn is_original(&self) -> bool {
        self.has(GetGlobal)
    }
}

/// Rounds a table size up to the form `1xxx * 2^e` that fits in a byte.
pub(crate) fn encode_size(size: u32) -> u32 {
    let (mut mantissa, mut exponent) = (size, 0);
    while mantissa >= 16 {
        (mantissa, exponent) = (mantissa.div_ceil(2), exponent + 1);
    }
    exponent * 8 + mantissa
}

/// The largest size up to `size` that `encode_size` keeps as it is.
pub(crate) fn round_size_down(size: u32) -> u32 {
    let lost_bits = size.max(1).ilog2().saturating_sub(3);
    size >> lost_bits << lost_bits
}

fn decode_size(field: u32) -> Option<u32> {
    match field / 8 {
        0 => Some(field),
        exponent => (8 + field % 8).checked_mul(1u32.checked_shl(exponent - 1)?),
    }
}

fn operand(field: u32) -> Operand {
    field.checked_sub(FIRST_CONSTANT).map_or(Operand::Register(field as u8), Operand::Constant)
}

#[inline(always)]
pub(super) fn decode(set: &OpcodeSet, chunk: &Chunk, proto: &Proto, pc: usize) -> Option<(I, usize)> {
    if proto.untagged.contains(pc) {
        return Some((I::Extra, 1));
    }
    let word = *proto.code.get(pc)?;
    let (a, b, c) = (A.get(word) as Register, B.get(word), C.get(word));
    let narrow_b = u8::try_from(b).ok();
    let jump = || target(pc, BX.get_signed(word));
    let extra = || match *proto.code.get(pc + 1)? {
        next if set.is_original() => Some(next),
        next => (set.op(next) == ExtraArg).then_some(AX.get(next)),
    };
    let compare = |op| I::Compare { op, lhs: operand(b), rhs: operand(c), expect: a != 0 };
    let mut length = 1;
    let instruction = match set.op(word) {
        Move => I::Load { dst: a, value: Operand::Register(narrow_b?) },
        LoadK => I::Load { dst: a, value: Operand::Constant(BX.get(word)) },
        LoadKx => {
            length = 2;
            I::Load { dst: a, value: Operand::Constant(extra()?) }
        }
        LoadBool => I::LoadBool { dst: a, value: b != 0, skip: c != 0 },
        LoadNil if set.is_original() => I::LoadNil { first: a, last: narrow_b? },
        LoadNil => I::LoadNil { first: a, last: a.checked_add(narrow_b?)? },
        GetUpval => I::GetUpvalue { dst: a, upvalue: narrow_b? },
        SetUpval => I::SetUpvalue { upvalue: narrow_b?, src: a },
        GetGlobal => I::GetGlobal { dst: a, name: BX.get(word) },
        SetGlobal => I::SetGlobal { name: BX.get(word), src: a },
        GetTabUp => I::GetUpvalueIndex { dst: a, upvalue: narrow_b?, key: operand(c) },
        SetTabUp => I::SetUpvalueIndex { upvalue: a, key: operand(b), value: operand(c) },
        GetTable => I::GetIndex { dst: a, table: narrow_b?, key: operand(c) },
        SetTable => I::SetIndex { table: a, key: operand(b), value: operand(c) },
        NewTable => I::NewTable { dst: a, array: decode_size(b)?, hash: decode_size(c)? },
        Method => I::Method { dst: a, object: narrow_b?, key: operand(c) },
        Unm => I::Unary { op: ArithOp::Unm, dst: a, src: narrow_b? },
        BNot => I::Unary { op: ArithOp::BNot, dst: a, src: narrow_b? },
        Not => I::Not { dst: a, src: narrow_b? },
        Len => I::Len { dst: a, src: narrow_b? },
        Concat => I::Concat { dst: a, first: narrow_b?, last: c.try_into().ok()? },
        Close => I::Close { from: a },
        Jmp if set.is_original() => {
            match pc.checked_sub(1).filter(|&before| !proto.untagged.contains(before)) {
                Some(before) if set.op(proto.code[before]) == TForLoop => {
                    I::IterLoop { base: A.get(proto.code[before]) as Register, body: jump()? }
                }
                _ => I::Jump { target: jump()?, close: None },
            }
        }
        Jmp => I::Jump { target: jump()?, close: a.checked_sub(1) },
        Eq => compare(Comparison::Eq),
        Lt => compare(Comparison::Lt),
        Le => compare(Comparison::Le),
        Test => I::Test { src: a, expect: c != 0 },
        TestSet => I::TestSet { dst: a, src: narrow_b?, expect: c != 0 },
        Call => I::Call { func: a, args: count(b), results: count(c) },
        TailCall => I::TailCall { func: a, args: count(b) },
        Return => I::Return { first: a, count: count(b) },
        ForPrep => I::ForPrepare { base: a, end: jump()? },
        ForLoop => I::ForLoop { base: a, body: jump()? },
        TForLoop if !set.is_original() => I::IterLoop { base: a.checked_sub(2)?, body: jump()? },
        TForCall | TForLoop => I::IterCall { base: a, results: c as u16 },
        SetList => {
            length += usize::from(c == 0);
            let batch = if c == 0 { extra()? } else { c };
            let count = if b == 0 { Count::Open } else { Count::Fixed(b as u16) };
            I::SetList { table: a, count, offset: batch.checked_sub(1)?.checked_mul(LIST_BATCH)? }
        }
        Closure => {
            let child = BX.get(word);
            if set.is_original() {
                length += chunk.protos[*proto.children.get(child as usize)? as usize].upvalues.len();
            }
            I::Closure { dst: a, child }
        }
        Vararg => I::Vararg { dst: a, count: count(b), table: None },
        ExtraArg => I::Extra,
        op => {
            I::Arith { op: op.arithmetic()?, dst: a, lhs: operand(b), rhs: operand(c), adds_negation: false }
        }
    };
    Some((instruction, length))
}

/// The words of 5.1 code that are data for the instruction before, which nothing in them shows.
#[derive(Clone, Debug, Default)]
pub(crate) struct UntaggedWords(Vec<u64>);

impl UntaggedWords {
    pub fn insert(&mut self, pc: usize) {
        self.0.resize(self.0.len().max(pc / 64 + 1), 0);
        self.0[pc / 64] |= 1 << (pc % 64);
    }

    #[inline]
    pub fn contains(&self, pc: usize) -> bool {
        self.0.get(pc / 64).is_some_and(|bits| bits >> (pc % 64) & 1 != 0)
    }
}
