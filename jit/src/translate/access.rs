//! Indexing and assignment: choosing between fields, elements and the runtime, and what they ask of metatables.

use frontends::{Operand, Register};
use vm::tier::{Event, Gc, Str, Table, Tag, Val};

use super::{Built, Translator};
use crate::graph::{Node, Op, Routine, Type};

impl Translator<'_> {
    /// The name of the field that `key` stands for, if the profile or the object itself tells where that is.
    fn field_name(&mut self, object: Node, key: Operand) -> Option<Gc<Str>> {
        let is_told = !matches!(key, Operand::Register(_)) || self.reducer.record_of(object).is_some();
        let key = self.operand(key);
        self.known_object::<Str>(key).filter(|name| name.is_short() && is_told)
    }

    /// `object[key]`, which the current instruction puts in `dst`.
    pub(super) fn index(&mut self, object: Node, key: Operand, dst: Register) -> Built<Node> {
        if self.site().is_hopeless() || !self.site().has_run {
            return self.compute_generally(dst);
        } else if self.likely(object, 0).only() == Some(Tag::CData) {
            return self.index_cdata(object, key, dst);
        }
        match self.field_name(object, key) {
            Some(name) if self.site().is_unpredictable() => self.get_field_anywhere(object, name, dst),
            Some(name) => self.get_field(object, name, dst),
            None => {
                let key = self.operand(key);
                self.get_element(object, key, dst)
            }
        }
    }

    pub(super) fn method(&mut self, dst: Register, object: Register, key: Operand) -> Built<Node> {
        if key == Operand::Register(dst + 1) {
            return self.compute_generally(dst);
        }
        // Doing the instruction again after this much would do no harm.
        let receiver = self.read(object);
        self.write(dst + 1, receiver);
        self.index(receiver, key, dst)
    }

    pub(super) fn assign(&mut self, object: Node, key: Operand, value: Operand) -> Built {
        if self.likely(object, 0).only() == Some(Tag::CData) {
            return self.assign_cdata(object, key, value);
        } else if self.site().is_hopeless() || self.likely(object, 0).only() != Some(Tag::Table) {
            return self.generally().map(drop);
        }
        let table = self.expect(object, Type::TABLE)?;
        let value = self.operand(value);
        let name = self.field_name(table, key).filter(|_| !matches!(key, Operand::Register(_)));
        let key = self.operand(key);
        match (name, self.site().is_unpredictable()) {
            (Some(name), true) => self.set_field_anywhere(table, name, value),
            (Some(name), false) => self.set_field(table, name, value),
            (None, true) => self.ask(Routine::Set, &[table, key, value]).map(drop),
            (None, false) => self.set_element(table, key, value),
        }
    }

    pub(super) fn metatable_of(&mut self, table: Node) -> Node {
        self.add(Op::Metatable, &[table])
    }

    /// The metatable of `table`, if the facts tell which it is.
    pub(super) fn known_metatable(&self, table: Node) -> Option<Option<Gc<Table>>> {
        self.known(self.reducer.available(Op::Metatable, &[table])?).map(Val::to)
    }

    pub(super) fn has_metatable(&mut self, table: Node, expected: Option<Gc<Table>>) -> Node {
        let metatable = self.metatable_of(table);
        self.is_same(metatable, expected.map_or(Val::NIL, Val::from))
    }

    /// The condition that `metatable`, which may be nil, rules out `events`.
    pub(super) fn rules_out(&mut self, metatable: Node, events: &[Event]) -> Built<Node> {
        let Some(metatable) = self.known_object(metatable) else {
            return Ok(self.add(Op::Lacks(events.iter().map(|event| event.bit()).sum()), &[metatable]));
        };
        let mut is_lacking = true;
        for &event in events {
            is_lacking &= self.handler(Some(metatable), event)?.is_nil();
        }
        Ok(self.truth(is_lacking))
    }

    /// A condition under which `table` has no handler for any of `events`.
    pub(super) fn lacks(&mut self, table: Node, events: &[Event]) -> Built<Node> {
        let metatable = self.metatable_of(table);
        if self.site().access.metatable || !self.may_be_nil(metatable) {
            self.rules_out(metatable, events)
        } else {
            Ok(self.is(Type::NIL, metatable))
        }
    }

    pub(super) fn require_lacks(&mut self, table: Node, events: &[Event]) -> Built {
        let is_lacking = self.lacks(table, events)?;
        self.require(is_lacking)
    }
}
