//! Shorthands for adding machine operations and blocks.

use super::Lowerer;
use crate::flow::Block;
use crate::machine::{Address, Binary, BlockData, Class, End, List, Op, Relation, Unary, V, Width};

/// How many words a call that disturbs no register can pass.
const MAX_PRESERVING_ARGUMENTS: usize = 4;

/// The address of a function of the runtime.
macro_rules! runtime {
    ($name:ident) => {
        vm::tier::runtime::$name as *const ()
    };
}
pub(super) use runtime;

impl Lowerer<'_, '_> {
    pub(super) fn emit(&mut self, op: Op) -> V {
        let value = V(self.out.ops.len() as u32);
        self.out.ops.push(op);
        if !op.is_floating() {
            self.out[self.block].ops.push(value);
        }
        value
    }

    pub(super) fn end(&mut self, end: End) {
        self.out[self.block].end = end;
    }

    pub(super) fn int(&mut self, n: impl Into<i64>) -> V {
        self.emit(Op::Int(n.into()))
    }

    pub(super) fn address(&mut self, address: u64) -> V {
        self.int(address as i64)
    }

    pub(super) fn known(&self, value: V) -> Option<i64> {
        if let Op::Int(n) = self.out[value] { Some(n) } else { None }
    }

    pub(super) fn binary(&mut self, op: Binary, a: V, b: V) -> V {
        match self.known(a).zip(self.known(b)).and_then(|(a, b)| op.evaluate(a, b)) {
            Some(result) => self.int(result),
            None if op.is_commutative() && self.known(a).is_some() => self.emit(Op::Binary(op, b, a)),
            None => self.emit(Op::Binary(op, a, b)),
        }
    }

    pub(super) fn with_constant(&mut self, op: Binary, a: V, n: impl Into<i64>) -> V {
        let b = self.int(n);
        self.binary(op, a, b)
    }

    /// A value and a constant whose sum is `value`.
    fn split_sum(&self, value: V) -> (V, i64) {
        match self.out[value] {
            Op::Binary(Binary::Add, a, b) if let Some(n) = self.known(b) => (a, n),
            _ => (value, 0),
        }
    }

    pub(super) fn plus(&mut self, a: V, n: impl Into<i64>) -> V {
        let (base, offset) = self.split_sum(a);
        match offset.wrapping_add(n.into()) {
            0 => base,
            offset => self.with_constant(Binary::Add, base, offset),
        }
    }

    pub(super) fn unary(&mut self, op: Unary, a: V) -> V {
        self.emit(Op::Unary(op, a))
    }

    pub(super) fn compare(&mut self, relation: Relation, a: V, b: V) -> V {
        self.emit(if self.known(a).is_some() {
            Op::Compare(relation.mirrored(), b, a)
        } else {
            Op::Compare(relation, a, b)
        })
    }

    pub(super) fn compare_to(&mut self, relation: Relation, a: V, n: impl Into<i64>) -> V {
        let b = self.int(n);
        self.emit(Op::Compare(relation, a, b))
    }

    pub(super) fn equals(&mut self, a: V, n: impl Into<i64>) -> V {
        self.compare_to(Relation::Equal, a, n)
    }

    pub(super) fn is_nonzero(&mut self, a: V) -> V {
        self.compare_to(Relation::NotEqual, a, 0)
    }

    pub(super) fn truth(&mut self, holds: bool) -> V {
        self.emit(Op::Compare(if holds { Relation::Equal } else { Relation::NotEqual }, V::VM, V::VM))
    }

    pub(super) fn not(&mut self, condition: V) -> V {
        self.emit(Op::Not(condition))
    }

    pub(super) fn both(&mut self, a: V, b: V) -> V {
        self.emit(Op::Both(a, b))
    }

    pub(super) fn either(&mut self, a: V, b: V) -> V {
        self.emit(Op::Either(a, b))
    }

    pub(super) fn select(&mut self, condition: V, yes: V, no: V) -> V {
        self.emit(Op::Select(self.out[yes].class(), condition, yes, no))
    }

    /// `base + offset`.
    pub(super) fn at(&self, base: V, offset: i32) -> Address {
        let (inner, more) = self.split_sum(base);
        near(more, offset.into()).map_or(Address::new(base, offset), |offset| Address::new(inner, offset))
    }

    /// `base + (index << shift) + offset`.
    pub(super) fn indexed(&mut self, base: V, index: V, shift: u8, offset: i32) -> Address {
        let start = self.at(base, offset);
        let beyond = |count: i64, shift: u8| near(count.checked_mul(1 << shift)?, start.offset.into());
        if let Some(count) = self.known(index) {
            return match beyond(count, shift) {
                Some(offset) => Address { offset, ..start },
                None => Address { base: self.plus(start.base, count.wrapping_shl(shift.into())), ..start },
            };
        }
        let (index, shift) = match self.out[index] {
            Op::Binary(Binary::ShiftLeft, inner, count)
                if let (0, Some(count @ 0..=3)) = (shift, self.known(count)) =>
            {
                (inner, count as u8)
            }
            _ => (index, shift),
        };
        let (inner, count) = self.split_sum(index);
        let (index, offset) = beyond(count, shift).map_or((index, start.offset), |offset| (inner, offset));
        Address { base: start.base, index: Some((index, shift)), offset }
    }

    pub(super) fn load(&mut self, width: Width, base: V, offset: i32) -> V {
        self.emit(Op::Load(width, self.at(base, offset)))
    }

    pub(super) fn store(&mut self, width: Width, base: V, offset: i32, value: V) {
        self.emit(Op::Store(width, self.at(base, offset), value));
    }

    pub(super) fn store_constant(&mut self, width: Width, base: V, offset: i32, n: impl Into<i64>) {
        let value = self.int(n);
        self.store(width, base, offset, value);
    }

    /// Calls a function by the convention of C.
    pub(super) fn call(&mut self, class: Class, function: *const (), args: &[V]) -> V {
        let function = self.address(function as u64);
        let args = self.out.list(args);
        self.emit(Op::Call(class, function, args))
    }

    /// Calls a function of the runtime, which takes the state and words. A rare call leaves the registers as they are.
    pub(super) fn call_runtime(&mut self, function: *const (), args: &[V]) -> V {
        if !self.out[self.block].is_cold || args.len() > MAX_PRESERVING_ARGUMENTS {
            let args: smallvec::SmallVec<[V; 6]> = [V::VM].iter().chain(args).copied().collect();
            return self.call(Class::Word, function, &args);
        }
        let function = self.address(function as u64);
        let args = self.out.list(args);
        self.emit(Op::PreservingCall(function, args))
    }

    pub(super) fn call_rarely(&mut self, when: V, function: *const (), args: &[V]) {
        let function = self.address(function as u64);
        let args = self.out.list(args);
        self.emit(Op::RareCall(when, function, args));
    }

    fn new_block(&mut self, is_cold: bool) -> Block {
        self.out
            .blocks
            .push(BlockData { is_cold: is_cold || self.out[self.block].is_cold, ..BlockData::default() });
        Block(self.out.blocks.len() as u32 - 1)
    }

    /// Branches, and gives the block where `condition` holds. It goes on with the other.
    pub(super) fn fork(&mut self, condition: V, is_rare: bool) -> Block {
        let taken = self.new_block(is_rare);
        let other = self.new_block(false);
        self.end(End::Branch(condition, taken, other));
        self.block = other;
        taken
    }

    /// Does `body` in `block`, and returns the block that it ends in with what it gives.
    pub(super) fn within<T>(&mut self, block: Block, body: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let current = std::mem::replace(&mut self.block, block);
        let result = body(self);
        (std::mem::replace(&mut self.block, current), result)
    }

    /// Goes on where the current block meets `other`, with a phi for each pair of their values.
    pub(super) fn join<const N: usize>(&mut self, own: [V; N], (other, its): (Block, [V; N])) -> [V; N] {
        let joined = self.new_block(false);
        self.out[other].end = End::Jump(joined, self.out.list(&its));
        let own_values = self.out.list(&own);
        self.end(End::Jump(joined, own_values));
        self.block = joined;
        own.map(|value| self.new_phi(self.out[value].class()))
    }

    pub(super) fn new_phi(&mut self, class: Class) -> V {
        let phi = V(self.out.ops.len() as u32);
        self.out.ops.push(Op::Phi(class));
        self.out[self.block].phis.push(phi);
        phi
    }

    /// Does `rarely` if `condition` holds, and otherwise `usually`.
    pub(super) fn unless_rare(
        &mut self,
        condition: V,
        usually: impl FnOnce(&mut Self),
        rarely: impl FnOnce(&mut Self),
    ) {
        let rare = self.fork(condition, true);
        let (rare, ()) = self.within(rare, rarely);
        usually(self);
        self.join([], (rare, []));
    }

    /// Does `turn` at least once, on `first` and then on what it gives for as long as the condition that it gives holds.
    pub(super) fn repeat(&mut self, first: V, turn: impl FnOnce(&mut Self, V) -> (V, V)) {
        let header = self.new_block(false);
        let first = self.out.list(&[first]);
        self.end(End::Jump(header, first));
        self.block = header;
        let phi = self.new_phi(Class::Word);
        let (next, goes_on) = turn(self, phi);
        let latch = self.fork(goes_on, false);
        let next: List = self.out.list(&[next]);
        self.out[latch].end = End::Jump(header, next);
    }
}

/// The sum, if an instruction can hold it with room for the offset of a tag.
fn near(a: i64, b: i64) -> Option<i32> {
    a.checked_add(b).filter(|sum| sum.unsigned_abs() < 1 << 30).map(|sum| sum as i32)
}
