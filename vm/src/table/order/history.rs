//! What fast paths note about nil, where the order of strings is the reference's.
//!
//! A removed key gives its node up to the next key that wants it, so the order depends on which fields were nil at
//! each insertion. Working that out at once would slow down every constructor. So a record only notes the two common
//! cases: a field was *born nil* and has stayed so, or some field has been removed since the last insertion.

use crate::heap::Gc;
use crate::object::Str;
use crate::state::Vm;
use crate::table::{PLACES_AT_ONCE, Table};

/// How many of the first fields have a bit of their own in a `History`.
pub const NOTED_FIELDS: usize = 11;
const MASK: u32 = (2 << NOTED_FIELDS) - 1;

/// The `hint` of a table, on the version whose `#` has no use for that.
///
/// | Bits | Without a placement | With one |
/// |---|---|---|
/// | One for each of `NOTED_FIELDS` | The field was born nil | It may have no node |
/// | The next | Clear | Any later field may have no node |
/// | The rest | Clear | In a record, the placement's id plus one |
///
/// Invariant: if the bit of a field is clear, it has a node or is about to be initialised.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct History(pub u32);

impl History {
    /// That of a dictionary in which any entry may have no node.
    pub const EVICTED: History = History(MASK);

    /// The bit that stands for a field.
    #[inline(always)]
    pub const fn bit(index: usize) -> u32 {
        1 << if index < NOTED_FIELDS { index } else { NOTED_FIELDS }
    }

    /// That of a record with the shared placement `id` and with `field_count` fields.
    pub(super) fn sharing(id: usize, field_count: usize, has_node: impl Fn(usize) -> bool) -> History {
        let evicted = (0..field_count).filter(|&index| !has_node(index)).map(History::bit);
        History(evicted.fold((id as u32 + 1) << (NOTED_FIELDS + 1), |bits, bit| bits | bit))
    }

    #[inline(always)]
    pub fn shared(self) -> Option<usize> {
        ((self.0 >> (NOTED_FIELDS + 1)) as usize).checked_sub(1)
    }
}

impl Gc<Table> {
    /// Whether its `History` says anything: a field was born nil or has no node, or it shares a placement.
    #[inline(always)]
    pub(in crate::table) fn has_notes(self, vm: &Vm) -> bool {
        vm.orders_strings() && self.hint != 0
    }

    /// Notes a store in a field, which may be a new one unless the table `PLACES_AT_ONCE`. False if that takes more.
    #[inline(always)]
    pub fn try_note_store(mut self, index: usize, was_nil: bool, is_nil: bool) -> bool {
        if was_nil && self.hint & History::bit(index) != 0 {
            return false;
        }
        if is_nil {
            // With no removal so far, a nil field is one that its constructor has not come to yet.
            if was_nil && !self.is(PLACES_AT_ONCE) {
                return self.try_note_born_nil(index);
            }
            self.flags |= PLACES_AT_ONCE;
        }
        true
    }

    /// Whether native code would have to ask the runtime to store in the field `name`, which has no value.
    pub fn store_changes_order(self, vm: &Vm, name: Gc<Str>, is_nil: bool) -> bool {
        let Some(slot) = self.field(&vm.shapes, name) else {
            return self.is(PLACES_AT_ONCE) || is_nil && self.field_count(&vm.shapes) >= NOTED_FIELDS;
        };
        self.hint & History::bit(self.index_of(slot)) != 0 || is_nil && !self.is(PLACES_AT_ONCE)
    }

    /// Notes that the newest field holds nil from its start. False if it has no bit for that.
    #[inline(always)]
    pub fn try_note_born_nil(mut self, index: usize) -> bool {
        if index + 1 == self.field_capacity.into() {
            // That is the same as having been removed. No key is likely to follow, and then this costs nothing more.
            self.flags |= PLACES_AT_ONCE;
        } else if index < NOTED_FIELDS {
            self.hint |= History::bit(index);
        } else {
            return false;
        }
        true
    }
}
