//! Table constructors. `passes::escape` folds their stores into the allocation, or removes that.

use frontends::{Count, Register};
use vm::tier::Tag;

use super::{Built, Translator};
use crate::graph::{Args, Node, Op, Routine, Type};

impl Translator<'_> {
    pub(super) fn new_table(&mut self, dst: Register) -> Built<Node> {
        let blueprint = self.frame.function.proto.lowered().pc_of(self.frame.number).blueprint();
        if self.site().is_unpredictable() {
            return self.compute_generally(dst);
        } else if blueprint.inline_array() != blueprint.array_size {
            let instruction = self.instruction_address();
            return self.ask(Routine::NewTable, &[instruction]);
        }
        let metatable_and_fields = Args::from_elem(self.nil(), 1 + usize::from(blueprint.field_count));
        Ok(self.add(Op::NewTable(blueprint, 0), &metatable_and_fields))
    }

    pub(super) fn set_list(&mut self, table: Register, count: Count, offset: u32) -> Built {
        let list = self.frame.slot(table);
        if self.site().is_unpredictable() {
            self.generally()?;
        } else {
            self.speculate_count(list + 1, count)?;
            if !self.fill_new_list(list, count, offset)? {
                self.flush_from(list);
                let args = [self.slot_address(list), self.int(offset.into()), self.count_of(list + 1, count)];
                self.ask(Routine::SetList, &args)?;
            }
        }
        self.state.top = None;
        Ok(())
    }

    /// Adds the values after the slot `list` to the table there, if it is new and they are not likely to be nil.
    fn fill_new_list(&mut self, list: usize, count: Count, offset: u32) -> Built<bool> {
        let is_new = |node: Node| matches!(self.graph()[node].op, Op::NewTable(..));
        let table = self.state.slot(list).content.value().filter(|&table| is_new(table));
        let Some((table, count)) = table.zip(self.static_count(list + 1, count)) else { return Ok(false) };
        let mut args = Args::from_slice(&[table]);
        args.extend(self.get_all(list + 1, count));
        if args.iter().any(|&value| self.likely(value, 0).has(Tag::Nil)) {
            return Ok(false);
        }
        args.iter().try_for_each(|&value| self.expect(value, Type::VALUE - Type::NIL).map(drop))?;
        self.attempt(Op::FillList(offset, list as u16), &args, Some(vm::tier::ExitKind::Guard))?;
        Ok(true)
    }
}
