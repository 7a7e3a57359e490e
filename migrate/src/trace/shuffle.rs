//! Changing the order in which `for` loops go through tables.
//!
//! The keys from 1 up keep their order, as they do on every version in a table that is built as a list.

use std::hash::BuildHasher;

use vm::{Flow, Lua, Value};

use super::sites::Source;
use super::{Mode, Record, Tracer};

/// The registry's key for the iterator that `pairs` returns, which is not `next` itself on every version.
pub(super) const ITERATOR: &str = "moonphase.migrate.next";

impl Tracer {
    /// The loop's iterator is in `slot`, and its table after that.
    pub(super) fn shuffle(&mut self, lua: &Lua, at: usize, slot: usize) -> vm::Result<Flow> {
        let (site, iterator) = (&self.sites[at], lua.get(slot));
        let (Mode::Shuffle { seed, only }, Source::File(path, _)) = (&self.mode, &self.sources[site.source])
        else {
            return Ok(Flow::Retire);
        };
        if only
            .as_ref()
            .is_some_and(|only| !only.iter().any(|(other, line)| other == path && *line == site.line))
        {
            return Ok(Flow::Retire);
        }
        let is_next = iterator
            .address()
            .and_then(|address| self.library.get(&address))
            .is_some_and(|&name| self.pair[name].path == "next")
            || iterator.raw_equals(lua.registry().get_field(lua, ITERATOR));
        let control = lua.get(slot + usize::from(self.pair.old.runtime.generic_loop.control()));
        let (Value::Table(table), true) = (lua.get(slot + 1), is_next && control.is_nil()) else {
            return Ok(Flow::Run);
        };

        let mut keys: Vec<_> = table.entries(lua).map(|(key, _)| key).enumerate().collect();
        let in_list =
            keys.iter().take_while(|&&(index, key)| key.raw_equals(Value::Int(index as i64 + 1))).count();
        if keys.len() - in_list < 2 {
            return Ok(Flow::Run);
        }
        // The first run reverses the order, so that every pair of keys changes places.
        let hasher = foldhash::quality::FixedState::with_seed(*seed);
        keys[in_list..].sort_by_key(|&(index, _)| {
            if *seed == 0 { u64::MAX - index as u64 } else { hasher.hash_one(index) }
        });
        let order = lua.table(keys.len(), 0)?;
        keys.iter().zip(1..).try_for_each(|(&(_, key), index)| order.set_int(lua, index, key))?;
        lua.set(slot, lua.function(next_in_order, &[order.into(), Value::Int(0)])?);
        let (path, line) = (path.clone(), site.line);
        if self.is_first((&path, line)) {
            self.write(&Record::Shuffled(path, line));
        }
        Ok(Flow::Run)
    }
}

/// An iterator over the keys in its first upvalue, after as many as its second. It passes over those since removed.
fn next_in_order(lua: &mut Lua) -> vm::Result<usize> {
    let (Value::Table(table), Value::Table(order), Value::Int(done)) =
        (lua.get(1), lua.upvalue(1), lua.upvalue(2))
    else {
        return Ok(0);
    };
    let keys = (done + 1..).map(|index| (index, order.get_int(index)));
    let Some((index, key)) =
        keys.take_while(|(_, key)| !key.is_nil()).find(|&(_, key)| !table.get(key).is_nil())
    else {
        return Ok(0);
    };
    lua.set_upvalue(2, Value::Int(index));
    lua.push(key);
    lua.push(table.get(key));
    Ok(2)
}
