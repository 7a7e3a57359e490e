//! `table`, and the basic functions on tables.

use frontends::{Count, Instruction};
use vm::Intrinsic;
use vm::tier::{DICTIONARY, Event, Gc, Native, Val};

use super::{Results, one};
use crate::graph::{Node, Op, Relation, Type};
use crate::translate::{Built, Translator};

impl Translator<'_> {
    pub(super) fn start_iteration(
        &mut self,
        native: Gc<Native>,
        intrinsic: Intrinsic,
        table: Node,
    ) -> Results {
        let is_pairs = intrinsic == Intrinsic::Pairs;
        let table = self.expect(table, Type::TABLE)?;
        self.require_lacks(table, &[if is_pairs { Event::Pairs } else { Event::IPairs }])?;
        let Some(iterator) = native.upvalue(0) else { return Ok(None) };
        let control = if is_pairs { Val::NIL } else { self.vm.integer(0) };
        let mut results = vec![self.constant(iterator.get()), table, self.constant(control)];
        results.extend((is_pairs && self.rules.runtime.pairs_returns_four).then(|| self.nil()));
        Ok(Some(results))
    }

    pub(super) fn get_metatable(&mut self, table: Node) -> Results {
        let table = self.expect(table, Type::TABLE)?;
        self.require_lacks(table, &[Event::Metatable])?;
        one(self.metatable_of(table))
    }

    pub(super) fn set_metatable(&mut self, table: Node, metatable: Node) -> Results {
        let table = self.expect(table, Type::TABLE)?;
        let metatable = self.expect(metatable, Type::TABLE)?;
        let has_none = self.has_metatable(table, None);
        self.require(has_none)?;
        let needs_no_finalizer = self.rules_out(metatable, &[Event::Gc])?;
        if self.outcome(needs_no_finalizer) == Some(false) {
            return Ok(None);
        }
        self.require(needs_no_finalizer)?;
        // Only a dictionary can be watched.
        let is_dictionary = self.add(Op::HasFlags(DICTIONARY), &[table]);
        self.forbid(is_dictionary)?;
        self.add(Op::SetMetatable, &[table, metatable]);
        self.add(Op::Barrier, &[table, metatable]);
        one(table)
    }

    /// The length of a table that is checked to have no holes, and no handler for `events`.
    fn plain_length(&mut self, table: Node, events: &[Event]) -> Built<Node> {
        let table = self.expect(table, Type::TABLE)?;
        self.require_lacks(table, events)?;
        self.sole_border(table)
    }

    pub(super) fn push_element(&mut self, table: Node, value: Node) -> Results {
        let value = self.expect(value, Type::VALUE - Type::NIL)?;
        let length = self.plain_length(table, &[Event::Len, Event::NewIndex])?;
        let key = self.plus(length, 1);
        self.append_element(table, key, value, true)?;
        Ok(Some(Vec::new()))
    }

    pub(super) fn take_last_element(&mut self, table: Node) -> Results {
        let length = self.plain_length(table, &[Event::Len])?;
        let value = self.element(table, length)?;
        self.add(Op::Pop, &[table, length]);
        one(value)
    }

    /// How many results the current call has always given to the instruction that takes them all.
    pub(super) fn open_result_count(&mut self) -> Option<usize> {
        match self.frame.function.code[self.frame.number] {
            Instruction::Call { func, .. } | Instruction::TailCall { func, .. } => self.usually_taken(func),
            _ => None,
        }
    }

    pub(super) fn unpack(&mut self, table: Node, wanted: Count) -> Results {
        let count =
            if let Count::Fixed(count) = wanted { Some(count.into()) } else { self.open_result_count() };
        let Some(count) = count else { return Ok(None) };
        let length = self.plain_length(table, &[Event::Len])?;
        if wanted == Count::Open {
            let is_usual = self.compare_to(Relation::Equal, length, count as i64);
            self.require(is_usual)?;
        }
        let element = |key| {
            let key = self.int(key);
            self.element(table, key)
        };
        (1..=count as i64).map(element).collect::<Built<_>>().map(Some)
    }
}
