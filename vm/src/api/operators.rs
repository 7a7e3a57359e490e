//! Lua's operators, with their metamethods. Each pops its operands, of which the rightmost is on top.
//!
//! Invariant: operands stay on the stack until the operator is done, since it may collect or run Lua code.

use frontends::Comparison;
use semantics::number::ArithOp;

use super::Lua;
use crate::exec::Result;
use crate::state::Vm;
use crate::value::Val;

impl Lua {
    /// Applies `operator` to the `N` values on top, which stay there until it is done.
    #[inline(always)]
    fn apply<const N: usize, T>(
        &mut self,
        operator: impl FnOnce(&mut Vm, [Val; N]) -> Result<T>,
    ) -> Result<T> {
        self.operate(
            N,
            #[inline(always)]
            |vm| {
                let operands = std::array::from_fn(|index| (vm.top - N + index).get());
                let result = operator(vm, operands)?;
                vm.top = vm.top - N;
                Ok(result)
            },
        )
    }

    #[inline(always)]
    fn compute<const N: usize>(
        &mut self,
        operator: impl FnOnce(&mut Vm, [Val; N]) -> Result<Val>,
    ) -> Result<()> {
        self.apply(operator).map(|result| self.vm().push(result))
    }

    /// Pushes `object[key]`.
    pub fn index(&mut self) -> Result<()> {
        self.compute(|vm, [object, key]| vm.index(object, key))
    }

    /// `object[key] = value`.
    pub fn assign(&mut self) -> Result<()> {
        self.apply(|vm, [object, key, value]| vm.assign(object, key, value))
    }

    /// Pushes `a op b`, or `op a`.
    pub fn arith(&mut self, op: ArithOp) -> Result<()> {
        match op {
            ArithOp::Unm | ArithOp::BNot => self.compute(|vm, [a]| vm.arith(op, a, a)),
            _ => self.compute(|vm, [a, b]| vm.arith(op, a, b)),
        }
    }

    /// Pushes the concatenation of `count` values.
    pub fn concat(&mut self, count: usize) -> Result<()> {
        if count == 0 {
            self.string("").map(|empty| self.push(empty))
        } else {
            self.operate(count, |vm| vm.concat(count))
        }
    }

    /// Pushes `#value`.
    pub fn length(&mut self) -> Result<()> {
        self.compute(|vm, [value]| vm.length(value))
    }

    /// `a op b`.
    pub fn compare(&mut self, op: Comparison) -> Result<bool> {
        self.apply(|vm, [a, b]| vm.compare(op, a, b))
    }

    /// `<` on the values in two slots, which stay where they are.
    #[inline(always)]
    pub fn less(&mut self, left: usize, right: usize) -> Result<bool> {
        let [left, right] = [left, right].map(|slot| self.raw(slot));
        self.operate(
            0,
            #[inline(always)]
            |vm| vm.compare(Comparison::Lt, left, right),
        )
    }
}
