//! What a compiler sees of a state.
//!
//! Invariant: the VM makes a view only for a call of its `Compiler`, during which nothing is collected.

use std::rc::Rc;

use semantics::Rules;

use super::{
    Blueprint, Closure, Event, Gc, Header, ShapeId, SlotRef, Str, Table, Tag, Unit, Upvalue, Val, Watched,
};
use crate::cdata::Layouts;
use crate::state::Vm;
use crate::table::Shapes;

/// A state whose code is being compiled. Methods that take `&self` only read.
pub struct View<'a>(pub(super) &'a mut Vm);

impl View<'_> {
    pub fn rules(&self) -> &Rules {
        &self.0.rules
    }

    /// A whole number, which is a float on versions without integers.
    pub fn integer(&self, n: i64) -> Val {
        self.0.integer(n)
    }

    /// The function whose code is being compiled.
    pub fn running_closure(&self) -> Gc<Closure> {
        self.0.base.closure()
    }

    pub fn shapes(&self) -> &Shapes {
        &self.0.shapes
    }

    /// The types of C data.
    pub fn layouts(&self) -> &Layouts {
        &self.0.layouts
    }

    /// For hashing keys other than strings.
    pub fn seed(&self) -> u64 {
        self.0.seed
    }

    /// The address of the strings of one byte, by that byte. Those that have not been made are null.
    pub fn characters(&mut self) -> u64 {
        self.0.characters().as_ptr() as u64
    }

    pub fn event_name(&self, event: Event) -> Gc<Str> {
        self.0.event_name(event)
    }

    /// What `type` gives for values with `tag`.
    pub fn type_name(&self, tag: Tag) -> Gc<Str> {
        self.0.names.types[tag.basic_type()]
    }

    /// The metatable that values with `tag` share.
    pub fn type_metatable(&self, tag: Tag) -> Option<Gc<Table>> {
        self.0.type_metatables[tag.basic_type()]
    }

    /// The field `name` that a value gets through `metatable`, unless that takes a call.
    pub fn inherited_field(&self, metatable: Option<Gc<Table>>, name: Gc<Str>) -> Option<Val> {
        self.0.inherited_field(metatable, name)
    }

    /// The hint that a new table of `blueprint` starts with.
    pub fn first_hint(&self, blueprint: Blueprint) -> u32 {
        blueprint.hint(self.0)
    }

    /// `debug.upvaluejoin` has been used, so any two upvalues may be one variable.
    pub fn has_joined_upvalues(&self) -> bool {
        self.0.tier.has_joined_upvalues
    }

    /// The header that `pcall` puts above its flag.
    pub fn pcall_header() -> Header {
        Vm::pcall_header()
    }

    /// The address of the state.
    pub fn address(&self) -> usize {
        &raw const *self.0 as usize
    }

    /// The address of the byte that is set when a poll is wanted.
    pub fn poll_flag(&self) -> usize {
        self.0.heap.poll.as_ptr() as usize
    }

    /// Whether instructions are counted.
    pub fn is_metered(&self) -> bool {
        self.0.governor.is_metered
    }

    /// Whether a deadline or another thread may halt a run.
    pub fn is_watched(&self) -> bool {
        self.0.governor.is_watched
    }

    /// Whether the run is to stop.
    pub fn is_halting(&self) -> bool {
        self.0.is_halting()
    }

    pub fn limits_call_depth(&self) -> bool {
        self.0.governor.limits.call_depth.is_some()
    }

    pub fn memory_limit(&self) -> usize {
        self.0.heap.limit()
    }

    /// How much more the process may map.
    pub fn addresses_left(&self) -> usize {
        self.0.heap.addresses_left()
    }

    /// Has all native code discarded when the environment of `closure` changes.
    pub fn rely_on_environment(&mut self, closure: Gc<Closure>) {
        closure.rely_on_environment();
    }

    /// Has all native code discarded when anything but Lua code changes `variable`.
    pub fn rely_on_variable(&mut self, variable: Gc<Upvalue>) {
        variable.rely_on();
    }

    /// Keeps `shape` through a collection that is under way.
    pub fn keep_shape(&mut self, shape: ShapeId) {
        self.0.shapes.mark(shape);
    }

    /// Prepares `table` for `watch`. False if it cannot be watched.
    pub fn make_watchable(&mut self, table: Gc<Table>) -> bool {
        self.0.make_watchable(table)
    }

    /// Has `unit` discarded when `fact` about `table` changes.
    pub fn watch(&mut self, table: Gc<Table>, fact: Watched, unit: &Rc<Unit>) {
        self.0.watch(table, fact, unit);
    }

    /// Has the `entry` of `name` in `table` count as overwritten.
    pub fn make_volatile(&mut self, table: Gc<Table>, name: Gc<Str>, entry: SlotRef) {
        table.overwrite(self.0, name, entry, entry.get());
    }
}
