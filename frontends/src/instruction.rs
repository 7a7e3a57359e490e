//! The meaning of an instruction, whichever of the five opcode sets encodes it.
//!
//! `R[x]` is a register, `K[x]` a constant and `U[x]` an upvalue. Targets are instruction numbers.
#![allow(missing_docs, reason = "each variant's line explains its fields")]

use semantics::number::ArithOp;

/// The number of a register.
pub type Register = u8;

/// Where an instruction finds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Constant(u32),
    /// An integer held in the instruction.
    Int(i32),
    /// A whole float held in the instruction.
    Float(i32),
}

/// How many values an instruction takes or gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Fixed(u16),
    /// All up to the top, which the instruction before sets or the one after consumes.
    Open,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Lt,
    Le,
}

/// One decoded instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    /// `R[dst] = value`: a move, or the load of a constant.
    Load { dst: Register, value: Operand },
    /// `R[dst] = value`, then skip the next instruction if `skip`.
    LoadBool { dst: Register, value: bool, skip: bool },
    /// `R[first..=last] = nil`.
    LoadNil { first: Register, last: Register },
    /// `R[dst] = U[upvalue]`.
    GetUpvalue { dst: Register, upvalue: u8 },
    /// `U[upvalue] = R[src]`.
    SetUpvalue { upvalue: u8, src: Register },
    /// `R[dst] = environment[K[name]]` (5.1).
    GetGlobal { dst: Register, name: u32 },
    /// `environment[K[name]] = R[src]` (5.1).
    SetGlobal { name: u32, src: Register },
    /// `R[dst] = U[upvalue][key]`.
    GetUpvalueIndex { dst: Register, upvalue: u8, key: Operand },
    /// `U[upvalue][key] = value`.
    SetUpvalueIndex { upvalue: u8, key: Operand, value: Operand },
    /// `R[dst] = R[table][key]`.
    GetIndex { dst: Register, table: Register, key: Operand },
    /// `R[table][key] = value`.
    SetIndex { table: Register, key: Operand, value: Operand },
    /// `R[dst] = {}`, with the sizes that the reference asks for (already decoded to element counts).
    NewTable { dst: Register, array: u32, hash: u32 },
    /// `R[dst + 1] = R[object]; R[dst] = R[object][key]`.
    Method { dst: Register, object: Register, key: Operand },
    /// `R[dst] = lhs op rhs`, with the operator and the order of the source text. From 5.4 on those come
    /// from the metamethod instruction that follows, which decodes as `Extra`. `adds_negation` marks a
    /// subtraction that numbers perform as `lhs + -rhs`, which shows in the sign of `-0.0 - 0`.
    Arith { op: ArithOp, dst: Register, lhs: Operand, rhs: Operand, adds_negation: bool },
    /// `R[dst] = op R[src]`, for `Unm` and `BNot`.
    Unary { op: ArithOp, dst: Register, src: Register },
    /// `R[dst] = not R[src]`.
    Not { dst: Register, src: Register },
    /// `R[dst] = #R[src]`.
    Len { dst: Register, src: Register },
    /// `R[dst] = R[first] .. ... .. R[last]`.
    Concat { dst: Register, first: Register, last: Register },
    /// Close upvalues and to-be-closed variables from `R[from]` up.
    Close { from: Register },
    /// Mark `R[register]` as to be closed.
    ToBeClosed { register: Register },
    /// Go to `target`, after closing upvalues from `R[close]` up (5.2 and 5.3).
    Jump { target: u32, close: Option<Register> },
    /// If `(lhs op rhs) == expect`, take the jump that follows, else skip it. `a > 1` decodes as `1 < a`.
    Compare { op: Comparison, lhs: Operand, rhs: Operand, expect: bool },
    /// If the truth of `R[src]` is `expect`, take the jump that follows, else skip it.
    Test { src: Register, expect: bool },
    /// As `Test`, and `R[dst] = R[src]` when the jump is taken.
    TestSet { dst: Register, src: Register, expect: bool },
    /// `R[func..] = R[func](R[func + 1..])`.
    Call { func: Register, args: Count, results: Count },
    /// `return R[func](R[func + 1..])`. An open `Return` from `func` follows.
    TailCall { func: Register, args: Count },
    /// `return R[first..]`.
    Return { first: Register, count: Count },
    /// Start the numeric loop at `R[base..]` whose `ForLoop` is instruction `end`.
    ForPrepare { base: Register, end: u32 },
    /// Step the numeric loop at `R[base..]`, and go to `body` unless it is over.
    ForLoop { base: Register, body: u32 },
    /// Start the generic loop at `R[base..]` and go to its `IterCall` at `call` (from 5.4 on).
    IterPrepare { base: Register, call: u32 },
    /// Call the iterator of the generic loop at `R[base..]` for `results` values. An `IterLoop` follows;
    /// in 5.1 this is `TFORLOOP`, and the jump after it decodes as the `IterLoop`.
    IterCall { base: Register, results: u16 },
    /// Go to `body` unless the first result is nil. `base` is that of the `IterCall` on every version.
    IterLoop { base: Register, body: u32 },
    /// `R[table][offset + i] = R[table + i]` for `i` from 1 to `count`.
    SetList { table: Register, count: Count, offset: u32 },
    /// `R[dst] =` a closure of child number `child`, whose `upvalues` say what it captures (in 5.1 too).
    Closure { dst: Register, child: u32 },
    /// `R[dst..] = ...`, read from the vararg table in `R[table]` if there is one (5.5).
    Vararg { dst: Register, count: Count, table: Option<Register> },
    /// Set aside the extra arguments (from 5.4 on; before, the call does it).
    VarargPrepare,
    /// `R[dst] = args[R[key]]`, for a named vararg parameter that needs no table (5.5).
    VarargIndex { dst: Register, key: Register },
    /// Raise "global already defined", naming `K[name]`, unless `R[src]` is nil (5.5).
    CheckUndefined { src: Register, name: Option<u32> },
    /// A word that belongs to the instruction before and never runs by itself: an extra argument, a
    /// metamethod instruction, or one of 5.1's capture words.
    Extra,
}
