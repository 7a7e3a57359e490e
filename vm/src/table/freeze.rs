//! Frozen tables, which cost other tables nothing on their fast paths.
//!
//! A frozen table has no array part, a shape of its own and no volatile entry. So no cache or inline store applies
//! to it, and only the general paths need to refuse.

use super::dictionary::{Dictionary, KeyOrder};
use super::{DICTIONARY, HOLEY, Key, Table};
use crate::exec::{Result, Unwind};
use crate::heap::Gc;
use crate::state::Vm;
use crate::value::Val;

/// The `field_capacity` of a frozen table. A dictionary has no other use for that.
pub const FROZEN: u8 = u8::MAX;

impl Gc<Table> {
    #[inline(always)]
    pub fn is_frozen(self) -> bool {
        self.field_capacity == FROZEN
    }

    /// Whether a store under `key` passes `__newindex` by.
    #[inline(always)]
    pub fn can_overwrite(self, vm: &Vm, key: Val) -> bool {
        !self.is_frozen() && !self.get(&vm.shapes, key).is_nil()
    }

    pub fn freeze(mut self, vm: &mut Vm) -> Result<()> {
        if self.is_frozen() {
            return Ok(());
        }
        // Its entries take the order that it has now.
        self.prepare_traversal(vm)?;
        let dictionary = Dictionary::new(vm, self.entries(vm).count(), KeyOrder::INSERTION)?;
        for (key, value) in self.entries(vm) {
            dictionary.push(Key::new(key).expect("it is a key"), value);
        }
        if self.is(DICTIONARY) {
            self.reset_order(vm, KeyOrder::INSERTION);
        }
        self.replace_fields(vm, dictionary, false);
        (self.size, self.overflow, self.bound, self.hint) = (0, 0, 0, 0);
        self.flags &= !HOLEY;
        self.take_own_shape(vm)?;
        self.field_capacity = FROZEN;
        Ok(())
    }
}

impl Vm {
    #[cold]
    pub(super) fn frozen_error(&mut self) -> Unwind {
        self.runtime_error("attempted to perform indexed assignment on a frozen table")
    }
}
