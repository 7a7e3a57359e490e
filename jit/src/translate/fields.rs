//! Accesses whose key is a constant short string: a test of the shape, then a load or a store.

use frontends::Register;
use vm::tier::{Event, ExitKind, Gc, MAX_FIELDS, Parent, ShapeId, Str, Table, Tag};

use super::assumptions::Reliance;
use super::constants::Inherited;
use super::receivers::{Misses, Receivers};
use super::{Built, Translator};
use crate::graph::{Field, Location, Node, Op, Routine, Test, Type};

fn field_at(index: usize, name: Gc<Str>) -> Field {
    Field { name, index: Some(index as u8) }
}

impl Translator<'_> {
    fn record(&mut self, table: Node, shapes: &[ShapeId]) -> Built<Node> {
        let test = self.shape_test(shapes);
        self.check(test, &[table])
    }

    fn load_field(&mut self, record: Node, field: Field) -> Node {
        self.add(Op::Load(Location::Field(field)), &[record])
    }

    fn named_entry(&mut self, table: Node, name: Gc<Str>) -> Built<Node> {
        let args = [self.check(Test::Dictionary, &[table])?, self.constant(name)];
        Ok(self.add(Op::Find, &args))
    }

    pub(super) fn get_field(&mut self, object: Node, name: Gc<Str>, dst: Register) -> Built<Node> {
        let object = self.speculate(object, self.likely(object, 0))?;
        match self.tag_of(object) {
            Some(Tag::Table) => {}
            Some(Tag::Str) if !self.site().access.calls => return self.get_string_method(object, name, dst),
            Some(Tag::Userdata) if self.site().types[0].only() == Some(Tag::Userdata) => {
                return self.get_userdata_field(object, name, dst);
            }
            _ => return self.get_field_anywhere(object, name, dst),
        }
        if let Some(table) = self.module(object, name) {
            return self.get_constant_field(table, name, dst);
        }
        let Some(kinds) = self.receivers(object, name, true) else {
            return self.get_field_anywhere(object, name, dst);
        };
        let load = |this: &mut Self, (receivers, misses): &(Receivers, Misses)| {
            let own = match *receivers {
                Receivers::Only(table) => return this.get_constant_field(table, name, dst),
                Receivers::Dictionaries => {
                    let entry = this.named_entry(object, name)?;
                    this.add(Op::Load(Location::Named(Some(name))), &[entry])
                }
                Receivers::Shaped(_, None) => this.nil(),
                Receivers::Shaped(ref shapes, Some(index)) => {
                    let record = this.record(object, shapes)?;
                    this.load_field(record, field_at(index, name))
                }
            };
            this.own_or_inherited(object, own, name, misses, dst)
        };
        self.switch(&kinds, |this, (receivers, _)| this.is_among(object, receivers), load)
    }

    fn get_string_method(&mut self, text: Node, name: Gc<Str>, dst: Register) -> Built<Node> {
        match self.inherited(Parent::Metatable(self.vm.type_metatable(Tag::Str)), name)? {
            Inherited::Value(method) if !self.may_be_nil(method) => Ok(method),
            _ => self.get_field_anywhere(text, name, dst),
        }
    }

    /// The methods of a userdata are constants, once its metatable is known.
    fn get_userdata_field(&mut self, object: Node, name: Gc<Str>, dst: Register) -> Built<Node> {
        let metatables: Vec<_> = self.seen_metatables().into_iter().filter(Option::is_some).collect();
        if metatables.is_empty() || self.site().access.calls {
            return self.get_field_anywhere(object, name, dst);
        }
        self.switch(
            &metatables,
            |this, &metatable| this.has_metatable(object, metatable),
            |this, &metatable| match this.inherited(Parent::Metatable(metatable), name)? {
                Inherited::Value(value) if !this.may_be_nil(value) => Ok(value),
                _ => this.get_field_anywhere(object, name, dst),
            },
        )
    }

    pub(super) fn get_field_anywhere(&mut self, object: Node, name: Gc<Str>, dst: Register) -> Built<Node> {
        if self.site().access.calls {
            return self.compute_generally(dst);
        }
        let name = self.constant(name);
        self.ask(Routine::GetField, &[object, name])
    }

    fn get_constant_field(&mut self, table: Gc<Table>, name: Gc<Str>, dst: Register) -> Built<Node> {
        let (own, _) = self.constant_field(table, name);
        if !self.may_be_nil(own) {
            return Ok(own);
        }
        let metatable = self.constant_metatable(table);
        if self.handler(metatable, Event::Index)?.is_nil() {
            return Ok(own);
        }
        let likely = self.site().types[2];
        if self.tag_of(own).is_none() && !likely.has(Tag::Nil) {
            return self.present(own, likely);
        }
        let object = self.constant(table);
        self.unless_nil(own, |this| this.inherit(object, Parent::Metatable(metatable), name, dst))
    }

    pub(super) fn unless_nil(
        &mut self,
        own: Node,
        otherwise: impl FnOnce(&mut Self) -> Built<Node>,
    ) -> Built<Node> {
        let is_nil = self.is(Type::NIL, own);
        self.choose(is_nil, otherwise, |_| Ok(own))
    }

    /// The field `name` of `table`, whose raw value is `own`.
    fn own_or_inherited(
        &mut self,
        table: Node,
        own: Node,
        name: Gc<Str>,
        seen: &Misses,
        dst: Register,
    ) -> Built<Node> {
        let known = self.known_metatable(table);
        if known == Some(None) || !self.may_be_nil(own) {
            return Ok(own);
        }
        let may_be_present = self.tag_of(own).is_none();
        if seen.is_empty() && !self.site().is_megamorphic && (may_be_present || known.is_none()) {
            return self.present(own, self.site().types[2]);
        }
        let misses = known.map_or_else(|| seen.clone(), |known| vec![Parent::Metatable(known)]);
        // Where nothing is inherited, as with the optional fields of an object, the raw value stands.
        let barren = misses.iter().map(|&parent| match parent {
            Parent::Metatable(metatable) => {
                self.vm.inherited_field(metatable, name)?.is_nil().then_some(metatable)
            }
            Parent::Index(..) => None,
        });
        if let Some(metatables) = barren.collect::<Option<Vec<_>>>().filter(|_| may_be_present) {
            return self.require_uninherited(table, own, name, &metatables).map(|()| own);
        }
        self.unless_nil(own, |this| {
            this.switch(
                &misses,
                |this, &parent| this.has_parent(table, parent),
                |this, &parent| this.inherit(table, parent, name, dst),
            )
        })
    }

    /// Checks that `own` is not nil, or that `table` has one of `metatables`, through which nothing is inherited.
    fn require_uninherited(
        &mut self,
        table: Node,
        own: Node,
        name: Gc<Str>,
        metatables: &[Option<Gc<Table>>],
    ) -> Built {
        let mut stands = match self.site().access.metatable {
            true => self.is(Type::VALUE - Type::NIL, own),
            false => self.truth(false),
        };
        for &metatable in metatables {
            self.inherited(Parent::Metatable(metatable), name)?;
            let has_it = self.has_metatable(table, metatable);
            stands = self.either(stands, has_it);
        }
        self.require(stands)
    }

    fn has_parent(&mut self, table: Node, parent: Parent) -> Node {
        let (shape, holder) = match parent {
            Parent::Metatable(metatable) => return self.has_metatable(table, metatable),
            Parent::Index(shape, holder) => (shape, holder),
        };
        let args = [self.metatable_of(table), self.constant(holder)];
        self.add(Op::Inherits(shape, self.vm.event_name(Event::Index)), &args)
    }

    fn inherit(&mut self, table: Node, parent: Parent, name: Gc<Str>, dst: Register) -> Built<Node> {
        match self.inherited(parent, name)? {
            Inherited::Value(value) => Ok(value),
            Inherited::Handler(handler) => {
                let name = self.constant(name);
                self.call_handler(handler, &[table, name])
            }
            Inherited::Unknown => self.compute_generally(dst),
        }
    }

    pub(super) fn set_field(&mut self, table: Node, name: Gc<Str>, value: Node) -> Built {
        let key = self.constant(name);
        if self.site().access.handler {
            return self.set_by_handler(table, key, value);
        } else if let Some(table) = self.module(table, name) {
            return self.set_constant_field(table, name, value);
        }
        let Some(kinds) = self.receivers(table, name, false) else {
            return self.set_field_anywhere(table, name, value);
        };
        let store = |this: &mut Self, (receivers, misses): &(Receivers, Misses)| match *receivers {
            Receivers::Only(table) => this.set_constant_field(table, name, value),
            Receivers::Dictionaries => {
                let entry = this.named_entry(table, name)?;
                this.overwrite_entry([entry, table, key], value, |this| {
                    this.set_field_anywhere(table, name, value)
                })
            }
            Receivers::Shaped(ref shapes, None) => this.add_field(table, shapes[0], name, value),
            Receivers::Shaped(ref shapes, Some(index)) => {
                let record = this.record(table, shapes)?;
                let is_likely_present = misses.is_empty() && !this.site().is_megamorphic;
                this.require_no_handler(table, record, field_at(index, name), is_likely_present)?;
                this.store_in_field(table, record, field_at(index, name), value)
            }
        };
        self.switch_to(&kinds, |this, kind| this.is_among(table, &kind.0), store)
    }

    pub(super) fn set_field_anywhere(&mut self, table: Node, name: Gc<Str>, value: Node) -> Built {
        let name = self.constant(name);
        self.ask(Routine::SetField, &[table, name, value]).map(drop)
    }

    fn set_constant_field(&mut self, table: Gc<Table>, name: Gc<Str>, value: Node) -> Built {
        let object = self.constant(table);
        // Adding a field discards the code that takes it to be absent.
        if table.field(self.vm.shapes(), name).is_none() || table.is_frozen() {
            return self.set_field_anywhere(object, name, value);
        }
        self.note_stored(table, name);
        let (record, field) = self.watched_field(table, name, Reliance::Stores);
        let metatable = self.constant_metatable(table);
        if !self.handler(metatable, Event::NewIndex)?.is_nil() {
            let old = self.load_field(record, field);
            self.attempt(Op::Check(Test::Type(Type::VALUE - Type::NIL)), &[old], Some(ExitKind::Guard))?;
        }
        self.store_in_field(object, record, field, value)
    }

    /// Checks that a store in `field` passes `__newindex` by.
    fn require_no_handler(
        &mut self,
        table: Node,
        record: Node,
        field: Field,
        is_likely_present: bool,
    ) -> Built {
        // Where the order of fields is followed, a field with a value needs no other check either.
        if is_likely_present
            && (self.known_metatable(table) != Some(None) || self.rules.runtime.strings_have_fixed_hashes)
        {
            let old = self.load_field(record, field);
            self.expect(old, Type::VALUE - Type::NIL).map(drop)
        } else {
            self.require_lacks(table, &[Event::NewIndex])
        }
    }

    /// Stores in `field`, or has the runtime do it where the reference may be inserting the key.
    fn store_in_field(&mut self, table: Node, record: Node, field: Field, value: Node) -> Built {
        let follows_order = self.rules.runtime.strings_have_fixed_hashes;
        let store = |this: &mut Self| {
            if follows_order {
                this.add(Op::NoteStore(Some(field)), &[table, value]);
            }
            this.store_in(table, Location::Field(field), record, value)
        };
        if !follows_order {
            return store(self);
        }
        let old = self.load_field(record, field);
        let may_insert = self.add(Op::MayInsert(field), &[table, old, value]);
        if self.site().access.irregular {
            return self.either_way(
                may_insert,
                |this| this.set_field_anywhere(table, field.name, value),
                store,
            );
        }
        self.forbid(may_insert)?;
        store(self)
    }

    fn add_field(&mut self, table: Node, shape: ShapeId, name: Gc<Str>, value: Node) -> Built {
        let index = self.vm.shapes()[shape].keys.len();
        let is_plain = index < MAX_FIELDS && !self.site().access.irregular;
        let Some(extended) = self.vm.shapes().transition(shape, name).filter(|_| is_plain) else {
            return self.set_field_anywhere(table, name, value);
        };
        self.require_lacks(table, &[Event::NewIndex])?;
        let record = self.record(table, &[shape])?;
        self.attempt(Op::AddField(field_at(index, name), extended), &[table, record, value], None)?;
        self.add(Op::Barrier, &[table, value]);
        Ok(())
    }
}
