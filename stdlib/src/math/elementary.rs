//! The functions of `math` that take and give floats. They reach the C library's, and so agree with it bit for bit.

use std::f64::consts::PI;

use crate::argument::Argument;
use crate::prelude::*;

/// `math.sqrt(x)`.
#[lua_fn("math.sqrt", versions = V51.., intrinsic = MathSqrt)]
pub(super) fn sqrt(x: f64) -> f64 {
    x.sqrt()
}

/// `math.exp(x)`.
#[lua_fn("math.exp", versions = V51.., intrinsic = MathExp)]
pub(super) fn exp(x: f64) -> f64 {
    x.exp()
}

/// `math.log(x [, base])`.
#[lua_fn("math.log", versions = V51.., intrinsic = MathLog)]
pub(super) fn log(lua: &Lua, x: f64) -> Result<f64> {
    let rules = &lua.rules().data;
    let log =
        |log: fn(f64) -> f64, x: f64| if x < 0.0 && rules.log_nan_is_positive { f64::NAN } else { log(x) };
    Ok(match if rules.log_base { lua.arg::<Option<f64>>(2)? } else { None } {
        None => log(f64::ln, x),
        Some(base) if rules.log_scales_log2 => x.log2() * base.log2().recip(),
        Some(2.0) if rules.log2 => log(f64::log2, x),
        Some(10.0) => x.log10(),
        Some(base) => log(f64::ln, x) / log(f64::ln, base),
    })
}

/// `math.log10(x)`.
#[lua_fn("math.log10", versions = V51, compat = V52..=V54)]
pub(super) fn log10(x: f64) -> f64 {
    x.log10()
}

/// A float and an exponent, checked in the release's order.
#[inline(always)]
fn with_exponent<'a, T: Argument<'a>>(lua: &'a Lua) -> Result<(f64, T)> {
    if lua.rules().data.exponent_checked_first {
        lua.arg::<T>(2)?;
    }
    Ok((lua.arg(1)?, lua.arg(2)?))
}

/// `math.pow(x, y)`.
#[lua_fn("math.pow", versions = V51..=V52, compat = V53..=V54)]
pub(super) fn pow(lua: &Lua) -> Result<f64> {
    with_exponent(lua).map(|(x, y)| x.powf(y))
}

/// `math.frexp(x)`: `m` and `e` such that `x` is `m * 2^e`, with `m` from a half to one.
#[lua_fn("math.frexp", versions = V51..=V52, compat = V53..=V54)]
#[lua_fn("math.frexp", versions = V55..)]
pub(super) fn frexp(x: f64) -> (f64, i32) {
    libm::frexp(x)
}

/// `math.ldexp(m, e)`: `m * 2^e`.
#[lua_fn("math.ldexp", versions = V51..=V52, compat = V53..=V54)]
#[lua_fn("math.ldexp", versions = V55..)]
pub(super) fn ldexp(lua: &Lua) -> Result<f64> {
    with_exponent(lua).map(|(m, e)| libm::ldexp(m, e))
}

/// `math.sin(x)`.
#[lua_fn("math.sin", versions = V51.., intrinsic = MathSin)]
pub(super) fn sin(x: f64) -> f64 {
    x.sin()
}

/// `math.cos(x)`.
#[lua_fn("math.cos", versions = V51.., intrinsic = MathCos)]
pub(super) fn cos(x: f64) -> f64 {
    x.cos()
}

/// `math.tan(x)`.
#[lua_fn("math.tan", versions = V51.., intrinsic = MathTan)]
pub(super) fn tan(x: f64) -> f64 {
    x.tan()
}

/// `math.asin(x)`.
#[lua_fn("math.asin", versions = V51.., intrinsic = MathAsin)]
pub(super) fn asin(x: f64) -> f64 {
    x.asin()
}

/// `math.acos(x)`.
#[lua_fn("math.acos", versions = V51.., intrinsic = MathAcos)]
pub(super) fn acos(x: f64) -> f64 {
    x.acos()
}

/// `math.atan(x)`.
#[lua_fn("math.atan", versions = V51..=V52)]
pub(super) fn atan(x: f64) -> f64 {
    x.atan()
}

/// `math.atan2(y, x)`. The releases check `x` first.
#[lua_fn("math.atan2", versions = V51..=V52)]
pub(super) fn atan2(lua: &Lua) -> Result<f64> {
    let x = lua.arg(2)?;
    Ok(angle(lua.arg(1)?, Some(x)))
}

/// `math.atan(y [, x])`: the angle of the point `(x, y)`.
#[lua_fn("math.atan", versions = V53..)]
#[lua_fn("math.atan2", compat = V53..=V54)]
pub(super) fn angle(y: f64, x: Option<f64>) -> f64 {
    y.atan2(x.unwrap_or(1.0))
}

/// `math.sinh(x)`.
#[lua_fn("math.sinh", versions = V51..=V52, compat = V53..=V54)]
pub(super) fn sinh(x: f64) -> f64 {
    x.sinh()
}

/// `math.cosh(x)`.
#[lua_fn("math.cosh", versions = V51..=V52, compat = V53..=V54)]
pub(super) fn cosh(x: f64) -> f64 {
    x.cosh()
}

/// `math.tanh(x)`.
#[lua_fn("math.tanh", versions = V51..=V52, compat = V53..=V54)]
pub(super) fn tanh(x: f64) -> f64 {
    x.tanh()
}

/// `math.deg(x)`: radians as degrees.
#[lua_fn("math.deg", versions = V51..)]
pub(super) fn deg(lua: &Lua, x: f64) -> f64 {
    if lua.rules().data.deg_divides { x / (PI / 180.0) } else { x * (180.0 / PI) }
}

/// `math.rad(x)`: degrees as radians.
#[lua_fn("math.rad", versions = V51..)]
pub(super) fn rad(x: f64) -> f64 {
    x * (PI / 180.0)
}
