//! What native code takes for granted, and discarding it when that stops being true.
//!
//! Invariant: whoever changes a fact that a unit may take for granted reports it here before native code goes on. A
//! unit that has been invalidated never becomes valid again.

use std::collections::HashMap;
use std::rc::{Rc, Weak};

use super::{Details, Thresholds, Unit};
use crate::exec::CallFrame;
use crate::heap::{Gc, Heap};
use crate::object::{Closure, Proto, Str, Upvalue};
use crate::state::Vm;
use crate::table::{DICTIONARY, ShapeId, Table};
use crate::value::{SlotRef, Tag, Val};

/// In the flags of a closure or an upvalue: native code depends on its environment, or on its value or identity.
const RELIED_ON: u8 = 4;
/// In the same flags: that has been changed from outside, and is not to be relied on again.
const TAMPERED: u8 = 8;

/// A fact about a table with a shape of its own. Each includes that the table keeps that shape.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watched {
    /// The field stays absent, or keeps its value.
    Field(Gc<Str>),
    Metatable,
    /// Nothing more.
    Layout,
}

pub(super) type Watchers = HashMap<ShapeId, Vec<(Watched, Weak<Unit>)>, foldhash::fast::RandomState>;

impl Gc<Closure> {
    /// Whether native code may take the environment for granted.
    pub fn has_reliable_environment(self) -> bool {
        self.flags & TAMPERED == 0
    }

    pub(super) fn rely_on_environment(mut self) {
        self.flags |= RELIED_ON;
    }
}

impl Gc<Upvalue> {
    /// Whether native code may take it that only Lua code changes the variable.
    pub fn is_reliable(self) -> bool {
        self.flags & TAMPERED == 0
    }

    pub(super) fn rely_on(mut self) {
        self.flags |= RELIED_ON;
    }
}

/// Until a table is watched nothing is known of what has been overwritten, and data is likely to be.
fn is_likely_constant(entry: SlotRef) -> bool {
    entry.get().is_function() || entry.tag() == Tag::Table
}

impl Gc<Table> {
    /// Whether the value in its `entry` is expected to stay, once the table is watched.
    pub fn is_stable(self, entry: SlotRef) -> bool {
        let is_volatile = self.is(DICTIONARY) && entry.is_volatile();
        !is_volatile && (self.has_own_shape() || is_likely_constant(entry))
    }
}

impl Unit {
    pub(super) fn invalidate(&self, thresholds: Option<Thresholds>) {
        self.may_run.set(false);
        if self.is_valid.replace(false) {
            self.retire(thresholds);
        }
    }

    /// Sends calls back through the interpreter, which decides what to compile.
    pub(super) fn close_entry(&self) {
        let mut proto = self.proto;
        if self.start.is_none() {
            (proto.native_entry, proto.countdown) = (0, 0);
        }
    }
}

impl Vm {
    /// Has `unit` discarded when `fact` about `table` changes.
    pub fn watch(&mut self, table: Gc<Table>, fact: Watched, unit: &Rc<Unit>) {
        debug_assert!(table.has_own_shape());
        let watchers = self.tier.watchers.entry(table.shape).or_default();
        watchers.push((fact, Rc::downgrade(unit)));
    }

    /// Gives `table` a shape of its own, so that it can be watched. False if memory is short.
    pub fn make_watchable(&mut self, table: Gc<Table>) -> bool {
        if table.has_own_shape() {
            return true;
        }
        let has_shape = table.take_own_shape(self).is_ok();
        let entries = (0..table.entry_count()).map(|index| table.dictionary().entry(index));
        entries.filter(|&entry| !is_likely_constant(entry)).for_each(SlotRef::set_volatile);
        has_shape
    }

    fn notify(&mut self, shape: ShapeId, has_changed: impl Fn(Watched) -> bool) {
        let Some(watchers) = self.tier.watchers.get_mut(&shape) else { return };
        let changed = watchers.extract_if(.., |&mut (fact, _)| has_changed(fact));
        for unit in changed.filter_map(|(_, unit)| unit.upgrade()) {
            self.tier.invalidations += u64::from(unit.is_valid.get());
            unit.invalidate(self.tier.thresholds);
        }
        if watchers.is_empty() {
            self.tier.watchers.remove(&shape);
        }
    }

    /// No table has the shape any more.
    pub(crate) fn shape_retired(&mut self, shape: ShapeId) {
        self.notify(shape, |_| true);
    }

    /// The field `key` of the table that owns `shape` has been added, or overwritten for the first time.
    pub(crate) fn field_changed(&mut self, shape: ShapeId, key: Gc<Str>) {
        self.notify(shape, |fact| fact == Watched::Field(key));
    }

    pub(crate) fn metatable_changed(&mut self, shape: ShapeId) {
        self.notify(shape, |fact| fact == Watched::Metatable);
    }

    /// Something has changed that any native code may take for granted.
    pub(crate) fn discard_native_code(&mut self) {
        let (units, first) = (&self.tier.units, self.tier.discarded);
        units[first..].iter().for_each(|unit| unit.invalidate(self.tier.thresholds));
        let has_lost_code = first < units.len();
        self.tier.discarded = units.len();
        if has_lost_code {
            self.tier.backoff.extend();
        }
    }

    /// Has native code return to the interpreter, and not be entered again until that chooses to.
    pub(crate) fn suspend_native_code(&mut self) {
        let running = self.tier.running.drain(..).filter_map(|unit| unit.upgrade());
        running.filter(|unit| unit.may_run.replace(false)).for_each(|unit| unit.close_entry());
    }

    fn tamper(&mut self, flags: &mut u8) {
        // Setting up a function that has never run is no sign that it will change later.
        if *flags & (RELIED_ON | TAMPERED) == RELIED_ON {
            *flags |= TAMPERED;
            self.discard_native_code();
        }
    }

    pub(crate) fn environment_changed(&mut self, mut closure: Gc<Closure>) {
        self.tamper(&mut closure.flags);
    }

    /// The debug library changes a variable.
    pub(crate) fn variable_changed(&mut self, mut upvalue: Gc<Upvalue>) {
        self.tamper(&mut upvalue.flags);
        // The function that declares it may have its value in a machine register.
        if upvalue.is_open() {
            self.discard_native_code();
        }
    }

    /// The debug library gives a function the variable `shared` in place of `replaced`. Other code may assign it.
    pub(crate) fn upvalues_joined(&mut self, mut replaced: Gc<Upvalue>, mut shared: Gc<Upvalue>) {
        self.tamper(&mut replaced.flags);
        self.tamper(&mut shared.flags);
        shared.flags |= TAMPERED;
        if !std::mem::replace(&mut self.tier.has_joined_upvalues, true) {
            self.discard_native_code();
        }
    }

    /// The debug library has changed a slot of `frame`.
    pub(crate) fn local_changed(&mut self, frame: CallFrame, slot: SlotRef) {
        frame
            .thread
            .open_upvalues()
            .filter(|upvalue| upvalue.slot == slot)
            .for_each(|mut upvalue| self.tamper(&mut upvalue.flags));
        self.discard_native_code();
    }

    /// Keeps the shapes that profiles and native code know from being swept.
    pub(crate) fn mark_compiled_shapes(&mut self) {
        let units =
            self.tier.units.iter().filter(|unit| unit.is_valid.get()).filter_map(|unit| unit.details.get());
        units.flat_map(|details| &details.shapes).for_each(|&shape| self.shapes.mark(shape));
    }

    /// After a major collection's marking: forgets what profiles and native code know of dead objects.
    pub(crate) fn sweep_native_code(&mut self) {
        let is_dead = |object: Val| !Heap::is_marked(object.bits);
        for chunk in self.gc.chunks.all().iter().filter(|&&chunk| !is_dead(chunk.into())) {
            let sites = chunk
                .protos()
                .filter(|proto| proto.code.is_some())
                .flat_map(|proto| &mut proto.lowered().heat.sites);
            sites.for_each(|site| site.forget(is_dead));
        }
        let cycle = self.gc.cycle;
        let is_lost = |proto: &Gc<Proto>| is_dead(proto.chunk.into()) || proto.reached_in != cycle;
        let tier = &mut self.tier;
        for unit in &tier.units {
            let has_lost_any = |details: &Details| {
                details.objects.iter().copied().any(is_dead) || details.inlined.iter().any(is_lost)
            };
            // What an invalid unit names may be long gone.
            if unit.is_valid.get() && (is_lost(&unit.proto) || unit.details.get().is_some_and(has_lost_any)) {
                unit.invalidate(tier.thresholds);
            }
        }
        tier.discarded = 0;
        tier.units.retain(|unit| !is_lost(&unit.proto));
        tier.running.retain(|unit| unit.upgrade().is_some_and(|unit| unit.may_run.get()));
        if tier.nesting == 0 {
            // Its entry point holds a unit that is still of use.
            tier.units.retain(|unit| Rc::strong_count(unit) > 1);
        }
        tier.bytes = tier.units.iter().map(|unit| unit.bytes()).sum();
        tier.watchers.retain(|_, watchers| {
            watchers.retain(|(_, unit)| unit.upgrade().is_some_and(|unit| unit.is_valid.get()));
            !watchers.is_empty()
        });
    }
}
