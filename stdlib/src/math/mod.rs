//! The `math` library.

mod elementary;
mod generator;
mod random;

use elementary::*;
pub(crate) use generator::entropy;
use semantics::number::{self, Number};

use crate::argument::to_integer;
use crate::library::Declaration;
use crate::prelude::*;

pub(crate) const LIBRARY: Library = Library { extra_keys: 4, finish, ..Library::new("math", FUNCTIONS) };

#[rustfmt::skip]
const FUNCTIONS: &[Declaration] = &[
    ABS, CEIL, FLOOR, FMOD, MODF, MAX, MIN, TOINTEGER, TYPE, ULT,
    SQRT, EXP, LOG, LOG10, POW, FREXP, LDEXP,
    SIN, COS, TAN, ASIN, ACOS, ATAN, ATAN2, ANGLE, SINH, COSH, TANH, DEG, RAD,
    random::RANDOM, random::RANDOMSEED,
];

fn finish<'a>(lua: &'a Lua, math: Table<'a>) -> Result<()> {
    math.set_field(lua, "pi", std::f64::consts::PI)?;
    math.set_field(lua, "huge", f64::INFINITY)?;
    if lua.rules().number.integers && !lua.rules().number.integers_stand_in {
        math.set_field(lua, "maxinteger", lua.integer(i64::MAX))?;
        math.set_field(lua, "mininteger", lua.integer(i64::MIN))?;
    }
    Ok(())
}

/// Rounds the first argument. The result is an integer where one can hold it.
#[inline(always)]
fn rounded(lua: &Lua, round: impl Fn(f64) -> f64) -> Result<Number> {
    if let Value::Int(n) = lua.get(1) {
        return Ok(Number::Int(n));
    }
    let whole = round(lua.arg(1)?);
    Ok(number::float_to_int(whole)
        .filter(|_| lua.rules().number.integers)
        .map_or(Number::Float(whole), Number::Int))
}

/// `math.abs(x)`.
#[lua_fn("math.abs", versions = V51.., intrinsic = MathAbs)]
fn abs(lua: &Lua, x: f64) -> Number {
    if let Value::Int(n) = lua.get(1) { Number::Int(n.wrapping_abs()) } else { Number::Float(x.abs()) }
}

/// `math.ceil(x)`.
#[lua_fn("math.ceil", versions = V51.., intrinsic = MathCeil)]
fn ceil(lua: &Lua) -> Result<Number> {
    rounded(lua, |x| -number::floor(-x))
}

/// `math.floor(x)`.
#[lua_fn("math.floor", versions = V51.., intrinsic = MathFloor)]
fn floor(lua: &Lua) -> Result<Number> {
    rounded(lua, number::floor)
}

/// `math.modf(x)`: the whole and the fractional part of `x`.
#[lua_fn("math.modf", versions = V51..)]
fn modf(lua: &Lua, x: f64) -> Result<(Number, f64)> {
    let whole = number::floor(x.abs()).copysign(x);
    let fraction = match () {
        () if x != whole => x - whole,
        () if lua.rules().number.marks_whole_floats => 0.0,
        () => 0f64.copysign(x),
    };
    Ok((rounded(lua, |_| whole)?, fraction))
}

/// `math.fmod(x, y)`: the remainder of a division that rounds towards zero.
#[lua_fn("math.fmod", versions = V51..)]
#[lua_fn("math.mod", compat = V51, luajit = false)]
fn fmod(lua: &Lua) -> Result<Number> {
    if let (Value::Int(x), Value::Int(y)) = (lua.get(1), lua.get(2)) {
        lua.check(y != 0, 2, "zero")?;
        return Ok(Number::Int(x.wrapping_rem(y)));
    }
    // The releases check the second argument first.
    let y = lua.arg(2)?;
    Ok(Number::Float(number::truncated_remainder(lua.arg(1)?, y)))
}

/// `math.max(x, ...)`.
#[lua_fn("math.max", versions = V51.., intrinsic = MathMax)]
fn max(lua: &mut Lua) -> Result<usize> {
    extreme(lua, |best, other| [best, other])
}

/// `math.min(x, ...)`.
#[lua_fn("math.min", versions = V51.., intrinsic = MathMin)]
fn min(lua: &mut Lua) -> Result<usize> {
    extreme(lua, |best, other| [other, best])
}

/// Returns the best argument. Another beats the best so far if their slots, as `arrange` puts them, are in order.
#[inline(always)]
fn extreme(lua: &mut Lua, arrange: impl Fn(usize, usize) -> [usize; 2]) -> Result<usize> {
    if lua.rules().data.extremes_compare_values {
        lua.arg::<Value>(1)?;
    } else {
        let mut others = (1..lua.top().max(1) + 1).filter(|&slot| lua.get(slot).as_number().is_none());
        others.try_for_each(|slot| lua.arg::<f64>(slot).map(|x| lua.set(slot, x)))?;
    }
    let mut best = 1;
    for other in 2..lua.top() + 1 {
        let [low, high] = arrange(best, other);
        if lua.less(low, high)? {
            best = other;
        }
    }
    lua.get(best).push_all(lua)
}

/// `math.tointeger(x)`: the integer equal to `x`, or nil.
#[lua_fn("math.tointeger", versions = V53..)]
fn tointeger<'a>(lua: &'a Lua, x: Value<'a>) -> Option<i64> {
    to_integer(lua, x)
}

/// `math.type(x)`: the subtype of a number, or nil.
#[lua_fn("math.type", versions = V53.., intrinsic = MathType)]
fn r#type(x: Value<'_>) -> Option<&'static str> {
    match x {
        Value::Int(_) => Some("integer"),
        Value::Float(_) => Some("float"),
        _ => None,
    }
}

/// `math.ult(m, n)`: whether `m < n` as unsigned integers.
#[lua_fn("math.ult", versions = V53..)]
fn ult(m: i64, n: i64) -> bool {
    (m as u64) < n as u64
}
