//! The standard library's sort, in pieces that a halt can come between.

use std::cmp::Ordering;

use vm::{Lua, Result};

/// Sorting this many takes a few milliseconds.
const PIECE: usize = 1 << 16;

pub(super) fn sort_unstable<T>(
    lua: &Lua,
    items: &mut [T],
    compare: impl Fn(&T, &T) -> Ordering + Copy,
) -> Result<()> {
    if items.len() <= PIECE || !lua.may_halt() {
        lua.spend(items.len() * items.len().max(1).ilog2() as usize)?;
        items.sort_unstable_by(compare);
        return Ok(());
    }
    lua.spend(items.len())?;
    let (lower, _, upper) = items.select_nth_unstable_by(items.len() / 2, compare);
    sort_unstable(lua, lower, compare)?;
    sort_unstable(lua, upper, compare)
}
