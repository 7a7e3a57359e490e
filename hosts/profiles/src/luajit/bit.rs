//! `bit`: results are signed and have 32 bits, or 64 when an operand is C data.

use stdlib::kit::*;

use super::Wide;

pub const FUNCTIONS: &[Declaration] =
    &[TOBIT, TOHEX, BNOT, BAND, BOR, BXOR, LSHIFT, RSHIFT, ARSHIFT, ROL, ROR, BSWAP];

#[derive(Clone, Copy)]
enum Operand {
    Narrow(i32),
    Wide(Wide),
}

impl Argument<'_> for Operand {
    #[inline(always)]
    fn read(lua: &Lua, slot: usize) -> Result<Self> {
        match lua.get(slot) {
            value @ Value::CData(_) => {
                Wide::of(value).map(Operand::Wide).ok_or_else(|| lua.type_error(slot, "number"))
            }
            _ => lua.arg(slot).map(|Bits(bits)| Operand::Narrow(bits as i32)),
        }
    }
}

impl<'a> IntoValue<'a> for Operand {
    #[inline(always)]
    fn into_value(self, lua: &'a Lua) -> Result<Value<'a>> {
        match self {
            Operand::Narrow(bits) => bits.into_value(lua),
            Operand::Wide(wide) => wide.into_value(lua),
        }
    }
}

impl Operand {
    #[inline(always)]
    fn map(self, narrow: impl FnOnce(u32) -> u32, wide: impl FnOnce(u64) -> u64) -> Operand {
        match self {
            Operand::Narrow(bits) => Operand::Narrow(narrow(bits as u32) as i32),
            Operand::Wide(number) => Operand::Wide(Wide { bits: wide(number.bits), ..number }),
        }
    }

    #[inline(always)]
    fn low(self) -> u32 {
        match self {
            Operand::Narrow(bits) => bits as u32,
            Operand::Wide(number) => number.bits as u32,
        }
    }
}

#[inline(always)]
fn combine(lua: &Lua, op: impl Fn(u64, u64) -> u64) -> Result<Operand> {
    let slots = 1..lua.top().max(1) + 1;
    if !slots.clone().any(|slot| matches!(lua.get(slot), Value::CData(_))) {
        let low = |slot| lua.arg(slot).map(|Bits(bits)| u64::from(bits));
        return slots
            .skip(1)
            .try_fold(low(1)?, |bits, slot| Ok(op(bits, low(slot)?)))
            .map(|bits| Operand::Narrow(bits as i32));
    }
    let wide = |slot| {
        let value = lua.to_number(lua.get(slot)).map_or(lua.get(slot), Into::into);
        Wide::of(value).ok_or_else(|| lua.type_error(slot, "number"))
    };
    let join =
        |a: Wide, b: Wide| Wide { bits: op(a.bits, b.bits), is_unsigned: a.is_unsigned || b.is_unsigned };
    slots.skip(1).try_fold(wide(1)?, |all, slot| Ok(join(all, wide(slot)?))).map(Operand::Wide)
}

#[lua_fn("bit.band", intrinsic = BitAnd)]
fn band(lua: &Lua) -> Result<Operand> {
    combine(lua, |a, b| a & b)
}

#[lua_fn("bit.bor", intrinsic = BitOr)]
fn bor(lua: &Lua) -> Result<Operand> {
    combine(lua, |a, b| a | b)
}

#[lua_fn("bit.bxor", intrinsic = BitXor)]
fn bxor(lua: &Lua) -> Result<Operand> {
    combine(lua, |a, b| a ^ b)
}

#[lua_fn("bit.tobit", intrinsic = BitNormalise)]
fn tobit(x: Operand) -> i32 {
    x.low() as i32
}

#[lua_fn("bit.bnot", intrinsic = BitNot)]
fn bnot(x: Operand) -> Operand {
    x.map(|x| !x, |x| !x)
}

#[lua_fn("bit.bswap", intrinsic = BitSwap)]
fn bswap(x: Operand) -> Operand {
    x.map(u32::swap_bytes, u64::swap_bytes)
}

#[lua_fn("bit.lshift", intrinsic = BitShiftLeft)]
fn lshift(x: Operand, count: Operand) -> Operand {
    x.map(|x| x.wrapping_shl(count.low()), |x| x.wrapping_shl(count.low()))
}

#[lua_fn("bit.rshift", intrinsic = BitShiftRight)]
fn rshift(x: Operand, count: Operand) -> Operand {
    x.map(|x| x.wrapping_shr(count.low()), |x| x.wrapping_shr(count.low()))
}

#[lua_fn("bit.arshift", intrinsic = BitShiftRightSigned)]
fn arshift(x: Operand, count: Operand) -> Operand {
    x.map(|x| (x as i32).wrapping_shr(count.low()) as u32, |x| (x as i64).wrapping_shr(count.low()) as u64)
}

#[lua_fn("bit.rol", intrinsic = BitRotateLeft)]
fn rol(x: Operand, count: Operand) -> Operand {
    x.map(|x| x.rotate_left(count.low()), |x| x.rotate_left(count.low()))
}

#[lua_fn("bit.ror", intrinsic = BitRotateRight)]
fn ror(x: Operand, count: Operand) -> Operand {
    x.map(|x| x.rotate_right(count.low()), |x| x.rotate_right(count.low()))
}

/// `bit.tohex(x [, digits])`: a negative number of digits asks for capitals.
#[lua_fn("bit.tohex")]
fn tohex(x: Operand, digits: Option<Operand>) -> Vec<u8> {
    const MAX_DIGITS: u32 = 254;
    let (bits, usual) = if let Operand::Wide(number) = x { (number.bits, 16) } else { (x.low().into(), 8) };
    let digits = digits.map_or(usual, |digits| digits.low() as i32);
    let alphabet = if digits < 0 { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
    let places = (0..digits.unsigned_abs().min(MAX_DIGITS)).rev();
    places.map(|place| alphabet[bits.unbounded_shr(4 * place) as usize & 15]).collect()
}
