//! The machine-level graph: operations on 64-bit words and floats, in SSA form. It knows no processor, and of Lua only
//! how native functions call each other and how they leave.
//!
//! Constants, the pinned values and conditions are in no block and have no register of their own. A condition is
//! worked out by each operation that tests it.

use crate::flow::{Block, Blocks, Flow};

/// An operation, and the value that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct V(pub u32);

impl V {
    /// The address of the state.
    pub const VM: V = V(0);
    /// The address of the slot of the unit's function. It changes where a call may have moved the stack.
    pub const FRAME: V = V(1);
    pub const STACK_POINTER: V = V(2);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The index of an exit, in the graph and in its unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExitId(pub u32);

/// What a register must be able to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Word,
    Float,
    /// Two words or two floats.
    Vector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// The upper half of an unsigned product.
    MulHigh,
    /// Unsigned, by a divisor that is not zero.
    Div,
    And,
    Or,
    Xor,
    /// Shifts and rotations use the low six bits of the count.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateLeft,
    /// Of the low half, by the low five bits. The upper half becomes zero.
    RotateLeftHalf,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    /// `a < b ? a : b`.
    FloatMin,
    /// `a > b ? a : b`.
    FloatMax,
}

impl Binary {
    pub fn class(self) -> Class {
        use Binary::*;
        let is_float = matches!(self, FloatAdd | FloatSub | FloatMul | FloatDiv | FloatMin | FloatMax);
        if is_float { Class::Float } else { Class::Word }
    }

    /// The result for two integers, unless that is a fault.
    pub fn evaluate(self, a: i64, b: i64) -> Option<i64> {
        use Binary::*;
        Some(match self {
            Add => a.wrapping_add(b),
            Sub => a.wrapping_sub(b),
            Mul => a.wrapping_mul(b),
            MulHigh => ((u128::from(a as u64) * u128::from(b as u64)) >> 64) as i64,
            Div => (a as u64).checked_div(b as u64)? as i64,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            ShiftLeft => a.wrapping_shl(b as u32),
            ShiftRight => (a as u64).wrapping_shr(b as u32) as i64,
            ShiftRightSigned => a.wrapping_shr(b as u32),
            RotateLeft => a.rotate_left(b as u32),
            RotateLeftHalf => (a as u32).rotate_left(b as u32).into(),
            FloatAdd | FloatSub | FloatMul | FloatDiv | FloatMin | FloatMax => return None,
        })
    }

    /// Floats are left out: of two NaNs the first gives its sign, which a script can print.
    pub fn is_commutative(self) -> bool {
        matches!(self, Binary::Add | Binary::Mul | Binary::And | Binary::Or | Binary::Xor)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    ToFloat,
    /// Towards zero. A float that no integer is near gives the least integer, but see `backend::TRUNCATES_NAN_TO_ZERO`.
    Truncate,
    FromBits,
    ToBits,
    /// The low half, with its sign.
    Extend32,
    SwapBytes,
    FloatNegate,
    FloatAbs,
    Sqrt,
    Floor,
    Ceil,
    /// The nearest float of 32 bits, in the form that C passes.
    ToSingle,
    FromSingle,
    /// Both of those.
    RoundToSingle,
    /// A vector with the float, or with its bits, twice.
    Splat,
}

/// How two integers compare. `Below` and `Above` take them as unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Below,
    BelowOrEqual,
    Above,
    AboveOrEqual,
}

impl Relation {
    /// That which holds with the operands swapped.
    pub fn mirrored(self) -> Relation {
        use Relation::*;
        match self {
            Equal | NotEqual => self,
            Less => Greater,
            LessOrEqual => GreaterOrEqual,
            Greater => Less,
            GreaterOrEqual => LessOrEqual,
            Below => Above,
            BelowOrEqual => AboveOrEqual,
            Above => Below,
            AboveOrEqual => BelowOrEqual,
        }
    }

    pub fn negated(self) -> Relation {
        use Relation::*;
        match self {
            Equal => NotEqual,
            NotEqual => Equal,
            Less => GreaterOrEqual,
            LessOrEqual => Greater,
            Greater => LessOrEqual,
            GreaterOrEqual => Less,
            Below => AboveOrEqual,
            BelowOrEqual => Above,
            Above => BelowOrEqual,
            AboveOrEqual => Below,
        }
    }

    pub fn unsigned(self) -> Relation {
        use Relation::*;
        match self {
            Less => Below,
            LessOrEqual => BelowOrEqual,
            Greater => Above,
            GreaterOrEqual => AboveOrEqual,
            _ => self,
        }
    }

    pub fn holds(self, a: i64, b: i64) -> bool {
        use Relation::*;
        match self {
            Equal => a == b,
            Less => a < b,
            LessOrEqual => a <= b,
            Below => (a as u64) < b as u64,
            BelowOrEqual => a as u64 <= b as u64,
            _ => !self.negated().holds(a, b),
        }
    }
}

/// How two floats compare. None holds for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatRelation {
    Equal,
    Less,
    LessOrEqual,
}

/// Narrow loads extend with zeros, unless they are signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Byte,
    Quarter,
    Half,
    SignedByte,
    SignedQuarter,
    SignedHalf,
    Word,
    /// A float that memory holds in 32 bits.
    Single,
    Float,
    Vector,
}

/// `base + (index << shift) + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: V,
    /// With a shift of 0 to 3.
    pub index: Option<(V, u8)>,
    pub offset: i32,
}

impl Address {
    pub fn new(base: V, offset: i32) -> Address {
        Address { base, index: None, offset }
    }

    pub fn plus(self, offset: i32) -> Address {
        Address { offset: self.offset + offset, ..self }
    }

    fn visit(self, visit: &mut impl FnMut(V)) {
        visit(self.base);
        self.index.into_iter().for_each(|(index, _)| visit(index));
    }
}

/// Some values in `Graph::lists`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct List {
    start: u32,
    len: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Int(i64),
    Float(u64),
    /// One of the values that `V` names.
    Pinned,
    Compare(Relation, V, V),
    FloatCompare(FloatRelation, V, V),
    /// The condition that the word has any of these bits.
    AnyBits(V, i32),
    Not(V),
    Both(V, V),
    Either(V, V),

    /// How many arguments the unit's function was called with. It comes first in the first block.
    ArgumentCount,
    Phi(Class),
    Binary(Binary, V, V),
    /// The same on each half of two vectors.
    Lanes(Binary, V, V),
    Unary(Unary, V),
    Select(Class, V, V, V),
    AddressOf(Address),
    Load(Width, Address),
    /// The entry of a key among those of a dictionary, or else `runtime::NIL_SLOT`.
    Find {
        entries: V,
        hash: V,
        key: V,
        tag: u8,
    },
    /// The second word that a call returned. It comes just after that.
    Second(V),

    Store(Width, Address, V),
    /// Makes this the address in `V::FRAME`.
    SetFrame(Address),
    /// Calls a function by the convention of C, with the arguments and the result of a `Signature`.
    Call(Class, V, List),
    /// Calls a function of the runtime with the state and up to four words, disturbing no register.
    PreservingCall(V, List),
    /// The same, out of line, if the condition holds. It gives nothing.
    RareCall(V, V, List),
    /// Calls the Lua function that is `function` bytes above the frame, at its native `entry`, which may be 0. It
    /// goes on if the function has finished, and otherwise returns.
    LuaCall {
        entry: V,
        function: i32,
        count: V,
    },
    /// Returns the value if it is a `runtime::Outcome`.
    Propagate(V),
    /// Takes the exit unless the condition holds.
    Guard(V, ExitId),
    /// Polls at the exit if the condition holds, and goes on if the runtime allows.
    Poll(V, ExitId),
}

impl Op {
    /// Whether it is in no block.
    pub fn is_floating(self) -> bool {
        use Op::*;
        matches!(self, Int(_) | Float(_) | Pinned) || self.is_condition()
    }

    pub fn is_condition(self) -> bool {
        use Op::*;
        matches!(self, Compare(..) | FloatCompare(..) | AnyBits(..) | Not(_) | Both(..) | Either(..))
    }

    /// Whether a load after it may give something else than before.
    pub fn may_write(self) -> bool {
        use Op::*;
        matches!(
            self,
            Store(..)
                | SetFrame(_)
                | Call(..)
                | PreservingCall(..)
                | RareCall(..)
                | LuaCall { .. }
                | Poll(..)
        )
    }

    pub fn has_effect(self) -> bool {
        self.may_write() || matches!(self, Op::Propagate(_) | Op::Guard(..))
    }

    pub fn exit(self) -> Option<ExitId> {
        if let Op::Guard(_, exit) | Op::Poll(_, exit) = self { Some(exit) } else { None }
    }

    pub fn class(self) -> Class {
        use Unary::*;
        match self {
            Op::Phi(class) | Op::Select(class, ..) | Op::Call(class, ..) => class,
            Op::Binary(op, ..) => op.class(),
            Op::Unary(Truncate | ToBits | Extend32 | SwapBytes, _) => Class::Word,
            Op::Unary(Splat, _) | Op::Lanes(..) | Op::Load(Width::Vector, _) => Class::Vector,
            Op::Float(_) | Op::Unary(..) | Op::Load(Width::Single | Width::Float, _) => Class::Float,
            _ => Class::Word,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub enum End {
    #[default]
    Open,
    /// With a value for each phi of the target.
    Jump(Block, List),
    /// Neither target has another predecessor.
    Branch(V, Block, Block),
    Return(V),
    /// Jumps to the native entry of the Lua function whose slot `V::FRAME` is, with a count of arguments.
    TailCall(V, V),
    Exit(ExitId),
}

#[derive(Default)]
pub struct BlockData {
    pub phis: Vec<V>,
    pub ops: Vec<V>,
    pub end: End,
    pub is_cold: bool,
}

pub struct Graph {
    pub ops: Vec<Op>,
    pub blocks: Vec<BlockData>,
    /// The words that each exit hands to the runtime.
    pub exits: Vec<List>,
    lists: Vec<V>,
}

impl Default for Graph {
    fn default() -> Graph {
        Graph {
            ops: vec![Op::Pinned; 3],
            blocks: vec![BlockData::default()],
            exits: Vec::new(),
            lists: Vec::new(),
        }
    }
}

impl std::ops::Index<V> for Graph {
    type Output = Op;

    fn index(&self, value: V) -> &Op {
        &self.ops[value.index()]
    }
}

impl std::ops::Index<Block> for Graph {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block.index()]
    }
}

impl std::ops::IndexMut<Block> for Graph {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block.index()]
    }
}

impl std::ops::Index<List> for Graph {
    type Output = [V];

    fn index(&self, list: List) -> &[V] {
        &self.lists[list.start as usize..][..list.len as usize]
    }
}

impl Graph {
    pub fn list(&mut self, values: &[V]) -> List {
        let list = List { start: self.lists.len() as u32, len: values.len() as u32 };
        self.lists.extend(values);
        list
    }

    pub fn flow(&self) -> Flow {
        Flow::new(self.blocks.len(), |block| self.successors(block))
    }

    /// One that is not cold comes first.
    pub fn successors(&self, block: Block) -> Blocks {
        match self[block].end {
            End::Jump(target, _) => Blocks::from_slice(&[target]),
            End::Branch(_, yes, no) => {
                Blocks::from_buf(if self[yes].is_cold { [no, yes] } else { [yes, no] })
            }
            _ => Blocks::new(),
        }
    }

    pub fn words_of(&self, exit: ExitId) -> &[V] {
        &self[self.exits[exit.0 as usize]]
    }

    /// Visits the operands of `op`, but not the words of its exit.
    pub fn visit_operands(&self, op: Op, visit: &mut impl FnMut(V)) {
        use Op::*;
        match op {
            Int(_) | Float(_) | Pinned | ArgumentCount | Phi(_) | Second(_) => {}
            AnyBits(a, _) | Not(a) | Unary(_, a) | Propagate(a) | Guard(a, _) | Poll(a, _) => visit(a),
            Compare(_, a, b)
            | FloatCompare(_, a, b)
            | Both(a, b)
            | Either(a, b)
            | Binary(_, a, b)
            | Lanes(_, a, b)
            | LuaCall { entry: a, count: b, .. } => [a, b].into_iter().for_each(visit),
            Select(_, a, b, c) | Find { entries: a, hash: b, key: c, .. } => {
                [a, b, c].into_iter().for_each(visit)
            }
            AddressOf(address) | Load(_, address) | SetFrame(address) => address.visit(visit),
            Store(_, address, value) => {
                address.visit(visit);
                visit(value);
            }
            Call(_, function, args) | PreservingCall(function, args) => {
                visit(function);
                self[args].iter().copied().for_each(visit);
            }
            RareCall(condition, function, args) => {
                visit(condition);
                visit(function);
                self[args].iter().copied().for_each(visit);
            }
        }
    }
}
