//! `table`, and the basic functions on tables.

use frontends::{Count, Instruction};
use vm::Intrinsic;
use vm::tier::runtime::Stored;
use vm::tier::{DICTIONARY, Event, Gc, Native, Tag, layout};

use super::{Results, one};
use crate::build::memory::Memory;
use crate::build::value::Value;
use crate::build::{Builder, Built};
use crate::ir::{IntCC, V, Width};

impl Builder<'_> {
    pub(super) fn start_iteration(
        &mut self,
        native: Gc<Native>,
        intrinsic: Intrinsic,
        table: Value,
    ) -> Results {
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

    pub(super) fn get_metatable(&mut self, table: Value) -> Results {
        let table = self.expect(table, Tag::Table)?;
        self.require_lacks(table, &[Event::Metatable])?;
        let metatable = self.metatable_of(table);
        let is_present = self.compare_imm(IntCC::NotEqual, metatable, 0);
        let metatable = self.typed(Tag::Table, metatable);
        one(self.or_nil(is_present, metatable))
    }

    pub(super) fn set_metatable(&mut self, table: Value, metatable: Value) -> Results {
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

    /// A table without holes that has no handler for `events`, and its length.
    fn plain_sequence(&mut self, table: Value, events: &[Event]) -> Built<(Value, V)> {
        let table = self.expect(table, Tag::Table)?;
        let (address, table) = (self.bits(table), self.real(table));
        self.require_lacks(table, events)?;
        Ok((table, self.sole_border(address)?))
    }

    pub(super) fn push_element(&mut self, table: Value, value: Value) -> Results {
        let (value, is_nil) = (self.real(value), self.has_tag(value, Tag::Nil));
        self.forbid(is_nil)?;
        let (table, length) = self.plain_sequence(table, &[Event::Len, Event::NewIndex])?;
        let key = self.add_imm(length, 1);
        self.append_element(table, key, value, Stored::Reshaped)?;
        Ok(Some(Vec::new()))
    }

    pub(super) fn take_last_element(&mut self, table: Value) -> Results {
        let (table, length) = self.plain_sequence(table, &[Event::Len])?;
        let (table, is_empty) = (self.bits(table), self.equals_imm(length, 0));
        self.forbid(is_empty)?;
        let value = self.element(table, length);
        self.pop_element(table, length);
        one(value)
    }

    pub(super) fn unpack(&mut self, table: Value, wanted: Count) -> Results {
        let count = match (wanted, self.frame.function.code[self.frame.number]) {
            (Count::Fixed(count), _) => Some(count.into()),
            (_, Instruction::Call { func, .. } | Instruction::TailCall { func, .. }) => {
                self.usually_taken(func)
            }
            _ => None,
        };
        let Some(count) = count else { return Ok(None) };
        let (table, length) = self.plain_sequence(table, &[Event::Len])?;
        let condition = if wanted == Count::Open { IntCC::Equal } else { IntCC::UnsignedGreaterThanOrEqual };
        let (table, is_usual) = (self.bits(table), self.compare_imm(condition, length, count as i64));
        self.require(is_usual)?;
        let element = |key| {
            let key = self.int(key);
            self.element(table, key)
        };
        Ok(Some((1..=count as i64).map(element).collect()))
    }
}
