//! Table constructors.

use super::expr::{Expr, Value};
use super::template::{EntryKey, Template};
use super::{Family, Generator};
use crate::Constant;
use crate::opcodes::classic::{LIST_BATCH, round_size_down};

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
    /// Its template, where the rules have those, and the key of the field that is being read.
    template: Option<Box<(Template, EntryKey)>>,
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
        let template =
            self.syntax.constructor_templates.then(|| Box::new((Template::default(), EntryKey::Computed)));
        Constructor {
            pc,
            register,
            batch,
            stored: 0,
            gathered: 0,
            fields: 0,
            computed: 0,
            namesake: None,
            template,
        }
    }

    /// The value of `e`, if a template could hold it.
    fn template_literal(&self, e: &Expr) -> Option<Constant> {
        match e.value {
            Value::Constant(index) if !e.has_jumps() => {
                let constant = self.f.proto.constants.get(index as usize).copied();
                constant.filter(|constant| matches!(constant, Constant::Str(_)))
            }
            _ => e.literal(),
        }
    }

    #[inline]
    pub(super) fn add_item(&mut self, table: &mut Constructor, item: &mut Expr) {
        if let Some((template, _)) = table.template.as_deref_mut() {
            let (key, literal) = (template.count_item(), self.template_literal(item));
            template.store(key, literal, &self.rules.runtime);
            table.computed |= u64::from(literal.is_none()).unbounded_shl(table.gathered);
        }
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
        if let Some((template, entry_key)) = table.template.as_deref_mut() {
            *entry_key = EntryKey::of(self.template_literal(&key));
            template.count_field(*entry_key);
        }
        if self.syntax.later_field_replaces_item {
            let is_key =
                |&index: &u32| key.literal() == Some(Constant::Float((table.stored + index + 1).into()));
            table.namesake = (0..table.gathered).find(is_key);
        }
        self.field(&mut Value::Register(table.register).into(), key)
    }

    #[inline]
    pub(super) fn finish_field(&mut self, table: &mut Constructor, field: &Expr, value: &mut Expr) {
        if let Some((template, key)) = table.template.as_deref_mut() {
            template.store(*key, self.template_literal(value), &self.rules.runtime);
        }
        // A literal is stored before whatever is computed.
        let is_later =
            |&index: &u32| table.computed >> index & 1 == 0 || self.template_literal(value).is_none();
        match table.namesake.filter(is_later) {
            Some(index) => self.store(&Value::Local(table.register + 1 + index).into(), value),
            None => self.store(field, value),
        }
        self.f.free = table.register + 1 + table.gathered;
    }

    pub(super) fn finish_table(&mut self, mut table: Constructor, last_item: Option<&mut Expr>) -> Expr {
        match last_item {
            Some(last) if last.has_many_results() => {
                if let Some((template, _)) = table.template.as_deref_mut() {
                    template.count_item();
                }
                self.spread(last, None);
                self.store_items(&mut table, 0);
            }
            Some(last) => self.add_item(&mut table, last),
            None => {}
        }
        if let count @ 1.. = table.gathered {
            self.store_items(&mut table, count);
        }
        let (items, fields) = match table.template {
            Some(template) => {
                // A size that the instruction cannot hold is that of the list, which can be told from its stores.
                let (size, fields) = template.0.sizes(&self.rules.runtime);
                (round_size_down(size), fields)
            }
            None => (table.stored, table.fields),
        };
        F::size_table(self, table.pc, items, fields);
        Value::Register(table.register).into()
    }
}
