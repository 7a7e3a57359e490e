//! Table constructors.

use super::expr::{Expr, Value};
use super::{Family, Generator};
use crate::Constant;
use crate::opcodes::classic::LIST_BATCH;

/// A constructor being compiled. List items gather in the registers above the table, and are stored in batches.
pub(super) struct Constructor {
    pc: u32,
    register: u32,
    batch: u32,
    stored: u32,
    /// The items since the last store.
    gathered: u32,
    fields: u32,
    /// A bit for each of the first 64 of those that is no literal.
    computed: u64,
    /// Which of those has the key of the field that is being read.
    namesake: Option<u32>,
}

impl<F: Family> Generator<'_, F> {
    pub(super) fn start_table(&mut self) -> Constructor {
        let (pc, register) = (self.pc(), self.take_registers(1));
        F::new_table(self, register);
        let batch = match self.syntax.max_registers.saturating_sub(self.f.free) {
            _ if !self.syntax.adaptive_list_batch => LIST_BATCH,
            spare @ 160.. => spare / 5,
            80.. => 10,
            _ => 1,
        };
        Constructor { pc, register, batch, stored: 0, gathered: 0, fields: 0, computed: 0, namesake: None }
    }

    #[inline]
    pub(super) fn add_item(&mut self, table: &mut Constructor, item: &mut Expr) {
        table.computed |= u64::from(item.literal().is_none()).unbounded_shl(table.gathered);
        self.put_on_top(item);
        table.gathered += 1;
        if table.gathered == table.batch {
            self.store_items(table, table.gathered);
        }
    }

    fn store_items(&mut self, table: &mut Constructor, count: u32) {
        F::set_list(self, table.register, count, table.stored);
        table.stored += std::mem::take(&mut table.gathered);
        table.computed = 0;
        self.f.free = table.register + 1;
    }

    #[inline]
    pub(super) fn start_field(&mut self, table: &mut Constructor, key: Expr) -> Expr {
        table.fields += 1;
        if self.syntax.later_field_replaces_item {
            let is_key =
                |&index: &u32| key.literal() == Some(Constant::Float((table.stored + index + 1).into()));
            table.namesake = (0..table.gathered).find(is_key);
        }
        self.field(&mut Value::Register(table.register).into(), key)
    }

    #[inline]
    pub(super) fn finish_field(&mut self, table: &Constructor, field: &Expr, value: &mut Expr) {
        // A literal is stored before whatever is computed.
        let is_later = |&index: &u32| table.computed >> index & 1 == 0 || value.literal().is_none();
        match table.namesake.filter(is_later) {
            Some(index) => self.store(&Value::Local(table.register + 1 + index).into(), value),
            None => self.store(field, value),
        }
        self.f.free = table.register + 1 + table.gathered;
    }

    pub(super) fn finish_table(&mut self, mut table: Constructor, last_item: Option<&mut Expr>) -> Expr {
        match last_item {
            Some(last) if last.has_many_results() => {
                self.spread(last, None);
                self.store_items(&mut table, 0);
            }
            Some(last) => self.add_item(&mut table, last),
            None => {}
        }
        if let count @ 1.. = table.gathered {
            self.store_items(&mut table, count);
        }
        F::size_table(self, table.pc, table.stored, table.fields);
        Value::Register(table.register).into()
    }
}
