//! Further native stacks, on the processors that can switch to one.

use corosensei::stack::{DefaultStack, Stack as _};

/// A native stack, with a guard page below it.
pub struct Stack(DefaultStack);

impl Stack {
    pub const EXISTS: bool = true;

    pub fn new(size: usize) -> Option<Stack> {
        DefaultStack::new(size).ok().map(Stack)
    }

    /// The address that it grows down from.
    pub fn end(&self) -> usize {
        self.0.base().get()
    }

    pub fn run<T>(&mut self, work: impl FnOnce() -> T) -> T {
        corosensei::on_stack(&mut self.0, work)
    }
}
