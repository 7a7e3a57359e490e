//! Lua values that Rust keeps across waits.

use std::cell::{Cell, RefCell};

use vm::{Lua, Result, Table, Value};

use super::worker;

/// The keys of a list in the registry. Free ones hold `false`, so that it stays a plain array.
#[derive(Default)]
pub(super) struct Slots {
    count: Cell<i64>,
    free: RefCell<Vec<i64>>,
    /// Their anchors are gone, but nothing has had the state to clear them with.
    released: RefCell<Vec<i64>>,
}

/// Keeps a value from the collector.
pub struct Anchor(i64);

fn list(lua: &Lua) -> Result<Table<'_>> {
    let key = Value::LightUserdata(std::ptr::from_ref(worker()).addr());
    if let Value::Table(list) = lua.registry().get(key) {
        return Ok(list);
    }
    let list = lua.table(0, 0)?;
    lua.registry().set(lua, key, list).map(|()| list)
}

impl Anchor {
    pub fn new<'a>(lua: &'a Lua, value: impl Into<Value<'a>>) -> Result<Anchor> {
        let slots = &worker().anchors;
        let reused = slots.released.borrow_mut().pop().or_else(|| slots.free.borrow_mut().pop());
        let key = reused.unwrap_or(slots.count.get() + 1);
        list(lua)?.set_int(lua, key, value)?;
        slots.count.update(|count| count.max(key));
        Ok(Anchor(key))
    }

    pub fn get<'a>(&self, lua: &'a Lua) -> Value<'a> {
        list(lua).map_or(Value::Nil, |list| list.get_int(self.0))
    }

    /// Keeps the `count` values on top, and pops them.
    pub fn pack(lua: &Lua, count: usize) -> Result<Anchor> {
        let (values, below) = (lua.table(count + 1, 0)?, lua.top() - count);
        values.set_int(lua, 1, count as f64)?;
        (1..=count).try_for_each(|index| values.set_int(lua, index as i64 + 1, lua.get(below + index)))?;
        lua.set_top(below);
        Anchor::new(lua, values)
    }

    /// Pushes what `pack` kept.
    pub fn unpack(&self, lua: &Lua) -> Result<usize> {
        let Value::Table(values) = self.get(lua) else { return Ok(0) };
        let count = values.get_int(1).as_number().map_or(0, |count| count.to_float() as usize);
        if !lua.reserve(count) {
            return Err(lua.error("too many values"));
        }
        (2..count as i64 + 2).for_each(|key| lua.push(values.get_int(key)));
        Ok(count)
    }

    /// Lets the collector have the values of anchors that are gone.
    pub(super) fn sweep(lua: &Lua) {
        let slots = &worker().anchors;
        if slots.released.borrow().is_empty() {
            return;
        }
        let Ok(list) = list(lua) else { return };
        let mut released = slots.released.borrow_mut();
        let cleared = released.drain(..).filter(|&key| list.set_int(lua, key, false).is_ok());
        slots.free.borrow_mut().extend(cleared);
    }
}

impl Drop for Anchor {
    fn drop(&mut self) {
        worker().anchors.released.borrow_mut().push(self.0);
    }
}
