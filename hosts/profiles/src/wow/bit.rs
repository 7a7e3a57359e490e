//! The game's `bit`: operands keep their low 32 bits, and most results are unsigned.

use stdlib::kit::*;

pub const FUNCTIONS: &[Declaration] = &[BAND, BOR, BXOR, BNOT, LSHIFT, RSHIFT, ARSHIFT, MODULO];

#[inline(always)]
fn combine(lua: &Lua, op: impl Fn(i32, i32) -> i32) -> Result<u32> {
    (2..lua.top() + 1)
        .try_fold(lua.arg(1)?, |bits, slot| Ok(op(bits, lua.arg(slot)?)))
        .map(i32::cast_unsigned)
}

#[lua_fn("bit.band", intrinsic = BitAnd)]
fn band(lua: &Lua) -> Result<u32> {
    combine(lua, |a, b| a & b)
}

#[lua_fn("bit.bor", intrinsic = BitOr)]
fn bor(lua: &Lua) -> Result<u32> {
    combine(lua, |a, b| a | b)
}

#[lua_fn("bit.bxor", intrinsic = BitXor)]
fn bxor(lua: &Lua) -> Result<u32> {
    combine(lua, |a, b| a ^ b)
}

#[lua_fn("bit.bnot", intrinsic = BitNot)]
fn bnot(x: i32) -> u32 {
    !x as u32
}

/// A count is taken modulo 32, as the game's processors take it.
#[lua_fn("bit.lshift", intrinsic = BitShiftLeft)]
fn lshift(x: i32, count: i32) -> u32 {
    (x as u32).wrapping_shl(count as u32)
}

#[lua_fn("bit.rshift", intrinsic = BitShiftRight)]
fn rshift(x: i32, count: i32) -> u32 {
    (x as u32).wrapping_shr(count as u32)
}

#[lua_fn("bit.arshift")]
fn arshift(x: i32, count: i32) -> i32 {
    x.wrapping_shr(count as u32)
}

#[lua_fn("bit.mod")]
fn modulo(lua: &Lua, x: i32, divisor: i32) -> Result<i32> {
    lua.check(divisor != 0, 2, "zero")?;
    Ok(x.wrapping_rem(divisor))
}
