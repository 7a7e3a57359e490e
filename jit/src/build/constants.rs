//! Tables that are known while compiling: classes, modules, the globals. Their fields are watched, not checked.

use vm::tier::{Event, ExitKind, Gc, Parent, ShapeId, SlotRef, Str, Table, Tag, Val, Watched, layout};

use super::memory::{Memory, Place};
use super::value::Value;
use super::{Builder, Built, WARY_OF_CONSTANTS};
use crate::ir::Width;

/// How long a chain of `__index` tables is followed.
const MAX_CHAIN: usize = 12;

/// What a table that lacks a key gets through its metatable.
#[derive(Clone, Copy)]
pub enum Inherited {
    Value(Value),
    /// The result of calling this function.
    Handler(Val),
    /// It takes more than that to tell.
    Unknown,
}

impl Builder<'_> {
    pub(super) fn shape_with(&mut self, parent: ShapeId, name: Gc<Str>) -> ShapeId {
        let shape = self.vm.shape_with(parent, name);
        self.details.shapes.push(shape);
        shape
    }

    /// Whether code may be made for the present `value` of something that has not changed so far.
    pub(super) fn trusts(&self, value: Val) -> bool {
        self.unit.generation < WARY_OF_CONSTANTS || value.is_function()
    }

    /// Has the unit discarded when `fact` about `table` changes.
    pub(super) fn watch(&mut self, table: Gc<Table>, fact: Watched) -> Built {
        if !self.vm.make_watchable(table) {
            return self.leave(Some(ExitKind::Pinned));
        }
        self.constant(table);
        if !self.watches.contains(&(table, fact)) {
            self.details.shapes.push(table.shape);
            self.watches.push((table, fact));
        }
        Ok(())
    }

    /// The entry of `name` in a constant table, if it has one. It stays where it is, or absent.
    pub(super) fn constant_entry(&mut self, table: Gc<Table>, name: Gc<Str>) -> Built<Option<SlotRef>> {
        self.watch(table, Watched::Layout)?;
        let entry = table.field(self.vm.shapes(), name);
        if entry.is_none() {
            self.watch(table, Watched::Field(name))?;
        }
        Ok(entry)
    }

    pub(super) fn entry_place(&mut self, table: Gc<Table>, entry: SlotRef, name: Gc<Str>) -> Place {
        let address = self.address(table.address());
        let fields = self.load(Width::Word, address, layout::TABLE_FIELDS, Memory::SHAPE);
        Place::slot(fields, table.offset_of(entry), Memory::field(name))
    }

    /// The raw field `name` of a constant table, and the value that it has now.
    pub(super) fn constant_field(&mut self, table: Gc<Table>, name: Gc<Str>) -> Built<(Value, Val)> {
        let Some(entry) = self.constant_entry(table, name)? else { return Ok((Value::NIL, Val::NIL)) };
        let now = entry.get();
        if entry.is_volatile() || !self.trusts(now) {
            let place = self.entry_place(table, entry, name);
            return Ok((self.load_value(place, None), now));
        }
        self.watch(table, Watched::Field(name))?;
        Ok((self.constant(now), now))
    }

    /// Guards that `value` is still `now`.
    fn pin(&mut self, value: Value, now: Val) -> Built {
        let mut is_same = self.has_tag(value, now.tag());
        if now.tag() > Tag::True {
            let is_object = self.is_object(value, now);
            is_same = self.both(is_same, is_object);
        }
        self.guard(is_same, true, Some(ExitKind::Pinned))
    }

    /// What a constant `metatable` has for `event`.
    pub(super) fn handler(&mut self, metatable: Option<Gc<Table>>, event: Event) -> Built<Val> {
        let Some(metatable) = metatable else { return Ok(Val::NIL) };
        let (value, now) = self.constant_field(metatable, self.vm.event_name(event))?;
        self.pin(value, now)?;
        Ok(now)
    }

    pub(super) fn constant_metatable(&mut self, table: Gc<Table>) -> Built<Option<Gc<Table>>> {
        self.watch(table, Watched::Metatable)?;
        Ok(table.metatable)
    }

    pub(super) fn inherited(&mut self, mut parent: Parent, name: Gc<Str>) -> Built<Inherited> {
        for depth in 0..MAX_CHAIN {
            let handler = match parent {
                Parent::Metatable(metatable) => self.handler(metatable, Event::Index)?,
                Parent::Index(_, holder) => holder.into(),
            };
            let Some(holder) = handler.to::<Table>() else {
                return Ok(match handler.tag() {
                    Tag::Nil => Inherited::Value(Value::NIL),
                    Tag::Closure | Tag::Native if depth == 0 => Inherited::Handler(handler),
                    _ => Inherited::Unknown,
                });
            };
            let (value, now) = self.constant_field(holder, name)?;
            let is_nil = self.has_tag(value, Tag::Nil);
            self.guard(is_nil, now.is_nil(), Some(ExitKind::Pinned))?;
            if !now.is_nil() {
                return Ok(Inherited::Value(value));
            }
            parent = Parent::Metatable(self.constant_metatable(holder)?);
        }
        Ok(Inherited::Unknown)
    }

    /// Has the entry of `name` count as overwritten, so that native code may store in it unannounced.
    pub(super) fn make_volatile(&mut self, table: Gc<Table>, name: Gc<Str>, entry: SlotRef) {
        if !entry.is_volatile() {
            self.vm.make_volatile(table, name, entry);
            self.must_retry |= self.watches.contains(&(table, Watched::Field(name)));
        }
    }
}
