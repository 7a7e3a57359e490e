//! Indexing and assignment.
//!
//! Invariant: a chain ends within `index_chain_limit` steps. Calling a metamethod is the last thing that an access
//! does, since a yield may drop the Rust frame.

use super::Event;
use crate::exec::{Result, Unwind};
use crate::heap::Gc;
use crate::state::Vm;
use crate::table::{Key, Table};
use crate::value::Val;

impl Vm {
    /// `object[key]`.
    pub fn index(&mut self, mut object: Val, key: Val) -> Result<Val> {
        if let Some(value) = object.to().and_then(|cdata| self.cdata_index(cdata, key)) {
            return Ok(value);
        }
        for depth in 0..self.rules.runtime.index_chain_limit {
            let table = object.to::<Table>();
            let value = table.map_or(Val::NIL, |table| table.get(&self.shapes, key));
            if !value.is_nil() {
                return Ok(value);
            }
            let handler = self.metamethod(object, Event::Index);
            if handler.is_function() {
                return self.call_metamethod(handler, [object, key], 0);
            }
            if handler.is_nil() {
                return if table.is_some() {
                    Ok(Val::NIL)
                } else {
                    Err(self.index_error(object, depth == 0))
                };
            }
            object = handler;
        }
        let end = self.chain_end(object, key).ok_or_else(|| self.chain_error("gettable", Event::Index))?;
        Ok(end.get(&self.shapes, key))
    }

    /// `object[key] = value`.
    #[inline]
    pub fn assign(&mut self, object: Val, key: Val, value: Val) -> Result<()> {
        match object.to::<Table>() {
            Some(table) if self.lacks(table.metatable, Event::NewIndex) => {
                self.retrying(|vm| table.set(vm, key, value))
            }
            _ => self.assign_through_chain(object, key, value),
        }
    }

    fn assign_through_chain(&mut self, mut object: Val, key: Val, value: Val) -> Result<()> {
        if object.to().and_then(|cdata| self.cdata_assign(cdata, key, value)).is_some() {
            return Ok(());
        }
        let is_refused = self.rules.runtime.key_checked_before_newindex && Key::new(key).is_none();
        for depth in 0..self.rules.runtime.index_chain_limit {
            let handler = self.metamethod(object, Event::NewIndex);
            match object.to::<Table>() {
                Some(table) if handler.is_nil() || is_refused || table.can_overwrite(self, key) => {
                    return table.set(self, key, value);
                }
                None if handler.is_nil() => return Err(self.index_error(object, depth == 0)),
                _ if handler.is_function() => {
                    return self.call_metamethod(handler, [object, key, value], 0).map(drop);
                }
                _ => object = handler,
            }
        }
        let end = self.chain_end(object, key).ok_or_else(|| self.chain_error("settable", Event::NewIndex))?;
        end.set(self, key, value)
    }

    /// `object`, at which a chain has reached its limit, if it may still answer for `key`.
    #[cold]
    fn chain_end(&self, object: Val, key: Val) -> Option<Gc<Table>> {
        let table = object.to::<Table>().filter(|_| self.rules.runtime.index_chain_end_is_searched)?;
        (!table.get(&self.shapes, key).is_nil()).then_some(table)
    }

    #[cold]
    fn chain_error(&mut self, operation: &str, event: Event) -> Unwind {
        self.runtime_error(match self.rules.runtime.index_chain_is_loop {
            true => format!("loop in {operation}"),
            false => format!("'{}' chain too long; possible loop", event.name()),
        })
    }
}
