//! Library functions that become a few operations, or a call of their fast path that needs no frame.

mod bits;
mod math;
mod pcall;
mod string;
mod table;

pub use bits::combiner;
use frontends::Count;
use vm::Intrinsic;
use vm::tier::{Gc, Native, Tag, Top};

use super::calls::Target;
use super::foreign::are_wide;
use super::numbers::NUMBERS;
use super::{Built, Translator};
use crate::graph::{self, Node, Op, Range, Relation, Routine, Test};

/// The results of a call; none if it is not a case for inline code.
type Results = Built<Option<Vec<Node>>>;

fn one(value: Node) -> Results {
    Ok(Some(vec![value]))
}

impl Translator<'_> {
    /// Does the call of the function in the slot `function` without a frame, if it is an intrinsic that allows.
    pub(in crate::translate) fn call_intrinsic(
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
            let values = self.get_all(function + 1, count);
            let is_flexible = intrinsic == Intrinsic::StringByte && wanted != Count::Open && count < 3;
            if (is_flexible || !self.site().is_unpredictable())
                && let Some(results) = self.intrinsic(native, intrinsic, &values, wanted)?
            {
                self.put_results(function, &results, wanted);
                return Ok(true);
            }
        }
        let routine = match intrinsic {
            Intrinsic::SetMetatable => return Ok(false),
            Intrinsic::TableInsert | Intrinsic::TableRemove | Intrinsic::RawSet => Routine::StoringFastPath,
            Intrinsic::Next => Routine::TraversingFastPath,
            _ => Routine::FastPath,
        };
        self.call_fast_path(routine, function, args, wanted)?;
        // A store may have native code discarded.
        self.state.must_recheck |= routine == Routine::StoringFastPath;
        Ok(true)
    }

    fn call_fast_path(&mut self, routine: Routine, function: usize, args: Count, wanted: Count) -> Built {
        self.flush_from(function);
        let args = [self.slot_address(function), self.count_of(function + 1, args)];
        let given = self.ask(routine, &args)?;
        self.overwritten_from(function);
        self.state.top = (wanted == Count::Open).then_some(Top::Kept);
        let Count::Fixed(wanted) = wanted else {
            self.add(Op::SetTop(function as u16), &[given]);
            return Ok(());
        };
        for index in 1..usize::from(wanted) {
            let is_given = self.compare_to(Relation::Greater, given, index as i64);
            let value = self.get(function + index);
            let value = self.or_nil(is_given, value);
            self.set(function + index, value);
        }
        Ok(())
    }

    fn intrinsic(
        &mut self,
        native: Gc<Native>,
        intrinsic: Intrinsic,
        args: &[Node],
        wanted: Count,
    ) -> Results {
        use Intrinsic::*;
        let types = self.likely_arguments(args);
        let is = |index: usize, tag: Tag| types.get(index).is_some_and(|types| types.only() == Some(tag));
        let are_numbers = types.iter().all(|types| types.is_within(&NUMBERS));
        let is_sequence = is(0, Tag::Table) && !self.site().access.irregular;
        match (intrinsic, args) {
            (Assert, &[first, ..]) => self.expect(first, graph::Type::TRUTHY).map(|_| Some(args.to_vec())),
            (Type, &[value, ..]) => one(match self.tag_of(value) {
                Some(tag) => self.constant(self.vm.type_name(tag)),
                None => self.add(Op::TypeName, &[value]),
            }),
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
            (ToNumber, &[value]) if are_numbers => one(self.expect(value, graph::Type::NUMBER)?),
            (ToNumber, &[value]) if is(0, Tag::CData) => one(self.cdata_to_number(value, types[0])?),
            (Cast | New | SizeOf | IsType, _) => {
                Ok(self.ffi_function(intrinsic, args, &types)?.map(|result| vec![result]))
            }
            (MathAbs | MathFloor | MathCeil, &[value]) if are_numbers => {
                one(self.switch_on_tag(value, types[0], |this, value| this.round_or_abs(intrinsic, value))?)
            }
            (_, &[value])
                if are_numbers && (intrinsic == MathSqrt || intrinsic.float_function().is_some()) =>
            {
                one(self.float_function(intrinsic, value, types[0])?)
            }
            (MathMin | MathMax, &[_, _, ..]) if are_numbers => {
                self.extreme(intrinsic == MathMin, args, &types)
            }
            (StringLen, &[text]) if is(0, Tag::Str) => {
                let text = self.expect(text, graph::Type::STRING)?;
                let length = self.add(Op::Length, &[text]);
                one(self.number(length))
            }
            (StringByte | StringSub, &[text, ref positions @ ..])
                if is(0, Tag::Str) && positions.len() <= 2 =>
            {
                self.part_of_string(intrinsic, text, positions, &types[1..], wanted)
            }
            (StringChar, &[code]) => {
                let Some(code) = self.key_operand(code, types[0])? else { return Ok(None) };
                let code = self.check(Test::Range(Range::BYTE), &[code])?;
                one(self.character(code)?)
            }
            (TableInsert, &[table, value]) if is_sequence && !types[1].has(Tag::Nil) => {
                self.push_element(table, value)
            }
            (TableRemove, &[table]) if is_sequence => self.take_last_element(table),
            (TableUnpack, &[table]) if is_sequence => self.unpack(table, wanted),
            (RawGet, &[table, key]) if is(0, Tag::Table) => {
                let table = self.expect(table, graph::Type::TABLE)?;
                one(self.ask(Routine::RawGet, &[table, key])?)
            }
            (_, &[_, ..]) if intrinsic.is_on_bits() && are_numbers => {
                self.narrow_bits(intrinsic, args, &types)
            }
            (_, &[_, ..]) if intrinsic.is_on_bits() && are_wide(&types) => {
                Ok(self.wide_bits(intrinsic, args, &types)?.map(|result| vec![result]))
            }
            _ => Ok(None),
        }
    }

    fn select_constant(&mut self, selector: Node, rest: &[Node]) -> Option<Vec<Node>> {
        if self.is_text(selector, b"#") {
            return Some(vec![self.constant(self.vm.integer(rest.len() as i64))]);
        }
        let first = self.known(selector)?.as_index().filter(|first| (1..=i32::MAX.into()).contains(first))?;
        Some(rest.get(first as usize - 1..).unwrap_or_default().to_vec())
    }
}
