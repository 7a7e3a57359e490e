//! The graph: machine operations in SSA form, on 64-bit integers, floats and conditions.

pub use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};

/// An operation, and the value that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct V(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block(pub u32);

/// The index of an exit, in the graph and in its unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExitId(pub u32);

/// `And` and `Or` also join conditions.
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
    /// Shifts use the low six bits of the count.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    ToFloat,
    /// Towards zero, saturating.
    ToInt,
    FromBits,
    ToBits,
    /// The low half, with its sign.
    Extend32,
    FloatNegate,
    FloatAbs,
    Sqrt,
    Floor,
    Ceil,
}

/// Narrow loads extend with zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Byte,
    Quarter,
    Half,
    Word,
    /// A float that memory holds in 32 bits.
    Single,
    Float,
}

/// The arguments of a runtime function, after the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Args {
    values: [V; 4],
    len: u8,
}

impl Args {
    pub fn new(args: &[V]) -> Args {
        let mut values = [V(0); 4];
        values[..args.len()].copy_from_slice(args);
        Args { values, len: args.len() as u8 }
    }

    pub fn as_slice(&self) -> &[V] {
        &self.values[..self.len.into()]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Constants and parameters are in no block.
    Int(i64),
    Float(u64),
    /// The state, the frame's base, or the count of arguments.
    Param(u8),
    Phi {
        is_float: bool,
    },
    Binary(Binary, V, V),
    Unary(Unary, V),
    Compare(IntCC, V, V),
    FloatCompare(FloatCC, V, V),
    /// The opposite of a condition.
    Not(V),
    Select(V, V, V),
    /// The same value, from this place on. What is computed from it cannot move above the checks before it.
    Checked(V),
    Load(Width, V, i32),
    /// The entry of a key among those of a dictionary, or else `runtime::NIL_SLOT`.
    Find {
        entries: V,
        hash: V,
        key: V,
        tag: vm::tier::Tag,
    },
    StackPointer,
    /// The second word that a `Call` returned.
    Second(V),
    Store(Width, V, i32, V),
    /// Calls a function of the runtime.
    Call(usize, Args),
    /// The same if `when` holds, out of line and disturbing no register. The result is left in the state.
    RareCall {
        when: V,
        function: usize,
        args: Args,
    },
    /// Calls the Lua function below `base` at its native `entry`, which may be 0. Gives the function's slot once
    /// it has finished, and otherwise returns.
    LuaCall {
        entry: V,
        base: V,
        args: V,
    },
    /// Returns the value if it is a `runtime::Outcome`.
    Propagate(V),
    /// Takes the exit unless the condition is as expected.
    Guard(V, bool, ExitId),
    /// Polls at the exit if the condition holds, and goes on if the runtime allows.
    Poll(V, ExitId),
}

impl Op {
    pub fn operands(&self) -> impl Iterator<Item = V> + use<> {
        let (args, extra) = match *self {
            Op::Int(_) | Op::Float(_) | Op::Param(_) | Op::Phi { .. } | Op::StackPointer => {
                (Args::new(&[]), None)
            }
            Op::Unary(_, a)
            | Op::Not(a)
            | Op::Checked(a)
            | Op::Load(_, a, _)
            | Op::Second(a)
            | Op::Propagate(a)
            | Op::Guard(a, ..)
            | Op::Poll(a, _) => (Args::new(&[a]), None),
            Op::Binary(_, a, b)
            | Op::Compare(_, a, b)
            | Op::FloatCompare(_, a, b)
            | Op::Store(_, a, _, b) => (Args::new(&[a, b]), None),
            Op::Select(a, b, c)
            | Op::Find { entries: a, hash: b, key: c, .. }
            | Op::LuaCall { entry: a, base: b, args: c } => (Args::new(&[a, b, c]), None),
            Op::Call(_, args) => (args, None),
            Op::RareCall { when, args, .. } => (args, Some(when)),
        };
        args.values.into_iter().take(args.len.into()).chain(extra)
    }

    /// Whether its machine code has more than one way on.
    pub fn branches(&self) -> bool {
        use Op::*;
        matches!(self, Find { .. } | RareCall { .. } | LuaCall { .. } | Propagate(_) | Guard(..) | Poll(..))
    }

    fn has_effect(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Store(..) | Call(..) | RareCall { .. } | LuaCall { .. } | Propagate(_) | Guard(..) | Poll(..)
        )
    }
}

#[derive(Clone, Debug, Default)]
pub enum End {
    #[default]
    Open,
    /// With a value for each phi of the target.
    Jump(Block, Vec<V>),
    Branch(V, Block, Block),
    Return(V),
    /// Jumps to the native entry of a Lua function, with its base and count of arguments.
    TailCall([V; 3]),
    SideExit(ExitId),
}

#[derive(Default)]
pub struct BlockData {
    pub phis: Vec<V>,
    pub ops: Vec<V>,
    pub end: End,
    pub is_cold: bool,
}

/// What an exit hands to the runtime.
pub struct SideExit {
    /// The slot of the unit's function.
    pub function: V,
    pub spills: Vec<V>,
}

/// Each block comes after those that dominate it.
#[derive(Default)]
pub struct Graph {
    pub ops: Vec<Op>,
    pub blocks: Vec<BlockData>,
    pub exits: Vec<SideExit>,
    /// The addresses of the unit and of the state's spill area.
    pub unit: usize,
    pub spill_area: usize,
}

impl std::ops::Index<V> for Graph {
    type Output = Op;
    fn index(&self, value: V) -> &Op {
        &self.ops[value.0 as usize]
    }
}

impl Graph {
    pub fn block(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block.0 as usize]
    }

    /// How many operations are in blocks.
    pub fn len(&self) -> usize {
        self.blocks.iter().map(|block| block.ops.len() + 1).sum()
    }

    /// Which operations have an effect, or feed one.
    pub fn needed(&self) -> Vec<bool> {
        let mut inputs = vec![Vec::new(); self.ops.len()];
        let mut pending = Vec::new();
        let of_exit = |exit: ExitId| {
            let exit = &self.exits[exit.0 as usize];
            exit.spills.iter().copied().chain([exit.function])
        };
        for block in &self.blocks {
            pending.extend(block.ops.iter().filter(|&&value| self[value].has_effect()));
            match &block.end {
                End::Jump(target, values) => {
                    let phis = &self.blocks[target.0 as usize].phis;
                    phis.iter().zip(values).for_each(|(phi, &value)| inputs[phi.0 as usize].push(value));
                }
                End::Branch(value, ..) | End::Return(value) => pending.push(*value),
                End::TailCall(values) => pending.extend(values),
                End::SideExit(exit) => pending.extend(of_exit(*exit)),
                End::Open => {}
            }
        }
        let mut needed = vec![false; self.ops.len()];
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut needed[value.0 as usize], true) {
                pending.extend(self[value].operands().chain(inputs[value.0 as usize].iter().copied()));
                if let Op::Guard(_, _, exit) | Op::Poll(_, exit) = self[value] {
                    pending.extend(of_exit(exit));
                }
            }
        }
        needed
    }
}
