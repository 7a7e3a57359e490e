//! Tables that are known while compiling: classes, modules, the globals. Their fields are watched, not checked.

use vm::tier::{Event, ExitKind, Gc, Parent, Str, Table, Tag, Val};

use super::assumptions::{Reliance, include};
use super::{Built, Translator, WARY_OF_CONSTANTS};
use crate::graph::{Field, Location, Node, Op, Type};

/// How long a chain of `__index` tables is followed.
const MAX_CHAIN: usize = 12;

/// What a table that lacks a key gets through its metatable.
#[derive(Clone, Copy)]
pub enum Inherited {
    Value(Node),
    /// The result of calling this function.
    Handler(Val),
    /// It takes more than that to tell.
    Unknown,
}

impl Translator<'_> {
    /// The record of a constant table, and its field `name`, which is there.
    pub(super) fn watched_field(
        &mut self,
        table: Gc<Table>,
        name: Gc<Str>,
        reliance: Reliance,
    ) -> (Node, Field) {
        self.assumptions.rely(table, name, reliance);
        let table = self.constant(table);
        (self.add(Op::Fields(None), &[table]), Field { name, index: None })
    }

    /// The raw field `name` of a constant table, and the value that it has now.
    pub(super) fn constant_field(&mut self, table: Gc<Table>, name: Gc<Str>) -> (Node, Val) {
        let Some(entry) = table.field(self.vm.shapes(), name) else {
            self.assumptions.rely(table, name, Reliance::Absent);
            return (self.nil(), Val::NIL);
        };
        let now = entry.get();
        let is_trusted = self.unit.generation < WARY_OF_CONSTANTS || now.is_function();
        if is_trusted && table.is_stable(entry) && !self.hints.stored.contains(&(table, name)) {
            self.assumptions.rely(table, name, Reliance::Constant);
            return (self.constant(now), now);
        }
        let (record, field) = self.watched_field(table, name, Reliance::Loads);
        (self.add(Op::Load(Location::Field(field)), &[record]), now)
    }

    /// Notes that the unit stores in a field of a constant table, so that it cannot take the value for a constant.
    pub(super) fn note_stored(&mut self, table: Gc<Table>, name: Gc<Str>) {
        include(&mut self.hints.stored, (table, name));
        self.hints.must_retry |= self.assumptions.takes_for_constant(table, name);
    }

    /// What a constant `metatable` has for `event`.
    pub(super) fn handler(&mut self, metatable: Option<Gc<Table>>, event: Event) -> Built<Val> {
        metatable.map_or(Ok(Val::NIL), |metatable| self.pinned_field(metatable, self.vm.event_name(event)))
    }

    /// The value that the field `name` of a constant table has now, and is checked to keep.
    pub(super) fn pinned_field(&mut self, table: Gc<Table>, name: Gc<Str>) -> Built<Val> {
        let (value, now) = self.constant_field(table, name);
        let is_same = self.is_same(value, now);
        self.guard(is_same, true, Some(ExitKind::Pinned)).map(|()| now)
    }

    pub(super) fn constant_metatable(&mut self, table: Gc<Table>) -> Option<Gc<Table>> {
        self.assumptions.watch(table, true);
        table.metatable
    }

    pub(super) fn inherited(&mut self, mut parent: Parent, name: Gc<Str>) -> Built<Inherited> {
        for depth in 0..MAX_CHAIN {
            let handler = match parent {
                Parent::Metatable(metatable) => self.handler(metatable, Event::Index)?,
                Parent::Index(_, holder) => holder.into(),
            };
            let Some(holder) = handler.to::<Table>() else {
                return Ok(match handler.tag() {
                    Tag::Nil => Inherited::Value(self.nil()),
                    Tag::Closure | Tag::Native if depth == 0 => Inherited::Handler(handler),
                    _ => Inherited::Unknown,
                });
            };
            let (value, now) = self.constant_field(holder, name);
            let is_nil = self.is(Type::NIL, value);
            self.guard(is_nil, now.is_nil(), Some(ExitKind::Pinned))?;
            if !now.is_nil() {
                return Ok(Inherited::Value(value));
            }
            parent = Parent::Metatable(self.constant_metatable(holder));
        }
        Ok(Inherited::Unknown)
    }
}
