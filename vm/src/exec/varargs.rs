//! Extra arguments. They stay where the caller put them, and the frame moves above them.
//!
//! Invariant: the extra arguments fill the slots from the end of the parameters' old places up to the moved function,
//! so their count is stored nowhere. The real link stays in the function's old slot, where results go.

use frontends::Varargs;

use super::{FrameLink, LinkKind, Result};
use crate::heap::Gc;
use crate::object::Str;
use crate::state::Vm;
use crate::table::{KeyOrigin, Table};
use crate::value::{SLOT, SlotRef, Tag, Val};

impl SlotRef {
    /// The first extra argument of the vararg frame that starts here, and how many there are.
    #[inline(always)]
    pub fn varargs(self) -> (SlotRef, usize) {
        let first = (self.callee_slot() + 1).plus_bytes(self.closure().proto.param_bytes);
        (first, self - 1 - first)
    }
}

impl Vm {
    /// Moves the frame that starts at `base` above its arguments, which end at `end`. The stack has room.
    #[inline(always)]
    pub fn move_above_varargs(base: SlotRef, end: SlotRef) -> SlotRef {
        let params_end = base.plus_bytes(base.closure().proto.param_bytes);
        let function = end.max(params_end);
        function.write(0, base.closure());
        function.set_link(FrameLink::new(LinkKind::Vararg, (function - (base - 1)) * SLOT, Tag::Closure));
        (function + 1).copy_down(base, params_end - base);
        base.clear_until(params_end);
        function + 1
    }

    /// Sets aside the extra arguments of the frame just entered, which end at the top.
    pub fn prepare_varargs(&mut self) -> Result<()> {
        let proto = self.base.closure().proto;
        let compiled = proto.compiled();
        self.ensure(compiled.params as usize + compiled.frame_size as usize + 2)?;
        self.base = Vm::move_above_varargs(self.base, self.top);
        let named = self.base.plus_bytes(proto.param_bytes);
        named.set_nil();
        self.top = named + 1;
        if matches!(compiled.varargs, Varargs::ArgTable | Varargs::Table) {
            let (first, count) = self.base.varargs();
            let (table, n) = (self.new_table(count, 1)?, self.new_string(b"n")?);
            table.set_list(self, 0, first, count)?;
            table.set_field(self, n, self.integer(count as i64), KeyOrigin::Constant)?;
            named.set(table);
            self.poll_if_wanted()?;
        }
        Ok(())
    }

    /// Copies `wanted` varargs, or all, to register `target` and up, and sets the top after them.
    pub fn copy_varargs(&mut self, target: usize, wanted: Option<usize>, table: Option<Val>) -> Result<()> {
        let table = table.map(|value| self.vararg_table(value)).transpose()?;
        let given = table.map_or(self.base.varargs().1, |(_, count)| count);
        let count = wanted.unwrap_or(given);
        self.top = self.base + target;
        self.ensure(count)?;
        let (first, _) = self.base.varargs();
        for index in 0..count {
            self.push(match table {
                _ if index >= given => Val::NIL,
                Some((table, _)) => table.get_int(index as i64 + 1),
                None => (first + index).get(),
            });
        }
        Ok(())
    }

    /// A named vararg table, and its `n`.
    fn vararg_table(&mut self, value: Val) -> Result<(Gc<Table>, usize)> {
        let n = self.new_string(b"n")?;
        let counted = value.to::<Table>().map(|table| (table, table.get_field(&self.shapes, n)));
        match counted {
            Some((table, n)) if n.tag == Tag::Int && n.bits <= i32::MAX as u64 / 2 => {
                Ok((table, n.bits as usize))
            }
            _ => Err(self.runtime_error("vararg table has no proper 'n'")),
        }
    }

    /// What the vararg table of the frame at `base` would have under `key`.
    pub fn index_varargs(base: SlotRef, key: Val) -> Val {
        let (first, count) = base.varargs();
        match key.as_index() {
            Some(key) if (key as u64).wrapping_sub(1) < count as u64 => (first + (key as usize - 1)).get(),
            _ if key.to::<Str>().is_some_and(|key| key.bytes() == b"n") => Val::int(count as i64),
            _ => Val::NIL,
        }
    }
}
