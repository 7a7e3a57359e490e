//! Weak tables. Strings count as values here, and are never cleared.
//!
//! Invariant: when a collection ends, no weak table has an unmarked object as a key or a value.

use foldhash::HashMap;

use super::finalize::is_foreign;
use super::flags_of;
use crate::heap::{FINALIZED, Gc, Heap};
use crate::object::Str;
use crate::ops::Event;
use crate::state::Vm;
use crate::table::{DICTIONARY, PLACES_AT_ONCE, Table};
use crate::value::{SlotRef, Tag, Val};

/// The weak tables that this collection has scanned.
#[derive(Default)]
pub struct WeakTables {
    weak_values: Vec<Gc<Table>>,
    weak_keys: Vec<Gc<Table>>,
    ephemerons: Vec<Gc<Table>>,
}

fn is_weak_kind(value: Val) -> bool {
    value.is_object() && value.tag != Tag::Str
}

fn is_long_string(value: Val) -> bool {
    value.to::<Str>().is_some_and(|string| !string.is_short())
}

pub(super) fn is_unreached(value: Val) -> bool {
    is_weak_kind(value) && !Heap::is_marked(value.bits)
}

fn entries(table: Gc<Table>) -> impl DoubleEndedIterator<Item = SlotRef> {
    table.is(DICTIONARY).then(|| table.dictionary().entries()).into_iter().flatten()
}

impl Vm {
    /// Scans `table` if its metatable makes it weak, and says whether it does.
    #[inline(always)]
    pub(super) fn scan_if_weak(&mut self, table: Gc<Table>, metatable: Gc<Table>) -> bool {
        self.may_have(metatable, Event::Mode) && self.scan_by_mode(table, metatable)
    }

    #[inline(never)]
    fn scan_by_mode(&mut self, table: Gc<Table>, metatable: Gc<Table>) -> bool {
        let Some(mode) = metatable.get_field(&self.shapes, self.event_name(Event::Mode)).to::<Str>() else {
            return false;
        };
        let has = |letter| mode.bytes().iter().take_while(|&&byte| byte != 0).any(|&byte| byte == letter);
        let (weak_keys, weak_values) = (has(b'k'), has(b'v'));
        if !weak_keys && !weak_values {
            return false;
        }
        let is_ephemeron = !weak_values && self.rules.runtime.ephemerons;
        for index in 0..table.extent() {
            self.mark_unless_weak(table.element(index), weak_values);
        }
        for index in 0..table.field_count(&self.shapes) {
            let (key, slot) = table.field_at(&self.shapes, index);
            if !table.is(DICTIONARY) || self.keeps_key(table, slot) {
                // A long string that is the key of a doomed value may go with it.
                if !(weak_keys && weak_values && is_long_string(key)) {
                    self.mark_unless_weak(key, weak_keys);
                }
                if !(is_ephemeron && is_unreached(key)) {
                    self.mark_unless_weak(slot.get(), weak_values);
                }
            }
        }
        let weak = &mut self.gc.weak;
        for (list, belongs) in [
            (&mut weak.weak_values, weak_values),
            (&mut weak.weak_keys, weak_keys),
            (&mut weak.ephemerons, is_ephemeron),
        ] {
            list.extend(belongs.then_some(table));
        }
        true
    }

    fn mark_unless_weak(&mut self, value: Val, weak: bool) {
        if !(weak && is_weak_kind(value)) {
            self.gc.mark(value);
        }
    }

    /// Marks everything that is reachable, through the values of ephemerons too.
    pub(super) fn converge(&mut self) {
        self.propagate(usize::MAX);
        // Alternating the direction settles a chain in a few passes, whichever way it was built.
        for backwards in [false, true, false, true] {
            let (mut progressed, mut index) = (false, 0);
            while let Some(&table) = self.gc.weak.ephemerons.get(index) {
                let mut visit = |entry: SlotRef| {
                    let value = entry.get();
                    if value.is_object() && !Heap::is_marked(value.bits) && !is_unreached(entry.key()) {
                        self.gc.mark(value);
                        self.propagate(usize::MAX);
                        progressed = true;
                    }
                };
                if backwards {
                    entries(table).rev().for_each(&mut visit)
                } else {
                    entries(table).for_each(&mut visit)
                }
                index += 1;
            }
            if !progressed {
                return;
            }
        }
        self.converge_by_index();
    }

    /// A tangled chain would take a pass for each link. So the waiting values are looked up by their keys, as those
    /// are reached.
    #[cold]
    fn converge_by_index(&mut self) {
        let (mut waiting, mut indexed) = (HashMap::<u64, Vec<Val>>::default(), 0);
        loop {
            if let Some(object) = self.gc.grey.last().copied() {
                // A budget of one byte scans just that object.
                self.propagate(1);
                waiting.remove(&object.bits).into_iter().flatten().for_each(|value| self.gc.mark(value));
            } else if let Some(&table) = self.gc.weak.ephemerons.get(indexed) {
                indexed += 1;
                for entry in entries(table).filter(|entry| entry.get().is_object()) {
                    match is_unreached(entry.key()) {
                        true => waiting.entry(entry.key().bits).or_default().push(entry.get()),
                        false => self.gc.mark(entry.get()),
                    }
                }
            } else if self.propagate(1).is_none() {
                return;
            }
        }
    }

    pub(super) fn clear_weak_values_before_resurrection(&mut self) {
        if !self.rules.runtime.finalizers_keep_weak_values {
            self.clear_weak_values(is_unreached);
        } else if self.gc.finalizable.unmarked(self.gc.is_marking).next().is_some() {
            let tables = self.gc.weak.weak_values.clone();
            self.clear_weak_values(|value| is_foreign(value) && is_unreached(value));
            self.gc.weak.weak_values = tables;
        }
    }

    /// Where finalizers see weak values, a userdata is none from its finalizer on, even if that has kept it alive.
    pub(super) fn clear_weak_values_after_resurrection(&mut self) {
        let drops_finalized = self.rules.runtime.finalizers_keep_weak_values;
        let is_finalized = |value| is_foreign(value) && *flags_of(value) & FINALIZED != 0;
        self.clear_weak_values(|value| is_unreached(value) || drops_finalized && is_finalized(value));
    }

    fn clear_weak_values(&mut self, is_lost: impl Fn(Val) -> bool) {
        self.gc.has_disturbed |= !self.gc.weak.weak_values.is_empty();
        for mut table in std::mem::take(&mut self.gc.weak.weak_values) {
            for index in (0..table.extent()).rev().filter(|&index| is_lost(table.element(index))) {
                table.store_element(self, index, Val::NIL);
            }
            for index in 0..table.field_count(&self.shapes) {
                let (key, slot) = table.field_at(&self.shapes, index);
                if is_lost(slot.get()) {
                    slot.set_nil();
                    table.flags |= PLACES_AT_ONCE;
                    // A finalizer may yet keep the value alive, and with it the code that has it as a constant.
                    if let Some(name) = key.to::<Str>().filter(|_| table.has_own_shape()) {
                        self.field_changed(table.shape, name);
                    }
                }
                if table.is(DICTIONARY) && self.keeps_key(table, slot) && is_long_string(key) {
                    self.gc.mark(key);
                }
            }
        }
    }

    pub(super) fn clear_weak_keys(&mut self) {
        self.gc.weak.ephemerons.clear();
        let all_entries = self.gc.weak.weak_keys.drain(..).flat_map(entries);
        for entry in all_entries.filter(|entry| is_unreached(entry.key())) {
            entry.set_nil();
            entry.release_key();
        }
    }
}
