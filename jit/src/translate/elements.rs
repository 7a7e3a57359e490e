//! Reading with any key but a constant name, and `#`.

use frontends::Register;
use semantics::rules::runtime::BorderSearch;
use vm::tier::{Event, HOLEY, INT_KEYS, Str, Tag, Types};

use super::{Built, Translator};
use crate::graph::{Location, Node, Op, Range, Relation, Routine, Test, Type};

impl Translator<'_> {
    pub(super) fn array_of(&mut self, table: Node) -> Node {
        self.add(Op::Array, &[table])
    }

    pub(super) fn bound_of(&mut self, table: Node) -> Node {
        let array = self.array_of(table);
        self.add(Op::Bound, &[array])
    }

    /// The condition that `key` can be read and overwritten directly.
    pub(super) fn is_in_bounds(&mut self, table: Node, key: Node) -> Node {
        let array = self.array_of(table);
        self.add(Op::Is(Test::InBounds), &[array, key])
    }

    /// The place of `key`, which is checked to be such.
    pub(super) fn element_place(&mut self, table: Node, key: Node) -> Built<Node> {
        let array = self.array_of(table);
        self.check(Test::InBounds, &[array, key])
    }

    pub(super) fn element(&mut self, table: Node, key: Node) -> Built<Node> {
        let place = self.element_place(table, key)?;
        Ok(self.add(Op::Load(Location::Element), &[place]))
    }

    /// Checks that `table` is a sequence with no other positive keys, and returns its length.
    pub(super) fn require_sequence(&mut self, table: Node) -> Built<Node> {
        let is_irregular = self.add(Op::HasFlags(HOLEY | INT_KEYS), &[table]);
        self.forbid(is_irregular)?;
        Ok(self.bound_of(table))
    }

    /// Follows the reference, whose limit rises to a `key` beyond the sequence that is within its array part.
    pub(super) fn note_miss(&mut self, table: Node, key: Node) {
        if self.rules.runtime.border_search == BorderSearch::MovingLimit {
            self.add(Op::NoteMiss, &[table, key]);
        }
    }

    /// `#table`, checked to have one border. The reference's next search starts from it.
    pub(super) fn sole_border(&mut self, table: Node) -> Built<Node> {
        let border = self.require_sequence(table)?;
        if self.rules.runtime.border_search != BorderSearch::Bisect {
            self.add(Op::NoteBorder, &[table, border]);
        }
        Ok(border)
    }

    pub(super) fn length(&mut self, dst: Register, src: Register) -> Built<Node> {
        let value = self.read(src);
        let access = self.site().access;
        let asks_table = self.rules.runtime.table_len_metamethod;
        let types = self.likely(value, 0);
        let is_cdata = types.only() == Some(Tag::CData);
        if self.site().is_unpredictable() || !types.is_within(&[Tag::Str, Tag::Table]) && !is_cdata {
            return self.compute_generally(dst);
        } else if is_cdata || types.has(Tag::Table) && asks_table && access.handler {
            let second = if self.rules.runtime.len_operand_twice { value } else { self.nil() };
            return self.operate_by_handler(Event::Len, [value, second], |this| this.compute_generally(dst));
        }
        let length = self.switch_on_tag(value, types, |this, value| {
            if this.tag_of(value) == Some(Tag::Str) {
                return Ok(this.add(Op::Length, &[value]));
            } else if asks_table {
                this.require_lacks(value, &[Event::Len])?;
            }
            if access.irregular { this.ask(Routine::Border, &[value]) } else { this.sole_border(value) }
        })?;
        Ok(self.number(length))
    }

    pub(super) fn get_element(&mut self, object: Node, key: Node, dst: Register) -> Built<Node> {
        let access = self.site().access;
        let likely = self.site().types[2];
        if self.likely(object, 0).only() != Some(Tag::Table) {
            return self.compute_generally(dst);
        }
        let table = self.expect(object, Type::TABLE)?;
        if self.site().is_unpredictable() {
            return self.get_anywhere(table, key, dst);
        }
        let own = self.raw_get(table, key)?;
        if access.handler {
            return self.unless_nil(own, |this| this.index_by_handler(table, key, dst));
        } else if !likely.has(Tag::Nil) && (access.metatable || likely.only().is_some()) {
            return self.present(own, likely);
        }
        let mut stands = self.lacks(table, &[Event::Index])?;
        if access.metatable {
            let is_present = self.is(Type::VALUE - Type::NIL, own);
            stands = self.either(is_present, stands);
        }
        self.require(stands).map(|()| own)
    }

    pub(super) fn get_anywhere(&mut self, table: Node, key: Node, dst: Register) -> Built<Node> {
        if self.site().access.calls {
            self.compute_generally(dst)
        } else {
            self.ask(Routine::Get, &[table, key])
        }
    }

    /// `key`, checked to be a short string or another object, if its likely `types` say so.
    pub(super) fn object_key(&mut self, key: Node, types: Types) -> Built<Option<Node>> {
        let Some(tag) = types.only().filter(|&tag| tag >= Tag::Str && !types.has_long_string()) else {
            return Ok(None);
        };
        let key = self.expect(key, Type::of(tag))?;
        if tag == Tag::Str { self.check(Test::Short, &[key]).map(Some) } else { Ok(Some(key)) }
    }

    /// The entry of `key`: an object that is equal only to itself, or an integer that is outside the array part.
    pub(super) fn entry(&mut self, table: Node, key: Node) -> Built<Node> {
        if self.site().access.shaped || !self.site().access.dictionary {
            return Ok(self.add(Op::FindAnywhere, &[table, key]));
        }
        let dictionary = self.check(Test::Dictionary, &[table])?;
        Ok(self.add(Op::Find, &[dictionary, key]))
    }

    pub(super) fn entry_location(&self, key: Node) -> Location {
        if self.tag_of(key) == Some(Tag::Str) {
            Location::Named(self.known_object::<Str>(key))
        } else {
            Location::Keyed
        }
    }

    fn load_entry(&mut self, table: Node, key: Node) -> Built<Node> {
        let entry = self.entry(table, key)?;
        Ok(self.add(Op::Load(self.entry_location(key)), &[entry]))
    }

    fn raw_get(&mut self, table: Node, key: Node) -> Built<Node> {
        let types = self.likely(key, 1);
        let access = self.site().access;
        let Some(index) = self.key_operand(key, types)? else {
            return match self.object_key(key, types)? {
                Some(key) => self.load_entry(table, key),
                None => self.ask(Routine::RawGet, &[table, key]),
            };
        };
        if !access.beyond && !access.elsewhere && !access.zero {
            return self.element(table, index);
        }
        let outside = |this: &mut Self| {
            if !access.beyond && !access.elsewhere {
                let zero = this.require_zero(index)?;
                return this.load_entry(table, zero);
            } else if access.elsewhere || access.zero {
                let is_spanned = this.add(Op::IsSpanned, &[table, index]);
                let by_runtime = |this: &mut Self| {
                    this.mark_cold();
                    this.ask(Routine::RawGet, &[table, index])
                };
                return this.choose(is_spanned, by_runtime, |this| this.load_entry(table, index));
            }
            this.require_sequence(table)?;
            this.check(Test::Range(Range::POSITIVE), &[index])?;
            this.note_miss(table, index);
            Ok(this.nil())
        };
        let is_inside = self.is_in_bounds(table, index);
        self.choose(is_inside, |this| this.element(table, index), outside)
    }

    /// Checks that `index` is 0. Its entry is then the same in each turn of a loop.
    pub(super) fn require_zero(&mut self, index: Node) -> Built<Node> {
        let is_zero = self.compare_to(Relation::Equal, index, 0);
        self.require(is_zero).map(|()| self.int(0))
    }
}
