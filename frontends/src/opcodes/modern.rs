//! The instruction words of 5.4 and 5.5.

use semantics::number::ArithOp;

use super::Op::{self, *};
use super::{ARITHMETIC, Field, OpcodeSet, count, target};
use crate::{Comparison, Count, Instruction as I, Operand, Proto, Register};

const OPCODE: Field = Field::new(0, 7);
pub(crate) const A: Field = Field::new(7, 8);
pub(crate) const K: Field = Field::new(15, 1);
pub(crate) const B: Field = Field::new(16, 8);
pub(crate) const C: Field = Field::new(24, 8);
pub(crate) const BX: Field = Field::new(15, 17);
pub(crate) const AX: Field = Field::new(7, 25);

/// The number of the metamethod of the first operator in [`ARITHMETIC`].
pub(crate) const FIRST_ARITHMETIC_EVENT: u32 = 6;

#[rustfmt::skip]
const HEAD: &[Op] = &[
    Move, LoadI, LoadF, LoadK, LoadKx, LoadFalse, LFalseSkip, LoadTrue, LoadNil, GetUpval, SetUpval, GetTabUp,
    GetTable, GetI, GetField, SetTabUp, SetTable, SetI, SetField, NewTable, Method, AddI, AddK, SubK, MulK,
    ModK, PowK, DivK, IDivK, BAndK, BOrK, BXorK,
];
#[rustfmt::skip]
const MIDDLE: &[Op] = &[
    Add, Sub, Mul, Mod, Pow, Div, IDiv, BAnd, BOr, BXor, Shl, Shr, MmBin, MmBinI, MmBinK, Unm, BNot, Not, Len,
    Concat, Close, Tbc, Jmp, Eq, Lt, Le, EqK, EqI, LtI, LeI, GtI, GeI, Test, TestSet, Call, TailCall, Return,
    Return0, Return1, ForLoop, ForPrep, TForPrep, TForCall, TForLoop, SetList, Closure, Vararg,
];

pub(super) static V54: OpcodeSet =
    OpcodeSet::new(OPCODE, &[HEAD, &[ShrI, ShlI], MIDDLE, &[VarargPrep, ExtraArg]]);
pub(super) static V55: OpcodeSet =
    OpcodeSet::new(OPCODE, &[HEAD, &[ShlI, ShrI], MIDDLE, &[GetVarg, ErrNNil, VarargPrep, ExtraArg]]);

impl OpcodeSet {
    /// Whether this is 5.5's set. There, `Method` takes only a short constant, `Vararg` names the vararg
    /// table, and the sizes of `NewTable` and `SetList` are split differently.
    #[inline]
    pub fn is_latest(&self) -> bool {
        self.has(GetVarg)
    }

    /// The `B` and `C` of `NewTable` and `SetList`.
    #[inline]
    pub fn size_fields(&self) -> (Field, Field) {
        if self.is_latest() { (Field::new(16, 6), Field::new(22, 10)) } else { (B, C) }
    }
}

#[inline(always)]
pub(super) fn decode(set: &OpcodeSet, proto: &Proto, pc: usize) -> Option<(I, usize)> {
    use Operand::{Constant, Float, Int, Register as Reg};
    let word = *proto.code.get(pc)?;
    let [a, b, c] = [A, B, C].map(|field| field.get(word) as Register);
    let (k, bx) = (K.get(word) != 0, BX.get(word));
    let value = if k { Constant(c.into()) } else { Reg(c) };
    let immediate = if c == 0 { Int(B.get_signed(word)) } else { Float(B.get_signed(word)) };
    let compare = |op, lhs, rhs| I::Compare { op, lhs, rhs, expect: k };
    let extra = || proto.code.get(pc + 1).filter(|&&next| set.op(next) == ExtraArg).map(|&next| AX.get(next));
    let (small, large) = set.size_fields();
    let large_size = || if k { extra()?.checked_mul(large.max + 1)? } else { 0 }.checked_add(large.get(word));
    let mut length = 1;
    let instruction = match set.op(word) {
        Move => I::Load { dst: a, value: Reg(b) },
        LoadI => I::Load { dst: a, value: Int(BX.get_signed(word)) },
        LoadF => I::Load { dst: a, value: Float(BX.get_signed(word)) },
        LoadK => I::Load { dst: a, value: Constant(bx) },
        LoadKx => {
            length = 2;
            I::Load { dst: a, value: Constant(extra()?) }
        }
        op @ (LoadFalse | LFalseSkip | LoadTrue) => {
            I::LoadBool { dst: a, value: op == LoadTrue, skip: op == LFalseSkip }
        }
        LoadNil => I::LoadNil { first: a, last: a.checked_add(b)? },
        GetUpval => I::GetUpvalue { dst: a, upvalue: b },
        SetUpval => I::SetUpvalue { upvalue: b, src: a },
        GetTabUp => I::GetUpvalueIndex { dst: a, upvalue: b, key: Constant(c.into()) },
        GetTable => I::GetIndex { dst: a, table: b, key: Reg(c) },
        GetI => I::GetIndex { dst: a, table: b, key: Int(c.into()) },
        GetField => I::GetIndex { dst: a, table: b, key: Constant(c.into()) },
        SetTabUp => I::SetUpvalueIndex { upvalue: a, key: Constant(b.into()), value },
        SetTable => I::SetIndex { table: a, key: Reg(b), value },
        SetI => I::SetIndex { table: a, key: Int(b.into()), value },
        SetField => I::SetIndex { table: a, key: Constant(b.into()), value },
        NewTable => {
            length = 2;
            extra()?;
            let hash = small.get(word).checked_sub(1).map_or(Some(0), |log| 1u32.checked_shl(log))?;
            I::NewTable { dst: a, array: large_size()?, hash }
        }
        Method => {
            I::Method { dst: a, object: b, key: if set.is_latest() { Constant(c.into()) } else { value } }
        }
        Unm => I::Unary { op: ArithOp::Unm, dst: a, src: b },
        BNot => I::Unary { op: ArithOp::BNot, dst: a, src: b },
        Not => I::Not { dst: a, src: b },
        Len => I::Len { dst: a, src: b },
        Concat => I::Concat { dst: a, first: a, last: a.checked_add(b.checked_sub(1)?)? },
        Close => I::Close { from: a },
        Tbc => I::ToBeClosed { register: a },
        Jmp => I::Jump { target: target(pc, AX.get_signed(word))?, close: None },
        Eq => compare(Comparison::Eq, Reg(a), Reg(b)),
        Lt => compare(Comparison::Lt, Reg(a), Reg(b)),
        Le => compare(Comparison::Le, Reg(a), Reg(b)),
        EqK => compare(Comparison::Eq, Reg(a), Constant(b.into())),
        EqI => compare(Comparison::Eq, Reg(a), immediate),
        LtI => compare(Comparison::Lt, Reg(a), immediate),
        LeI => compare(Comparison::Le, Reg(a), immediate),
        GtI => compare(Comparison::Lt, immediate, Reg(a)),
        GeI => compare(Comparison::Le, immediate, Reg(a)),
        Test => I::Test { src: a, expect: k },
        TestSet => I::TestSet { dst: a, src: b, expect: k },
        Call => I::Call { func: a, args: count(b.into()), results: count(c.into()) },
        TailCall => I::TailCall { func: a, args: count(b.into()) },
        Return => I::Return { first: a, count: count(b.into()) },
        Return0 => I::Return { first: a, count: Count::Fixed(0) },
        Return1 => I::Return { first: a, count: Count::Fixed(1) },
        ForPrep => I::ForPrepare { base: a, end: target(pc, bx as i32)? },
        ForLoop => I::ForLoop { base: a, body: target(pc, -(bx as i32))? },
        TForPrep => I::IterPrepare { base: a, call: target(pc, bx as i32)? },
        TForCall => I::IterCall { base: a, results: c.into() },
        TForLoop => I::IterLoop { base: a, body: target(pc, -(bx as i32))? },
        SetList => {
            length += usize::from(k);
            let count = match small.get(word) {
                0 => Count::Open,
                count => Count::Fixed(count as u16),
            };
            I::SetList { table: a, count, offset: large_size()? }
        }
        Closure => I::Closure { dst: a, child: bx },
        Vararg => I::Vararg { dst: a, count: count(c.into()), table: (k && set.is_latest()).then_some(b) },
        GetVarg => I::VarargIndex { dst: a, key: c },
        ErrNNil => I::CheckUndefined { src: a, name: bx.checked_sub(1) },
        VarargPrep => I::VarargPrepare,
        MmBin | MmBinI | MmBinK | ExtraArg => I::Extra,
        Invalid => return None,
        op => {
            length = 2;
            arithmetic(set, op, a, *proto.code.get(pc + 1)?)?
        }
    };
    Some((instruction, length))
}

/// Reads an operation from the word that calls its metamethod, which has it as the source text does.
#[inline]
fn arithmetic(set: &OpcodeSet, fast: Op, dst: Register, fallback: u32) -> Option<I> {
    let op = ARITHMETIC.get(C.get(fallback).checked_sub(FIRST_ARITHMETIC_EVENT)? as usize)?.0;
    let register = Operand::Register(A.get(fallback) as Register);
    let other = match set.op(fallback) {
        MmBin => Operand::Register(B.get(fallback) as Register),
        MmBinI => Operand::Int(B.get_signed(fallback)),
        MmBinK => Operand::Constant(B.get(fallback)),
        _ => return None,
    };
    let (lhs, rhs) = if K.get(fallback) == 0 { (register, other) } else { (other, register) };
    let adds_negation = (fast, op) == (AddI, ArithOp::Sub) && matches!(rhs, Operand::Int(_));
    Some(I::Arith { op, dst, lhs, rhs, adds_negation })
}
