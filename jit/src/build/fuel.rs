//! Paying towards an instruction budget, at the same places as the interpreter.
//!
//! Native code pays on its way to an instruction. An exit leads past the interpreter's own payment.

use vm::tier::{ExitKind, layout};

use super::{Builder, Built};
use crate::ir::{IntCC, Width};

impl Builder<'_> {
    /// Pays for the instructions that start with the current one.
    pub(super) fn pay(&mut self) -> Built {
        self.pay_amount(self.cost_at(self.frame.number))
    }

    pub(super) fn cost_at(&self, number: usize) -> u32 {
        if self.vm.is_metered() { self.frame.function.cost(number) } else { 0 }
    }

    pub(super) fn pay_amount(&mut self, cost: u32) -> Built {
        if cost == 0 {
            return Ok(());
        }
        let fuel = self.load_afresh(Width::Word, self.vm_pointer, layout::VM_FUEL);
        let fuel = self.add_imm(fuel, -i64::from(cost));
        self.store_quietly(Width::Word, self.vm_pointer, layout::VM_FUEL, fuel);
        // Going back to an earlier instruction would pay again.
        self.state.checkpoint = None;
        let is_spent = self.compare_imm(IntCC::SignedLessThan, fuel, 0);
        self.guard(is_spent, false, Some(ExitKind::Poll))
    }

    /// Has the exits so far, which come before the unit has paid anything, lead to the interpreter's payment.
    pub(super) fn leave_unpaid(&mut self) {
        if self.cost_at(self.frame.number) > 0 {
            self.details.exits.iter_mut().for_each(|exit| exit.pc = exit.pc.previous());
        }
    }
}
