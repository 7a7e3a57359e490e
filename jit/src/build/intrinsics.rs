//! Library functions that become a few operations, or a call of their fast path that needs no frame.

use frontends::{Comparison, Count};
use vm::Intrinsic;
use vm::tier::runtime::Stored;
use vm::tier::{DICTIONARY, Event, Gc, Native, Str, TYPE_NAMES, Tag, Top, Types, Val, layout};

use super::calls::Target;
use super::memory::Memory;
use super::numbers::NUMBERS;
use super::value::Value;
use super::{Builder, Flow, runtime};
use crate::ir::{IntCC, Unary, V, Width};

/// The results of a call; none if it is not a case for inline code.
type Results = Flow<Option<Vec<Value>>>;

fn one(value: Value) -> Results {
    Ok(Some(vec![value]))
}

impl Builder<'_> {
    /// Does the call of the function in the slot `function` without a frame, if it is an intrinsic that allows.
    pub(super) fn call_intrinsic(
        &mut self,
        target: Target,
        function: usize,
        args: Count,
        wanted: Count,
    ) -> Flow<bool> {
        let Target::Intrinsic(native, intrinsic) = target else { return Ok(false) };
        if let Some(count) = self.static_count(function + 1, args) {
            let values: Vec<_> = (function + 1..=function + count).map(|slot| self.get(slot)).collect();
            if self.site().strikes <= 1
                && let Some(results) = self.intrinsic(native, intrinsic, &values)?
            {
                self.put_results(function, &results, wanted);
                return Ok(true);
            }
        }
        let effects = match intrinsic {
            Intrinsic::SetMetatable => return Ok(false),
            Intrinsic::TableInsert | Intrinsic::TableRemove => Memory::TABLES,
            _ => Memory::NONE,
        };
        self.call_fast_path(function, args, wanted, effects).map(|()| true)
    }

    fn call_fast_path(&mut self, function: usize, args: Count, wanted: Count, effects: Memory) -> Flow {
        self.flush_from(function);
        let (address, count) = (self.slot_address(function), self.count_word(function + 1, args));
        let given = self.call_runtime(runtime!(fast_path), &[address, count]);
        self.clobber(effects | Memory::SLOTS);
        let is_done = self.compare_imm(IntCC::SignedGreaterThanOrEqual, given, 0);
        self.require_alone(is_done)?;
        self.overwritten_from(function);
        self.state.top = None;
        let Count::Fixed(wanted) = wanted else {
            let top = self.slot_after(address, given);
            self.store_quietly(Width::Word, self.vm_pointer, layout::VM_TOP, top);
            self.state.top = Some(Top::Kept);
            return Ok(());
        };
        for index in 1..usize::from(wanted) {
            let (is_given, value) =
                (self.compare_imm(IntCC::SignedGreaterThan, given, index as i64), self.get(function + index));
            let value = self.or_nil(is_given, value);
            self.set(function + index, value);
        }
        Ok(())
    }

    fn intrinsic(&mut self, native: Gc<Native>, intrinsic: Intrinsic, args: &[Value]) -> Results {
        use Intrinsic::*;
        let types: Vec<_> = args.iter().zip(0..3).map(|(&value, index)| self.likely(value, index)).collect();
        let is = |index: usize, tag: Tag| types.get(index).is_some_and(|types| types.only() == Some(tag));
        let are_numbers = args.len() <= 3 && types.iter().all(|types| types.is_within(&NUMBERS));
        let is_sequence = is(0, Tag::Table) && !self.site().access.irregular;
        match (intrinsic, args) {
            (Assert, &[first, ..]) => {
                let holds = self.is_truthy(first);
                self.require(holds)?;
                Ok(Some(args.to_vec()))
            }
            (Type, &[value, ..]) => one(self.type_name(value)),
            (Select, &[selector, ref rest @ ..]) => Ok(self.select_constant(selector, rest)),
            (Pairs | IPairs, &[table, ..]) if is(0, Tag::Table) => {
                self.start_iteration(native, intrinsic, table)
            }
            (GetMetatable, &[table, ..]) if is(0, Tag::Table) => self.get_metatable(table),
            (SetMetatable, &[table, metatable])
                if is(0, Tag::Table) && is(1, Tag::Table) && !self.site().access.metatable =>
            {
                self.set_metatable(table, metatable)
            }
            (ToNumber, &[value]) if are_numbers && types[0].only().is_some() => {
                one(self.speculate(value, types[0])?)
            }
            (MathAbs | MathFloor | MathCeil | MathSqrt, &[value]) if are_numbers => {
                let value = self.real(value);
                one(self.switch_on_tag(value, types[0], |this, value| this.math_function(intrinsic, value))?)
            }
            (MathMin | MathMax, &[_, _, ..]) if are_numbers => {
                one(self.extreme(intrinsic == MathMin, args, &types)?)
            }
            (StringLen, &[text]) if is(0, Tag::Str) => {
                let text = self.unwrap(text, Tag::Str)?;
                one(self.string_length(text))
            }
            (StringByte | StringSub, &[text, ref positions @ ..])
                if is(0, Tag::Str) && positions.len() <= 2 =>
            {
                self.part_of_string(intrinsic, text, positions, &types[1..])
            }
            (StringChar, &[code]) => {
                let Some(code) = self.integer_operand(code, types[0])? else { return Ok(None) };
                let is_byte = self.compare_imm(IntCC::UnsignedLessThan, code, 256);
                self.require(is_byte)?;
                one(self.character(code)?)
            }
            (TableInsert, &[table, value]) if is_sequence && !types[1].has(Tag::Nil) => {
                self.push_element(table, value)
            }
            (TableRemove, &[table]) if is_sequence => self.take_last_element(table),
            _ => Ok(None),
        }
    }

    fn type_name(&mut self, value: Value) -> Value {
        if let Some(tag) = value.tag() {
            return Val::from(self.vm.names.types[tag.basic_type()]).into();
        }
        let tag = self.tag_word(value);
        let offset = self.shift_left(tag, 3);
        let address = self.add(self.vm_pointer, offset);
        let name = self.load(Width::Word, address, layout::VM_TYPE_NAMES, Memory::NONE);
        self.facts.type_names.insert(name, tag);
        Value::Typed(Tag::Str, name)
    }

    /// The condition that `value` equals the constant `name`, if it is a result of `type`.
    pub(super) fn type_test(&mut self, value: Value, name: Value) -> Option<V> {
        let Value::Typed(Tag::Str, value) = value else { return None };
        let (tag, name) = (*self.facts.type_names.get(&value)?, name.constant()?.to::<Str>()?);
        let is_named =
            |tag: &Tag| TYPE_NAMES[tag.basic_type()].as_bytes() == name.bytes() && *tag != Tag::DeadKey;
        let mut holds = self.truth(false);
        for candidate in (0..=Tag::Thread as u8).filter_map(Tag::from_repr).filter(is_named) {
            if candidate != Tag::Int || self.rules.number.integers {
                let has_tag = self.equals_imm(tag, candidate as i64);
                holds = self.either(holds, has_tag);
            }
        }
        Some(holds)
    }

    fn select_constant(&mut self, selector: Value, rest: &[Value]) -> Option<Vec<Value>> {
        let selector = selector.constant()?;
        if selector.to::<Str>().is_some_and(|text| text.bytes() == b"#") {
            return Some(vec![self.vm.integer(rest.len() as i64).into()]);
        }
        let first = selector.as_index().filter(|first| (1..=i32::MAX.into()).contains(first))?;
        Some(rest.get(first as usize - 1..).unwrap_or_default().to_vec())
    }

    fn start_iteration(&mut self, native: Gc<Native>, intrinsic: Intrinsic, table: Value) -> Results {
        let (table, is_pairs) = (self.expect(table, Tag::Table)?, intrinsic == Intrinsic::Pairs);
        self.require_lacks(table, &[if is_pairs { Event::Pairs } else { Event::IPairs }])?;
        let Some(iterator) = native.upvalue(0) else { return Ok(None) };
        let mut results = vec![
            self.constant(iterator.get()),
            table,
            if is_pairs { Value::NIL } else { self.vm.integer(0).into() },
        ];
        results.extend((is_pairs && self.rules.runtime.pairs_returns_four).then_some(Value::NIL));
        Ok(Some(results))
    }

    fn get_metatable(&mut self, table: Value) -> Results {
        let table = self.expect(table, Tag::Table)?;
        self.require_lacks(table, &[Event::Metatable])?;
        let metatable = self.metatable_of(table);
        let is_present = self.compare_imm(IntCC::NotEqual, metatable, 0);
        let metatable = self.typed(Tag::Table, metatable);
        one(self.or_nil(is_present, metatable))
    }

    fn set_metatable(&mut self, table: Value, metatable: Value) -> Results {
        let (table, metatable) = (self.expect(table, Tag::Table)?, self.expect(metatable, Tag::Table)?);
        let (address, has_none) = (self.bits(metatable), self.has_metatable(table, None));
        self.require(has_none)?;
        let needs_no_finalizer = self.rules_out(address, &[Event::Gc])?;
        if self.outcome(needs_no_finalizer) == Some(false) {
            return Ok(None);
        }
        self.require(needs_no_finalizer)?;
        if !self.change_removed(table, metatable, |table, metatable| table.metatable = metatable) {
            // Only a dictionary can be watched.
            let table = self.bits(table);
            let is_shaped = self.lacks_flags(table, DICTIONARY);
            self.require(is_shaped)?;
            self.clobber(Memory::METATABLE);
            self.store(Width::Word, (table, layout::TABLE_METATABLE), address, Memory::METATABLE);
            self.barrier(table, Tag::Table, metatable);
        }
        one(table)
    }

    /// A function of one number whose tag is known.
    fn math_function(&mut self, intrinsic: Intrinsic, value: Value) -> Flow<Value> {
        let whole = if value.tag() == Some(Tag::Int) {
            Some(self.bits(value))
        } else {
            self.as_whole(value).map(|whole| whole.0)
        };
        let op = match (intrinsic, whole) {
            (Intrinsic::MathFloor | Intrinsic::MathCeil, Some(_))
                if value.tag() == Some(Tag::Int) || !self.rules.number.integers =>
            {
                return Ok(value);
            }
            (Intrinsic::MathAbs, Some(n)) => {
                let (is_negative, negated) = (self.compare_imm(IntCC::SignedLessThan, n, 0), self.negate(n));
                let result = self.select(is_negative, negated, n);
                return Ok(self.as_whole(value).map_or(Value::Typed(Tag::Int, result), |(_, magnitude)| {
                    Value::Whole(result, magnitude)
                }));
            }
            (Intrinsic::MathAbs, _) => Unary::FloatAbs,
            (Intrinsic::MathFloor, _) => Unary::Floor,
            (Intrinsic::MathCeil, _) => Unary::Ceil,
            _ => Unary::Sqrt,
        };
        let float = self.float_operand(value, Types::default())?;
        let result = self.unary(op, float);
        if matches!(op, Unary::Floor | Unary::Ceil) && self.rules.number.integers {
            return Ok(Value::Typed(Tag::Int, self.rounded_to_int(result)?));
        }
        Ok(Value::Typed(Tag::Float, result))
    }

    fn extreme(&mut self, is_least: bool, args: &[Value], types: &[Types]) -> Flow<Value> {
        let (mut best, mut best_types) = (self.speculate(args[0], types[0])?, types[0]);
        for (&other, &types) in args.iter().zip(types).skip(1) {
            let other = self.speculate(other, types)?;
            let (pair, pair_types) = if is_least {
                ([other, best], [types, best_types])
            } else {
                ([best, other], [best_types, types])
            };
            let is_better = self.number_condition(Comparison::Lt, pair, pair_types)?;
            (best, best_types) = (self.select_value(is_better, other, best), best_types | types);
        }
        Ok(best)
    }

    pub(super) fn byte_count(&mut self, text: V) -> V {
        match self.known(text) {
            Some(address) => self.int(Gc::<Str>::at(address as u64).len as i64),
            None => self.load(Width::Word, text, layout::STRING_LEN, Memory::NONE),
        }
    }

    pub(super) fn string_length(&mut self, text: V) -> Value {
        const LONGEST: u8 = 48;
        let length = self.byte_count(text);
        if self.rules.number.integers { self.typed(Tag::Int, length) } else { self.whole(length, LONGEST) }
    }

    /// The string of the one byte `code`.
    fn character(&mut self, code: V) -> Flow<Value> {
        let offset = self.shift_left(code, 3);
        let address = self.add(self.vm_pointer, offset);
        let known = self.load_afresh(Width::Word, address, layout::VM_CHARACTERS);
        let is_new = self.equals_imm(known, 0);
        self.call_rarely(is_new, runtime!(make_character), &[code]);
        let text = self.load_afresh(Width::Word, address, layout::VM_CHARACTERS);
        self.require_made(text)?;
        let length = self.int(1);
        self.remember(Width::Word, (text, layout::STRING_LEN), length, Memory::NONE);
        Ok(Value::Typed(Tag::Str, text))
    }

    /// `string.byte` or `string.sub`.
    fn part_of_string(
        &mut self,
        intrinsic: Intrinsic,
        text: Value,
        positions: &[Value],
        types: &[Types],
    ) -> Results {
        let mut ends = Vec::new();
        for (&position, &types) in positions.iter().zip(types) {
            let Some(position) = self.integer_operand(position, types)? else { return Ok(None) };
            ends.push(position);
        }
        let (is_byte, text) = (intrinsic == Intrinsic::StringByte, self.unwrap(text, Tag::Str)?);
        let (first, last) = match ends[..] {
            [] if is_byte => (self.int(1), self.int(1)),
            [at] => (at, if is_byte { at } else { self.int(-1) }),
            [first, last] if !is_byte || first == last => (first, last),
            _ => return Ok(None),
        };
        let (length, index) =
            (self.byte_count(text), self.add_imm(first, -1));
        let is_inside = self.compare(IntCC::UnsignedLessThan, index, length);
        let byte = |this: &mut Self| {
            let data = this.load(Width::Word, text, layout::STRING_DATA, Memory::NONE);
            let address = this.add(data, index);
            this.load(Width::Byte, address, 0, Memory::NONE)
        };
        if is_byte {
            self.require(is_inside)?;
            let byte = byte(self);
            return one(if self.rules.number.integers {
                Value::Typed(Tag::Int, byte)
            } else {
                Value::Whole(byte, 8)
            });
        }
        let by_runtime = |this: &mut Self| {
            let part = this.call_runtime(runtime!(substring), &[text, first, last]);
            this.require_made(part)?;
            Ok(Value::Typed(Tag::Str, part))
        };
        let is_single = if first == last { is_inside } else { self.truth(false) };
        let single = |this: &mut Self| {
            let code = byte(this);
            this.character(code)
        };
        one(self.choose(is_single, single, |this| {
            if first == last {
                this.mark_cold();
            }
            by_runtime(this)
        })?)
    }

    /// A table whose accesses are raw, and its length.
    fn plain_sequence(&mut self, table: Value) -> Flow<(Value, V)> {
        let table = self.expect(table, Tag::Table)?;
        let (address, table) = (self.bits(table), self.real(table));
        self.require_lacks(table, &[Event::Index, Event::NewIndex, Event::Len])?;
        Ok((table, self.sole_border(address)?))
    }

    fn push_element(&mut self, table: Value, value: Value) -> Results {
        let (value, is_nil) = (self.real(value), self.has_tag(value, Tag::Nil));
        self.forbid(is_nil)?;
        let (table, length) = self.plain_sequence(table)?;
        let key = self.add_imm(length, 1);
        self.append_element(table, key, value, Stored::Reshaped)?;
        Ok(Some(Vec::new()))
    }

    fn take_last_element(&mut self, table: Value) -> Results {
        let (table, length) = self.plain_sequence(table)?;
        let (table, is_empty) = (self.bits(table), self.equals_imm(length, 0));
        self.forbid(is_empty)?;
        let value = self.element(table, length);
        self.pop_element(table, length);
        one(value)
    }
}
