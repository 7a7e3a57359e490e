//! What each of a release's instructions reads and writes, where it may go next, and which registers are live.
//!
//! Invariant: liveness errs only towards live: a register is dead only if no path reads it before writing it, and it is
//! neither an active local nor below a call.

use frontends::{Count, Instruction, Operand, Register};
use semantics::rules::runtime::{NumericLoop, RuntimeRules};

use crate::heap::Gc;
use crate::object::Proto;

/// A set of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers([u128; 2]);

impl Registers {
    /// Registers 0 to `end`, without `end`.
    pub fn below(end: usize) -> Registers {
        let ones = |count: usize| u128::MAX.checked_shr(128 - count.min(128) as u32).unwrap_or(0);
        Registers([ones(end), ones(end.saturating_sub(128))])
    }

    /// `count` registers from `first`.
    pub fn run(first: Register, count: usize) -> Registers {
        Registers::below(first as usize + count).without(Registers::below(first.into()))
    }

    /// Just `register`.
    pub fn one(register: Register) -> Registers {
        let mut set = Registers::default();
        set.0[register as usize / 128] = 1 << (register % 128);
        set
    }

    /// Whether `register` is in the set.
    pub fn contains(self, register: Register) -> bool {
        self.0[register as usize / 128] >> (register % 128) & 1 != 0
    }

    /// The difference of two sets.
    pub fn without(self, other: Registers) -> Registers {
        Registers([self.0[0] & !other.0[0], self.0[1] & !other.0[1]])
    }

    /// One more than the highest register; 0 for none.
    pub fn end(self) -> usize {
        let width = |half: u128| 128 - half.leading_zeros() as usize;
        if self.0[1] != 0 { 128 + width(self.0[1]) } else { width(self.0[0]) }
    }

    /// The registers, lowest first.
    pub fn iter(self) -> impl Iterator<Item = Register> {
        (0..self.end()).map(|register| register as Register).filter(move |&register| self.contains(register))
    }
}

impl std::ops::BitOr for Registers {
    type Output = Registers;
    fn bitor(self, other: Registers) -> Registers {
        Registers([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }
}

/// What an instruction does to registers. Values passed by an open count belong to neither set.
#[derive(Clone, Copy, Default)]
pub struct Effects {
    /// What it uses.
    pub reads: Registers,
    /// What it may overwrite.
    pub writes: Registers,
}

fn operand(operand: Operand) -> Registers {
    if let Operand::Register(register) = operand { Registers::one(register) } else { Registers::default() }
}

fn fixed(count: Count) -> usize {
    if let Count::Fixed(count) = count { count.into() } else { 0 }
}

/// The registers that a closure of `child` captures.
pub fn captures(child: Gc<Proto>) -> Registers {
    let in_stack = child.compiled().upvalues.iter().filter(|upvalue| upvalue.in_stack);
    in_stack.fold(Registers::default(), |set, upvalue| set | Registers::one(upvalue.index))
}

/// The effects of an instruction of `proto`.
#[inline]
pub fn effects(proto: Gc<Proto>, instruction: Instruction, rules: &RuntimeRules) -> Effects {
    use Instruction::*;
    let (none, one, run) = (Registers::default(), Registers::one, Registers::run);
    let variables = rules.generic_loop.variables();
    let loop_size = if rules.numeric_loop == NumericLoop::CountedInPlace { 3 } else { 4 };
    let (reads, writes) = match instruction {
        Load { dst, value } => (operand(value), one(dst)),
        LoadBool { dst, .. } | GetUpvalue { dst, .. } | GetGlobal { dst, .. } | NewTable { dst, .. } => {
            (none, one(dst))
        }
        LoadNil { first, last } => (none, run(first, (last - first) as usize + 1)),
        SetUpvalue { src, .. } | SetGlobal { src, .. } | Test { src, .. } | CheckUndefined { src, .. } => {
            (one(src), none)
        }
        ToBeClosed { register } => (one(register), none),
        GetUpvalueIndex { dst, key, .. } => (operand(key), one(dst)),
        SetUpvalueIndex { key, value, .. } => (operand(key) | operand(value), none),
        GetIndex { dst, table, key } => (one(table) | operand(key), one(dst)),
        SetIndex { table, key, value } => (one(table) | operand(key) | operand(value), none),
        Method { dst, object, key } => (one(object) | operand(key), run(dst, 2)),
        Arith { dst, lhs, rhs, .. } => (operand(lhs) | operand(rhs), one(dst)),
        Unary { dst, src, .. } | Not { dst, src } | Len { dst, src } | TestSet { dst, src, .. } => {
            (one(src), one(dst))
        }
        VarargIndex { dst, key } => (one(key), one(dst)),
        Concat { dst, first, last } => (run(first, (last - first) as usize + 1), one(dst)),
        Compare { lhs, rhs, .. } => (operand(lhs) | operand(rhs), none),
        Call { func, args, results } => (run(func, fixed(args) + 1), run(func, fixed(results))),
        TailCall { func, args } => (run(func, fixed(args) + 1), none),
        Return { first, count } => (run(first, fixed(count)), none),
        ForPrepare { base, .. } | ForLoop { base, .. } => (run(base, 3), run(base, loop_size)),
        IterPrepare { base, .. } => (run(base, 4), run(base + 2, 2)),
        IterCall { base, results } => (
            run(base, variables.max(rules.generic_loop.control() + 1).into()),
            run(base + variables, results.into()),
        ),
        IterLoop { base, .. } => (one(base + variables), one(base + rules.generic_loop.control())),
        SetList { table, count, .. } => (run(table, fixed(count) + 1), none),
        Closure { dst, child } => (captures(proto.child(child)).without(one(dst)), one(dst)),
        Vararg { dst, count, table } => (table.map_or(none, one), run(dst, fixed(count))),
        Close { .. } | Jump { .. } | VarargPrepare | Extra => (none, none),
    };
    Effects { reads, writes }
}

/// Where instruction `number` may go other than to the next, and whether it may go to the next.
pub fn branch(number: usize, instruction: Instruction, rules: &RuntimeRules) -> (Option<usize>, bool) {
    use Instruction::*;
    match instruction {
        Return { .. } => (None, false),
        LoadBool { skip: true, .. } => (Some(number + 2), false),
        Compare { .. } | Test { .. } | TestSet { .. } => (Some(number + 2), true),
        Jump { target, .. } | IterPrepare { call: target, .. } => (Some(target as usize), false),
        ForPrepare { end, .. } if rules.numeric_loop == NumericLoop::Compared => (Some(end as usize), false),
        ForPrepare { end, .. } => (Some(end as usize + 1), true),
        ForLoop { body, .. } | IterLoop { body, .. } => (Some(body as usize), true),
        _ => (None, true),
    }
}

/// The registers that matter before each instruction: those that may be read, and those that the collector or
/// a debugger may look at, which are the active locals and whatever lies below a call.
pub fn liveness(proto: Gc<Proto>, code: &[Instruction], rules: &RuntimeRules) -> Vec<Registers> {
    let mut changes = vec![0i32; code.len() + 1];
    for local in proto.compiled().locals.iter().filter(|local| local.start < local.end) {
        changes[(local.start as usize).min(code.len())] += 1;
        changes[(local.end as usize).min(code.len())] -= 1;
    }
    let (mut active, frame) = (0, Registers::below(proto.compiled().frame_size.into()));
    let outside_frame = Registers::below(256).without(frame);
    let mut live = Vec::with_capacity(code.len());
    let mut killed = Vec::with_capacity(code.len());
    for (&instruction, change) in code.iter().zip(changes) {
        active += change;
        let Effects { reads, writes } = effects(proto, instruction, rules);
        let (below, always_written) = match instruction {
            Instruction::Call { func, .. } => (func, Registers::run(func, 256)),
            Instruction::Vararg { dst, count: Count::Open, .. } => (dst, Registers::run(dst, 256)),
            Instruction::TestSet { .. } => (0, Registers::default()),
            _ => (0, writes),
        };
        live.push((reads | Registers::below(active.max(below.into()) as usize)).without(outside_frame));
        killed.push(always_written);
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (number, &instruction) in code.iter().enumerate().rev() {
            let (target, falls_through) = branch(number, instruction, rules);
            let at = |number: Option<usize>| number.and_then(|n| live.get(n).copied()).unwrap_or_default();
            let mut next = at(falls_through.then_some(number + 1));
            if let Instruction::TestSet { dst, .. } = instruction {
                next = next.without(Registers::one(dst));
            }
            let before = live[number] | (next | at(target)).without(killed[number]);
            changed |= std::mem::replace(&mut live[number], before) != before;
        }
    }
    live
}
