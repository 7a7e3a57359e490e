//! The `bit32` library.

use semantics::LuaVersion::{V52, V53};
use semantics::number::shift_left;

use crate::argument::Argument;
use crate::library::{Availability, Versions};
use crate::prelude::*;

pub(crate) const LIBRARY: Library = Library {
    availability: Availability {
        versions: Versions::ALL.since(V52).until(V52),
        compat: Versions::ALL.since(V53).until(V53),
        ..Availability::ALWAYS
    },
    ..Library::new(
        "bit32",
        &[ARSHIFT, BAND, BNOT, BOR, BTEST, BXOR, EXTRACT, LROTATE, LSHIFT, REPLACE, RROTATE, RSHIFT],
    )
};

/// A number modulo 2^32.
#[derive(Clone, Copy, Debug)]
pub struct Bits(pub u32);

impl Argument<'_> for Bits {
    #[inline(always)]
    fn read(lua: &Lua, slot: usize) -> Result<Self> {
        Ok(Self(if !lua.rules().library.integer_arguments_truncate {
            lua.arg::<i64>(slot)? as u32
        } else {
            semantics::number::nearest_low_bits(lua.arg(slot)?)
        }))
    }
}

#[inline(always)]
fn combine(lua: &Lua, identity: u32, op: impl Fn(u32, u32) -> u32) -> Result<u32> {
    (1..lua.top() + 1).try_fold(identity, |bits, slot| Ok(op(bits, lua.arg::<Bits>(slot)?.0)))
}

/// The operands of a shift or a rotation. The releases check the second first.
#[inline(always)]
fn displaced(lua: &Lua) -> Result<(u32, i64)> {
    let Int(displacement) = lua.arg(2)?;
    Ok((lua.arg::<Bits>(1)?.0, displacement))
}

/// The first bit and the mask of the field that the arguments from `slot` on describe.
#[inline(always)]
fn field(lua: &Lua, slot: usize) -> Result<(i64, u32)> {
    let Int(first) = lua.arg(slot)?;
    let Int(width) = lua.arg::<Option<Int>>(slot + 1)?.unwrap_or(Int(1));
    lua.check(first >= 0, slot, "field cannot be negative")?;
    lua.check(width > 0, slot + 1, "width must be positive")?;
    if first.saturating_add(width) > 32 {
        return Err(lua.error("trying to access non-existent bits"));
    }
    Ok((first, u32::MAX >> (32 - width) << first))
}

/// `bit32.band(...)`.
#[lua_fn("bit32.band", versions = V52, compat = V53, intrinsic = BitAnd)]
fn band(lua: &Lua) -> Result<u32> {
    combine(lua, u32::MAX, |a, b| a & b)
}

/// `bit32.bor(...)`.
#[lua_fn("bit32.bor", versions = V52, compat = V53, intrinsic = BitOr)]
fn bor(lua: &Lua) -> Result<u32> {
    combine(lua, 0, |a, b| a | b)
}

/// `bit32.bxor(...)`.
#[lua_fn("bit32.bxor", versions = V52, compat = V53, intrinsic = BitXor)]
fn bxor(lua: &Lua) -> Result<u32> {
    combine(lua, 0, |a, b| a ^ b)
}

/// `bit32.btest(...)`: whether the arguments have a bit in common.
#[lua_fn("bit32.btest", versions = V52, compat = V53)]
fn btest(lua: &Lua) -> Result<bool> {
    Ok(band(lua)? != 0)
}

/// `bit32.bnot(x)`.
#[lua_fn("bit32.bnot", versions = V52, compat = V53, intrinsic = BitNot)]
fn bnot(Bits(x): Bits) -> u32 {
    !x
}

/// `bit32.lshift(x, n)`.
#[lua_fn("bit32.lshift", versions = V52, compat = V53, intrinsic = BitShiftLeft)]
fn lshift(lua: &Lua) -> Result<u32> {
    displaced(lua).map(|(x, n)| shift_left(x.into(), n) as u32)
}

/// `bit32.rshift(x, n)`.
#[lua_fn("bit32.rshift", versions = V52, compat = V53, intrinsic = BitShiftRight)]
fn rshift(lua: &Lua) -> Result<u32> {
    displaced(lua).map(|(x, n)| shift_left(x.into(), n.saturating_neg()) as u32)
}

/// `bit32.arshift(x, n)`: a right shift that copies the top bit.
#[lua_fn("bit32.arshift", versions = V52, compat = V53, intrinsic = BitShiftRightSigned)]
fn arshift(Bits(x): Bits, Int(n): Int) -> u32 {
    if n >= 0 { (x as i32 >> n.min(31)) as u32 } else { shift_left(x.into(), n.saturating_neg()) as u32 }
}

/// `bit32.lrotate(x, n)`.
#[lua_fn("bit32.lrotate", versions = V52, compat = V53, intrinsic = BitRotateLeft)]
fn lrotate(lua: &Lua) -> Result<u32> {
    displaced(lua).map(|(x, n)| x.rotate_left(n as u32))
}

/// `bit32.rrotate(x, n)`.
#[lua_fn("bit32.rrotate", versions = V52, compat = V53, intrinsic = BitRotateRight)]
fn rrotate(lua: &Lua) -> Result<u32> {
    displaced(lua).map(|(x, n)| x.rotate_right(n as u32))
}

/// `bit32.extract(x, first [, width])`: a field of `x`.
#[lua_fn("bit32.extract", versions = V52, compat = V53)]
fn extract(lua: &Lua, Bits(x): Bits) -> Result<u32> {
    field(lua, 2).map(|(first, mask)| (x & mask) >> first)
}

/// `bit32.replace(x, value, first [, width])`: `x` with `value` in a field.
#[lua_fn("bit32.replace", versions = V52, compat = V53)]
fn replace(lua: &Lua, Bits(x): Bits, Bits(value): Bits) -> Result<u32> {
    field(lua, 3).map(|(first, mask)| (x & !mask) | ((value << first) & mask))
}
