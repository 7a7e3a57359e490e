//! Lists of Lua values that Rust keeps across waits.

use vm::host::Anchor;
use vm::{Lua, Result};

/// The arguments of a timer, or the results of a light thread.
pub struct Values(Box<[Anchor]>);

impl Values {
    /// Keeps the `count` values on top, and pops them.
    pub fn pop(lua: &Lua, count: usize) -> Values {
        let below = lua.top() - count;
        let values = (below + 1..=lua.top()).map(|slot| Anchor::new(lua, lua.get(slot))).collect();
        lua.set_top(below);
        Values(values)
    }

    /// Pushes them, and counts them.
    pub fn push(&self, lua: &Lua) -> Result<usize> {
        if !lua.reserve(self.0.len()) {
            return Err(lua.error("too many values"));
        }
        self.0.iter().for_each(|anchor| lua.push(anchor.value(lua)));
        Ok(self.0.len())
    }
}
