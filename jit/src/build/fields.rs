//! Accesses whose key is a constant short string: a test of the shape, then a load or a store.

use frontends::Register;
use vm::tier::runtime::{NIL_SLOT, Stored};
use vm::tier::{
    Event, ExitKind, Gc, MAX_FIELDS, NOTED_FIELDS, Parent, SLOT, Seen, ShapeId, Str, Table, Tag, Val, layout,
};

use super::constants::Inherited;
use super::lookup::UniqueKey;
use super::memory::{Memory, Place};
use super::value::Value;
use super::{Builder, Built, runtime};
use crate::ir::{IntCC, V, Width};

/// Receivers that the same code serves.
#[derive(Clone, PartialEq)]
enum Receivers {
    /// One with a shape of its own.
    Only(Gc<Table>),
    Dictionaries,
    /// Those with these shapes, which have the field at this index, or all lack it.
    Shaped(Vec<ShapeId>, Option<usize>),
}

/// What the profile has seen of a kind of receiver.
#[derive(Default)]
struct Outcomes {
    /// The parents of those that had no value.
    misses: Vec<Parent>,
}

impl Outcomes {
    fn add(&mut self, seen: &Seen) {
        self.misses.extend(seen.parent.filter(|parent| !self.misses.contains(parent)));
    }
}

impl Builder<'_> {
    /// The kinds of receivers that `table` is likely to be among; none if the runtime had better look.
    fn receivers(
        &mut self,
        table: Value,
        name: Gc<Str>,
        groups_absent: bool,
    ) -> Option<Vec<(Receivers, Outcomes)>> {
        let (site, table) = (self.site(), self.bits(table));
        let shape = self.shape_of(table);
        let known = self.known(shape).map(|id| ShapeId(id as u32));
        let mut kinds: Vec<(Receivers, Outcomes)> = Vec::new();
        let is_dictionary = |seen: &Seen| !seen.has_shared_shape();
        let has_one_dictionary = site.seen.iter().filter(|seen| is_dictionary(seen)).count() == 1;
        let tables = site.seen.iter().filter(|seen| seen.shape != ShapeId::NONE);
        for seen in tables.filter(|seen| known.is_none_or(|known| known == seen.shape)) {
            let index = self.vm.shapes()[seen.shape].find(name);
            let new = match seen.object.to::<Table>().filter(|only| only.has_own_shape()) {
                Some(only) if has_one_dictionary || !is_dictionary(seen) => Receivers::Only(only),
                _ if is_dictionary(seen) => Receivers::Dictionaries,
                _ => Receivers::Shaped(vec![seen.shape], index),
            };
            let is_alike = |kind: &Receivers| match (kind, &new) {
                (Receivers::Shaped(shapes, known), Receivers::Shaped(..)) => {
                    shapes.contains(&seen.shape) || (*known == index && (groups_absent || index.is_some()))
                }
                _ => *kind == new,
            };
            let position = kinds.iter().position(|kind| is_alike(&kind.0)).unwrap_or(kinds.len());
            if position == kinds.len() {
                kinds.push((new, Outcomes::default()));
            } else if let Receivers::Shaped(shapes, _) = &mut kinds[position].0
                && !shapes.contains(&seen.shape)
            {
                shapes.push(seen.shape);
            }
            kinds[position].1.add(seen);
        }
        (!site.is_megamorphic).then_some(kinds)
    }

    pub(super) fn shape_of(&mut self, table: V) -> V {
        self.load(Width::Half, table, layout::TABLE_SHAPE, Memory::SHAPE)
    }

    fn is_among(&mut self, table: Value, receivers: &Receivers) -> V {
        let address = self.bits(table);
        match receivers {
            Receivers::Dictionaries => self.is_dictionary(address),
            Receivers::Only(only) => self.is_object(table, (*only).into()),
            Receivers::Shaped(shapes, _) => {
                let (actual, mut is_any) = (self.shape_of(address), self.truth(false));
                self.details.shapes.extend(shapes);
                for shape in shapes {
                    let is_this = self.equals_imm(actual, shape.0.into());
                    is_any = self.either(is_any, is_this);
                }
                is_any
            }
        }
    }

    /// `table`, if it is a constant that is worth watching: a module or a class rather than one of many objects.
    fn module(&self, table: Value, name: Gc<Str>) -> Option<Gc<Table>> {
        let is_module = |table: Gc<Table>| {
            table.metatable.is_none() || table.get_field(self.vm.shapes(), name).is_function()
        };
        table
            .constant_table()
            .filter(|&table| table.has_own_shape() || (table.is_settled() && is_module(table)))
    }

    fn name_key(&mut self, name: Gc<Str>) -> UniqueKey {
        UniqueKey(Tag::Str, self.bits(Val::from(name).into()))
    }

    fn field_place(&mut self, table: Value, index: usize, name: Gc<Str>) -> Place {
        let table = self.bits(table);
        let fields = self.load(Width::Word, table, layout::TABLE_FIELDS, Memory::SHAPE);
        Place::slot(fields, index * SLOT, Memory::field(name))
    }

    pub(super) fn get_field(&mut self, object: Value, name: Gc<Str>, dst: Register) -> Built<Value> {
        let object = self.speculate(object, self.likely(object, 0))?;
        if object.tag() == Some(Tag::Str) && !self.site().access.calls {
            let metatable = self.vm.type_metatable(Tag::Str);
            if let Inherited::Value(value @ Value::Const(Tag::Native | Tag::Closure, _)) =
                self.inherited(Parent::Metatable(metatable), name)?
            {
                return Ok(value);
            }
        }
        if object.tag() == Some(Tag::Userdata) && self.site().types[0].only() == Some(Tag::Userdata) {
            return self.get_userdata_field(object, name, dst);
        } else if object.tag() != Some(Tag::Table) {
            return self.get_field_anywhere(object, name, dst);
        }
        let mut all = Outcomes::default();
        self.site().seen.iter().for_each(|seen| all.add(seen));
        if let Some(table) = self.module(object, name) {
            return self.get_constant_field(table, name, dst);
        }
        if let Some(removed) = self.removed(object) {
            let own = self.vm.shapes()[removed.blueprint.shape]
                .find(name)
                .map_or(Value::NIL, |index| removed.fields[index]);
            let is_settled =
                own.tag().is_some_and(|tag| tag != Tag::Nil) || self.known_metatable(object).is_some();
            if is_settled || !self.site().is_megamorphic {
                return self.own_or_inherited(object, own, name, &all, dst);
            }
        }
        let object = self.real(object);
        let Some(kinds) = self.receivers(object, name, true) else {
            return self.get_field_anywhere(object, name, dst);
        };
        self.switch(
            &kinds,
            |this, (receivers, _)| this.is_among(object, receivers),
            |this, (receivers, outcomes)| match *receivers {
                Receivers::Only(table) => this.get_constant_field(table, name, dst),
                Receivers::Dictionaries => {
                    let (table, key) = (this.bits(object), this.name_key(name));
                    let place = this.dictionary_entry(table, key);
                    let own = this.load_value(place, None);
                    this.own_or_inherited(object, own, name, outcomes, dst)
                }
                Receivers::Shaped(_, index) => {
                    let place = index.map(|index| this.field_place(object, index, name));
                    let own = place.map_or(Value::NIL, |place| this.load_value(place, None));
                    this.own_or_inherited(object, own, name, outcomes, dst)
                }
            },
        )
    }

    /// The methods of a userdata are constants, once its metatable is known.
    fn get_userdata_field(&mut self, object: Value, name: Gc<Str>, dst: Register) -> Built<Value> {
        let metatables: Vec<_> = self.seen_metatables().into_iter().flatten().collect();
        if metatables.is_empty() || self.site().access.calls {
            return self.get_field_anywhere(object, name, dst);
        }
        let address = self.bits(object);
        let actual = self.load(Width::Word, address, layout::USERDATA_METATABLE, Memory::METATABLE);
        self.switch(
            &metatables,
            |this, &metatable| this.is_object(Value::Typed(Tag::Table, actual), metatable.into()),
            |this, &metatable| match this.inherited(Parent::Metatable(Some(metatable)), name)? {
                Inherited::Value(value) if value != Value::NIL => Ok(value),
                _ => this.get_field_anywhere(object, name, dst),
            },
        )
    }

    pub(super) fn get_field_anywhere(&mut self, object: Value, name: Gc<Str>, dst: Register) -> Built<Value> {
        if self.site().access.calls {
            return self.compute_generally(dst);
        }
        let args = [self.bits(object), self.tag_word(object), self.address(name.address())];
        self.ask_runtime(runtime!(get_field), &args)
    }

    fn get_constant_field(&mut self, table: Gc<Table>, name: Gc<Str>, dst: Register) -> Built<Value> {
        let (own, _) = self.constant_field(table, name)?;
        if own.tag().is_some_and(|tag| tag != Tag::Nil) {
            return Ok(own);
        }
        let (object, metatable) = (self.constant(table), self.constant_metatable(table)?);
        if self.handler(metatable, Event::Index)?.is_nil() {
            return Ok(own);
        }
        let likely = self.site().types[2];
        if own.tag().is_none() && !likely.has(Tag::Nil) {
            return self.present(own, likely);
        }
        self.unless_nil(own, |this| this.inherit(object, Parent::Metatable(metatable), name, dst))
    }

    pub(super) fn unless_nil(
        &mut self,
        own: Value,
        otherwise: impl FnOnce(&mut Self) -> Built<Value>,
    ) -> Built<Value> {
        let is_nil = self.has_tag(own, Tag::Nil);
        self.choose(is_nil, otherwise, |_| Ok(own))
    }

    /// The field `name` of `table`, whose raw value is `own`.
    fn own_or_inherited(
        &mut self,
        table: Value,
        own: Value,
        name: Gc<Str>,
        seen: &Outcomes,
        dst: Register,
    ) -> Built<Value> {
        let (known, likely) = (self.known_metatable(table), self.site().types[2]);
        if known == Some(None) || own.tag().is_some_and(|tag| tag != Tag::Nil) {
            return Ok(own);
        }
        if seen.misses.is_empty() && (own.tag().is_none() || known.is_none()) {
            return self.present(own, likely);
        }
        let misses = known.map_or_else(|| seen.misses.clone(), |known| vec![Parent::Metatable(known)]);
        // Where nothing is inherited, as with the optional fields of an object, the raw value stands.
        let barren = misses.iter().map(|&parent| match parent {
            Parent::Metatable(metatable) => {
                self.vm.inherited_field(metatable, name)?.is_nil().then_some(metatable)
            }
            Parent::Index(..) => None,
        });
        if let Some(metatables) = barren.collect::<Option<Vec<_>>>().filter(|_| own.tag().is_none()) {
            let tag = self.tag_word(own);
            let mut stands = if self.site().access.metatable {
                self.compare_imm(IntCC::NotEqual, tag, 0)
            } else {
                self.truth(false)
            };
            for metatable in metatables {
                self.inherited(Parent::Metatable(metatable), name)?;
                let has_it = self.has_metatable(table, metatable);
                stands = self.either(stands, has_it);
            }
            self.require(stands)?;
            return Ok(own);
        }
        self.unless_nil(own, |this| {
            // With one kind, guards can stand for those tests.
            if let [Parent::Index(shape, _)] = misses[..] {
                let (has_none, metatable) = (this.has_metatable(table, None), this.metatable_of(table));
                this.forbid(has_none)?;
                let has_shape =
                    this.is_among(Value::Typed(Tag::Table, metatable), &Receivers::Shaped(vec![shape], None));
                this.require(has_shape)?;
            }
            this.switch(
                &misses,
                |this, &parent| this.has_parent(table, parent),
                |this, &parent| this.inherit(table, parent, name, dst),
            )
        })
    }

    fn has_parent(&mut self, table: Value, parent: Parent) -> V {
        let (shape, holder) = match parent {
            Parent::Metatable(metatable) => return self.has_metatable(table, metatable),
            Parent::Index(shape, holder) => (shape, holder),
        };
        // A test that fails must still leave the next one something to read.
        let metatable = self.metatable_or_stand_in(table);
        let has_shape =
            self.is_among(Value::Typed(Tag::Table, metatable), &Receivers::Shaped(vec![shape], None));
        let fields = self.load(Width::Word, metatable, layout::TABLE_FIELDS, Memory::SHAPE);
        let (offset, key) = (self.vm.shapes()[shape].index_offset as usize, self.vm.event_name(Event::Index));
        let nothing = self.address((&raw const NIL_SLOT as u64).wrapping_sub(offset as u64));
        let fields = self.select(has_shape, fields, nothing);
        let index = self.load_value(Place::slot(fields, offset, Memory::field(key)), None);
        let conditions = [self.is_object(index, holder.into()), self.has_tag(index, Tag::Table)];
        self.all(&conditions)
    }

    fn inherit(&mut self, table: Value, parent: Parent, name: Gc<Str>, dst: Register) -> Built<Value> {
        match self.inherited(parent, name)? {
            Inherited::Value(value) => Ok(value),
            Inherited::Handler(handler) => self.call_handler(handler, &[table, Val::from(name).into()]),
            _ => self.compute_generally(dst),
        }
    }

    pub(super) fn set_field(&mut self, table: Value, name: Gc<Str>, value: Value) -> Built {
        if self.site().access.handler {
            return self.set_by_handler(table, Val::from(name).into(), value);
        }
        if let Some(table) = self.module(table, name) {
            return self.set_constant_field(table, name, value);
        }
        if self.removed(table).is_some() {
            self.require_lacks(table, &[Event::NewIndex])?;
            if self.set_removed_field(table, name, value) {
                return Ok(());
            }
        }
        let (table, value) = (self.real(table), self.real(value));
        let Some(kinds) = self.receivers(table, name, false) else {
            return self.set_field_anywhere(table, name, value);
        };
        let store = |this: &mut Self, (receivers, outcomes): &(Receivers, Outcomes)| match *receivers {
            Receivers::Only(table) => this.set_constant_field(table, name, value),
            Receivers::Dictionaries => {
                let (address, key) = (this.bits(table), this.name_key(name));
                let place = this.dictionary_entry(address, key);
                this.overwrite_entry(table, key, place, value, |this| {
                    this.set_field_anywhere(table, name, value)
                })
            }
            Receivers::Shaped(ref shapes, None) => this.add_field(table, shapes[0], name, value),
            Receivers::Shaped(_, Some(index)) => {
                let place = this.field_place(table, index, name);
                this.require_no_handler(table, place, outcomes.misses.is_empty())?;
                this.store_in_field(table, (index, place), value, |this| {
                    this.set_field_anywhere(table, name, value)
                })
            }
        };
        self.switch(
            &kinds,
            |this, kind| this.is_among(table, &kind.0),
            |this, kind| store(this, kind).map(|()| Value::NIL),
        )
        .map(drop)
    }

    pub(super) fn set_field_anywhere(&mut self, table: Value, name: Gc<Str>, value: Value) -> Built {
        let args = [self.bits(table), self.address(name.address()), self.bits(value), self.tag_word(value)];
        self.store_by_runtime(runtime!(set_field), &args, Stored::Reshaped)
    }

    fn set_constant_field(&mut self, table: Gc<Table>, name: Gc<Str>, value: Value) -> Built {
        let object = self.constant(table);
        // Adding a field discards the code that takes it to be absent.
        let is_present = table.field(self.vm.shapes(), name).is_some() && !table.is_frozen();
        let Some(entry) = is_present.then(|| self.constant_entry(table, name)).transpose()?.flatten() else {
            return self.set_field_anywhere(object, name, value);
        };
        self.make_volatile(table, name, entry);
        let (place, metatable) = (self.entry_place(table, entry, name), self.constant_metatable(table)?);
        if !self.handler(metatable, Event::NewIndex)?.is_nil() {
            let old = self.load_value(place, None);
            let is_nil = self.has_tag(old, Tag::Nil);
            self.guard(is_nil, false, Some(ExitKind::Guard))?;
        }
        let by_runtime = |this: &mut Self| this.set_field_anywhere(object, name, value);
        self.store_in_field(object, (table.index_of(entry), place), value, by_runtime)
    }

    /// Guards that a store in the field at `place` passes `__newindex` by.
    fn require_no_handler(&mut self, table: Value, place: Place, is_likely_present: bool) -> Built {
        // Where the order of fields is followed, a field with a value needs no other guard either.
        if is_likely_present
            && (self.known_metatable(table) != Some(None) || self.rules.runtime.strings_have_fixed_hashes)
        {
            let old = self.load_value(place, None);
            let is_nil = self.has_tag(old, Tag::Nil);
            self.forbid(is_nil)
        } else {
            self.require_lacks(table, &[Event::NewIndex])
        }
    }

    fn add_field(&mut self, table: Value, shape: ShapeId, name: Gc<Str>, value: Value) -> Built {
        let (address, index) = (self.bits(table), self.vm.shapes()[shape].keys.len());
        if index == MAX_FIELDS || self.site().access.irregular {
            return self.set_field_anywhere(table, name, value);
        }
        self.require_lacks(table, &[Event::NewIndex])?;
        let size = self.load(Width::Half, address, layout::TABLE_ARRAY_SIZE, Memory::ARRAY);
        let overflow = self.load(Width::Byte, address, layout::TABLE_OVERFLOW, Memory::ARRAY);
        let elements = self.or(size, overflow);
        let has_none = self.equals_imm(elements, 0);
        self.require(has_none)?;
        if self.rules.runtime.strings_have_fixed_hashes {
            self.require_pending_field(address, index, value)?;
        }

        let is_full = |this: &mut Self| {
            let capacity = this.load(Width::Byte, address, layout::TABLE_FIELD_CAPACITY, Memory::SHAPE);
            this.compare_imm(IntCC::UnsignedLessThanOrEqual, capacity, index as i64)
        };
        let (must_grow, count) = (is_full(self), self.int(index as i64));
        if self.outcome(must_grow) != Some(false) {
            self.call_rarely(must_grow, runtime!(grow_fields), &[address, count]);
            self.clobber(Memory::SHAPE);
            let is_still_full = is_full(self);
            self.guard(is_still_full, false, Some(ExitKind::Guard))?;
        }
        if self.rules.runtime.strings_have_fixed_hashes && index < NOTED_FIELDS && self.may_be_nil(value) {
            let capacity = self.load(Width::Byte, address, layout::TABLE_FIELD_CAPACITY, Memory::SHAPE);
            let is_last = self.equals_imm(capacity, index as i64 + 1);
            self.note_first_value(address, index, value, is_last);
        }
        let (place, shape) = (self.field_place(table, index, name), self.shape_with(shape, name));
        let shape = self.int(shape.0.into());
        self.clobber(Memory::SHAPE | place.memory);
        self.store(Width::Half, (address, layout::TABLE_SHAPE), shape, Memory::SHAPE);
        self.initialise(place, value, false);
        self.barrier(address, Tag::Table, value);
        Ok(())
    }
}
