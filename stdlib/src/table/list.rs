//! A list that a function of `table` works on, reached raw or through metamethods as the version says.

use frontends::Comparison;
use vm::Elements;

use crate::prelude::*;

/// The metamethods that stand in for a table that is read, written, or both, and measured.
pub(super) const READ: &[Event] = &[Event::Index];
pub(super) const WRITE: &[Event] = &[Event::NewIndex];
pub(super) const READ_ALL: &[Event] = &[Event::Index, Event::Len];
pub(super) const EDIT: &[Event] = &[Event::Index, Event::NewIndex, Event::Len];

/// The slot of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct List(pub usize);

impl List {
    /// The argument in `slot`, which is a table or, where the version allows, has these metamethods.
    #[inline(always)]
    pub fn argument(lua: &Lua, slot: usize, metamethods: &[Event]) -> Result<Self> {
        let value = lua.get(slot);
        let stands_in = || {
            lua.rules().data.table_metamethods
                && metamethods.iter().all(|&event| !lua.metamethod(value, event).is_nil())
        };
        if matches!(value, Value::Table(_)) || stands_in() {
            Ok(Self(slot))
        } else {
            Err(lua.type_error(slot, "table"))
        }
    }

    /// The table, if reading (for `Index`) or writing it (for `NewIndex`) is raw.
    #[inline(always)]
    fn plain(self, lua: &Lua, event: Event) -> Option<Table<'_>> {
        let Value::Table(table) = lua.get(self.0) else { return None };
        (!lua.rules().data.table_metamethods || lua.metamethod(table.into(), event).is_nil()).then_some(table)
    }

    /// The elements from `first` to `last`, if they are plainly all there, so that no metamethod has a say.
    #[inline(always)]
    pub fn elements(self, lua: &Lua, first: i64, last: i64) -> Option<Elements<'_>> {
        let Value::Table(table) = lua.get(self.0) else { return None };
        table.elements(first, last)
    }

    #[inline(always)]
    pub fn len(self, lua: &mut Lua) -> Result<i64> {
        match lua.get(self.0) {
            Value::Table(table)
                if !lua.rules().data.table_library_len
                    || lua.metamethod(table.into(), Event::Len).is_nil() =>
            {
                Ok(table.border(lua))
            }
            _ => lua.length_of(self.0),
        }
    }

    /// As `len`, for the functions that may be alone in honouring `__len`.
    #[inline(always)]
    pub fn len_by_operator(self, lua: &mut Lua) -> Result<i64> {
        let consults = lua.rules().data.remove_and_getn_use_len;
        if consults && !lua.metamethod(lua.get(self.0), Event::Len).is_nil() {
            return lua.length_of(self.0);
        }
        self.len(lua)
    }

    /// Pushes an element.
    #[inline(always)]
    pub fn push(self, lua: &mut Lua, index: i64) -> Result<()> {
        if let Value::Table(table) = lua.get(self.0) {
            let element = table.get_int(index);
            if !element.is_nil() || self.plain(lua, Event::Index).is_some() {
                lua.push(element);
                return Ok(());
            }
        }
        lua.push(lua.get(self.0));
        lua.push(lua.integer(index));
        lua.index()
    }

    /// Pops a value into an element.
    #[inline(always)]
    pub fn store(self, lua: &mut Lua, index: i64) -> Result<()> {
        let element = lua.pop();
        if let Some(table) = self.plain(lua, Event::NewIndex) {
            if table.set_int(lua, index, element).is_ok() {
                return Ok(());
            }
            lua.push(element);
            return self.store_with_more_room(lua, index);
        }
        [lua.get(self.0), lua.integer(index), element].into_iter().for_each(|value| lua.push(value));
        lua.assign()
    }

    #[cold]
    fn store_with_more_room(self, lua: &mut Lua, index: i64) -> Result<()> {
        lua.retrying(|lua| lua.arg::<Table>(self.0)?.set_int(lua, index, lua.peek(0)))?;
        lua.pop();
        Ok(())
    }

    /// Whether the two are the same list by `==`.
    pub fn equals(self, lua: &mut Lua, other: Self) -> Result<bool> {
        lua.push(lua.get(self.0));
        lua.push(lua.get(other.0));
        lua.compare(Comparison::Eq)
    }

    /// Copies `count` elements that start at index `from` to those of `target` that start at `to`.
    #[inline]
    pub fn copy(
        self,
        lua: &mut Lua,
        from: i64,
        target: Self,
        to: i64,
        count: u64,
        order: Order,
    ) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        // Elements that are present never call a metamethod, so their order of copying cannot show.
        if let (Value::Table(source), Value::Table(target)) = (lua.get(self.0), lua.get(target.0))
            && source == target
            && let (Ok(from @ 1..), Ok(to @ 1..), Ok(count)) =
                (from.try_into(), to.try_into(), count.try_into())
            && source.move_dense(lua, from, to, count)
        {
            return lua.spend_on_bytes(count * size_of::<i64>());
        }
        let mut offsets = (0..count).map(|n| if order == Order::FirstToLast { n } else { count - 1 - n });
        if let (Some(source), Some(target)) =
            (self.plain(lua, Event::Index), target.plain(lua, Event::NewIndex))
        {
            return offsets.try_for_each(|offset| {
                lua.spend(1)?;
                target.set_int(
                    lua,
                    to.wrapping_add_unsigned(offset),
                    source.get_int(from.wrapping_add_unsigned(offset)),
                )
            });
        }
        offsets.try_for_each(|offset| {
            lua.spend(1)?;
            self.push(lua, from.wrapping_add_unsigned(offset))?;
            target.store(lua, to.wrapping_add_unsigned(offset))
        })
    }
}

/// The order in which elements are copied, which matters where the ranges overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    FirstToLast,
    LastToFirst,
}
