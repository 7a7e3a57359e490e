//! Storing under any key but a constant name.

use vm::tier::{Event, ExitKind, HOLEY, Tag};

use super::{Built, Translator};
use crate::graph::{Location, Node, Op, Relation, Routine, Test, Type};

impl Translator<'_> {
    /// Stores at a `place` in `object`.
    pub(super) fn store_in(&mut self, object: Node, location: Location, place: Node, value: Node) -> Built {
        self.add(Op::Store(location), &[place, value]);
        self.add(Op::Barrier, &[object, value]);
        Ok(())
    }

    /// Adds `value`, which is not nil, to the sequence in `table` if `key` is the next, or else has the runtime store it.
    pub(super) fn append_element(&mut self, table: Node, key: Node, value: Node, may_reshape: bool) -> Built {
        let array = self.array_of(table);
        // If the fields have only moved, it is enough to expect that next time.
        let kind = if may_reshape { ExitKind::Guard } else { ExitKind::Pinned };
        self.attempt(Op::Append { may_reshape }, &[table, array, key, value], Some(kind)).map(drop)
    }

    /// Stores in an entry, which comes with its table and its key, if that has a value. Other cases go to `otherwise`.
    pub(super) fn overwrite_entry(
        &mut self,
        place: [Node; 3],
        value: Node,
        otherwise: impl FnOnce(&mut Self) -> Built,
    ) -> Built {
        let [_, table, key] = place;
        let can_overwrite = self.add(Op::Is(Test::Overwritable), &place);
        let overwrite = |this: &mut Self| {
            let entry = this.check(Test::Overwritable, &place)?;
            this.store_in(table, this.entry_location(key), entry, value)?;
            let tag = this.tag_of(key);
            if tag == Some(Tag::Int) || tag == Some(Tag::Str) && this.rules.runtime.strings_have_fixed_hashes
            {
                this.add(Op::NoteStore(None), &[table, value]);
            }
            Ok(())
        };
        self.either_way(can_overwrite, overwrite, otherwise)
    }

    pub(super) fn set_element(&mut self, table: Node, key: Node, value: Node) -> Built {
        if self.site().access.handler {
            return self.set_by_handler(table, key, value);
        }
        let types = self.likely(key, 1);
        if let Some(index) = self.key_operand(key, types)? {
            return self.set_by_integer(table, index, value);
        }
        let by_runtime = |this: &mut Self| this.ask(Routine::Set, &[table, key, value]).map(drop);
        let Some(key) = self.object_key(key, types)? else { return by_runtime(self) };
        let entry = self.entry(table, key)?;
        self.overwrite_entry([entry, table, key], value, by_runtime)
    }

    fn set_by_integer(&mut self, table: Node, index: Node, value: Node) -> Built {
        let access = self.site().access;
        self.require_lacks(table, &[Event::NewIndex])?;
        if !self.likely(value, 2).has(Tag::Nil) {
            self.expect(value, Type::VALUE - Type::NIL)?;
        }
        if !access.beyond && !access.elsewhere && !access.zero {
            return self.overwrite_element(table, index, value);
        }
        // Only keys that are out of order, or a suspect's, can be expected to move the fields.
        let may_reshape = access.elsewhere || access.beyond != access.append || self.site().failed_guards > 0;
        let routine = if may_reshape { Routine::SetInteger } else { Routine::SetElement };
        let by_runtime = |this: &mut Self| this.ask(routine, &[table, index, value]).map(drop);
        let outside = |this: &mut Self| {
            if access.append && !this.may_be_nil(value) {
                this.append_element(table, index, value, may_reshape)
            } else if !access.beyond && !access.elsewhere {
                let zero = this.require_zero(index)?;
                let entry = this.entry(table, zero)?;
                this.overwrite_entry([entry, table, zero], value, |this| this.leave(None))
            } else if access.elsewhere {
                // A key that belongs in the array part has no entry with a value.
                let entry = this.entry(table, index)?;
                this.overwrite_entry([entry, table, index], value, by_runtime)
            } else {
                by_runtime(this)
            }
        };
        let is_inside = self.is_in_bounds(table, index);
        self.either_way(is_inside, |this| this.overwrite_element(table, index, value), outside)
    }

    /// Stores under a `key` that is checked to be within the bound.
    fn overwrite_element(&mut self, table: Node, key: Node, value: Node) -> Built {
        let place = self.element_place(table, key)?;
        let store = |this: &mut Self| this.store_in(table, Location::Element, place, value);
        if !self.may_be_nil(value) {
            return store(self);
        }
        let is_nil = self.is(Type::NIL, value);
        let has_holes = self.add(Op::HasFlags(HOLEY), &[table]);
        let is_dense = self.not(has_holes);
        let shortens_sequence = self.both(is_nil, is_dense);
        let shorten = |this: &mut Self| {
            let bound = this.bound_of(table);
            let is_last = this.compare(Relation::Equal, key, bound);
            let pop = |this: &mut Self| this.attempt(Op::Pop, &[table, bound], None).map(drop);
            this.either_way(is_last, pop, |this| {
                this.ask(Routine::SetElement, &[table, key, value]).map(drop)
            })
        };
        self.either_way(shortens_sequence, shorten, store)
    }
}
