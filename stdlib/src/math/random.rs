//! `math.random` and `math.randomseed`.

use std::cell::{RefCell, RefMut};

use semantics::number::{Number, floor};
use semantics::rules::data::Random;

use super::generator::{Additive, Tausworthe, Xoshiro, entropy};
use crate::argument::truncate;
use crate::bit32::Bits;
use crate::prelude::*;

const EMPTY: &str = "interval is empty";

#[inline(always)]
fn generator<T: Default + 'static>(lua: &Lua) -> RefMut<'_, T> {
    lua.extension::<RefCell<T>>().borrow_mut()
}

/// `math.random([[low,] high])`: a float in `[0, 1)`, or a whole number from `low` (or 1) to `high`.
///
/// Every call advances the generator, even one that fails.
#[lua_fn("math.random", versions = V51..)]
pub(super) fn random(lua: &Lua) -> Result<Number> {
    match lua.rules().data.random {
        Random::Xoshiro => unbiased(lua),
        Random::Tausworthe => scaled_unchecked(lua).map(Number::Float),
        Random::Posix => scaled_to_integers(lua),
        Random::RandIntBounds | Random::RandFloatBounds if lua.top() == 0 => {
            scaled_to_floats(lua).map(Number::Float)
        }
        Random::RandIntBounds | Random::RandFloatBounds => {
            scaled_to_floats(lua).map(|whole| semantics::number::stand_in(whole, &lua.rules().number))
        }
    }
}

/// The interval that the arguments give, if there are any.
#[inline(always)]
fn bounds<T>(lua: &Lua, one: T, read: impl Fn(usize) -> Result<T>) -> Result<Option<(T, T)>> {
    match lua.top() {
        0 => Ok(None),
        1 => Ok(Some((one, read(1)?))),
        2 => Ok(Some((read(1)?, read(2)?))),
        _ => Err(lua.error("wrong number of arguments")),
    }
}

#[inline(always)]
fn unbiased(lua: &Lua) -> Result<Number> {
    let mut generator = generator::<Xoshiro>(lua);
    let draw = generator.next();
    Ok(match bounds(lua, 1i64, |slot| lua.arg(slot))? {
        None => Number::Float((draw >> 11) as i64 as f64 / (1u64 << 53) as f64),
        Some((_, 0)) if lua.top() == 1 => Number::Int(draw as i64),
        Some((low, high)) => {
            lua.check(low <= high, 1, EMPTY)?;
            Number::Int(low.wrapping_add_unsigned(generator.at_most(high.abs_diff(low), draw)))
        }
    })
}

#[inline(always)]
fn scaled_to_integers(lua: &Lua) -> Result<Number> {
    let fraction = f64::from(generator::<Additive>(lua).next()) / (f64::from(Additive::MAX) + 1.0);
    let Some((low, high)) = bounds(lua, 1i64, |slot| lua.arg(slot))? else {
        return Ok(Number::Float(fraction));
    };
    lua.check(low <= high, 1, EMPTY)?;
    let span = high.checked_sub(low).ok_or_else(|| lua.arg_error(1, "interval too large"))?;
    Ok(Number::Int(low.wrapping_add((fraction * (span as f64 + 1.0)) as i64)))
}

#[inline(always)]
fn scaled_unchecked(lua: &Lua) -> Result<f64> {
    let fraction = generator::<Tausworthe>(lua).fraction();
    lua.set_top(lua.top().min(2));
    let bounds = bounds(lua, 1.0, |slot| lua.arg::<f64>(slot))?;
    Ok(bounds.map_or(fraction, |(low, high)| floor(fraction * (high - low + 1.0)) + low))
}

#[inline(always)]
fn scaled_to_floats(lua: &Lua) -> Result<f64> {
    let fraction = f64::from(generator::<Additive>(lua).next() % Additive::MAX) / f64::from(Additive::MAX);
    let are_ints = lua.rules().data.random == Random::RandIntBounds;
    let read = |slot| if are_ints { lua.arg::<i32>(slot).map(f64::from) } else { lua.arg(slot) };
    let Some((low, high)) = bounds(lua, 1.0, read)? else { return Ok(fraction) };
    lua.check(low <= high, lua.top(), EMPTY)?;
    let count = match high - low + 1.0 {
        _ if lua.top() == 1 => high,
        count if are_ints => f64::from(count as i64 as i32),
        count => count,
    };
    Ok(floor(fraction * count) + low)
}

/// `math.randomseed([x [, y]])`: restarts the generator.
#[lua_fn("math.randomseed", versions = V51..)]
pub(super) fn randomseed(lua: &Lua) -> Result<Pushed> {
    let (seed, skips_first) = match lua.rules().data.random {
        Random::RandIntBounds => (lua.arg::<i32>(1)? as u32, false),
        Random::RandFloatBounds => (lua.arg::<Bits>(1)?.0, true),
        Random::Posix => (truncate(lua.arg(1)?) as u32, true),
        Random::Tausworthe => {
            *generator(lua) = Tausworthe::new(lua.arg::<Option<f64>>(1)?.unwrap_or_else(|| entropy() as f64));
            return Ok(Pushed(0));
        }
        Random::Xoshiro => {
            let seed: (i64, i64) = match lua.top() {
                0 => (entropy() as i64, entropy() as i64),
                _ => (lua.arg(1)?, lua.arg::<Option<i64>>(2)?.unwrap_or(0)),
            };
            *generator(lua) = Xoshiro::new([seed.0 as u64, seed.1 as u64]);
            return results(lua, seed);
        }
    };
    let mut generator = generator(lua);
    *generator = Additive::new(seed);
    if skips_first {
        generator.next();
    }
    Ok(Pushed(0))
}
