//! Library functions that become a few operations, or a call of their fast path that needs no frame.

mod math;
mod pcall;
mod string;
mod table;

use frontends::Count;
use vm::Intrinsic;
use vm::tier::{Gc, Native, Str, TYPE_NAMES, Tag, Top, Val, layout};

use super::calls::Target;
use super::memory::Memory;
use super::numbers::NUMBERS;
use super::value::Value;
use super::wide::are_wide;
use super::{Builder, Built, runtime};
use crate::ir::{IntCC, V, Width};

/// The results of a call; none if it is not a case for inline code.
type Results = Built<Option<Vec<Value>>>;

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
    ) -> Built<bool> {
        let Target::Intrinsic(native, intrinsic) = target else { return Ok(false) };
        if intrinsic == Intrinsic::ProtectedCall {
            return self.inline_pcall(function, args, wanted);
        }
        if let Some(count) = self.static_count(function + 1, args) {
            let values: Vec<_> = (function + 1..=function + count).map(|slot| self.get(slot)).collect();
            let is_flexible = intrinsic == Intrinsic::StringByte && wanted != Count::Open;
            if (is_flexible || !self.site().is_unpredictable())
                && let Some(results) = self.intrinsic(native, intrinsic, &values, wanted)?
            {
                self.put_results(function, &results, wanted);
                return Ok(true);
            }
        }
        let effects = match intrinsic {
            Intrinsic::SetMetatable => return Ok(false),
            Intrinsic::TableInsert | Intrinsic::TableRemove | Intrinsic::RawSet => Memory::TABLES,
            // Working out an order may move the fields, and passing many holes may lower the bound.
            Intrinsic::Next => Memory::SHAPE | Memory::ARRAY,
            _ => Memory::NONE,
        };
        self.call_fast_path(function, args, wanted, effects)?;
        // A store may have native code discarded.
        self.state.must_recheck |= effects == Memory::TABLES;
        Ok(true)
    }

    fn call_fast_path(&mut self, function: usize, args: Count, wanted: Count, effects: Memory) -> Built {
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

    fn intrinsic(
        &mut self,
        native: Gc<Native>,
        intrinsic: Intrinsic,
        args: &[Value],
        wanted: Count,
    ) -> Results {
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
            (ToNumber, &[value]) if is(0, Tag::CData) => one(self.cdata_to_number(value, types[0])?),
            (Cast, &[ctype, value])
                if (is(1, Tag::CData) || is(1, Tag::Float))
                    && let Some(class) = ctype.constant().and_then(|ctype| self.vm.layouts().cast(ctype)) =>
            {
                one(self.cast_cdata(class, value, types[1])?)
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
                self.part_of_string(intrinsic, text, positions, &types[1..], wanted)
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
            (TableUnpack, &[table]) if is_sequence => self.unpack(table, wanted),
            (RawGet, &[table, key]) if is(0, Tag::Table) => {
                let table = self.expect(table, Tag::Table)?;
                one(self.raw_get_by_runtime(table, key))
            }
            (BitNot | BitNormalise, &[_]) | (BitAnd | BitOr | BitXor, &[_, ..]) if are_numbers => {
                one(self.combine_bits(intrinsic, args, &types)?)
            }
            (
                BitShiftLeft | BitShiftRight | BitShiftRightSigned | BitRotateLeft | BitRotateRight,
                &[bits, count],
            ) if are_numbers => one(self.shift_bits(intrinsic, [bits, count], &types)?),
            (
                BitNot | BitNormalise | BitAnd | BitOr | BitXor | BitShiftLeft | BitShiftRight
                | BitShiftRightSigned | BitRotateLeft | BitRotateRight,
                _,
            ) if args.len() <= 3 && are_wide(&types) => {
                Ok(self.wide_bits(intrinsic, args, &types)?.map(|result| vec![result]))
            }
            _ => Ok(None),
        }
    }

    fn type_name(&mut self, value: Value) -> Value {
        if let Some(tag) = value.tag() {
            return Val::from(self.vm.type_name(tag)).into();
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
        for candidate in (0..=Tag::CData as u8).filter_map(Tag::from_repr).filter(is_named) {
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
}
