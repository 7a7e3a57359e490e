//! `table.sort`.

use std::cmp::Ordering;

use vm::{Reservation, Unwind};

use super::by_keys;
use super::comparator::Comparator;
use super::list::{EDIT, List};
use super::quicksort::{self, Hand, Sequence};
use super::unstable::sort_unstable;
use crate::prelude::*;

const LIST: List = List(1);
const ORDER: usize = 2;

/// `table.sort(list [, less])`: sorts in place.
#[lua_fn("table.sort", versions = V51..)]
pub(super) fn sort(lua: &mut Lua) -> Result<usize> {
    let len = List::argument(lua, LIST.0, EDIT)?.len(lua)?;
    let rules = lua.rules().data;
    if len <= 1 && !rules.sort_always_checks_order {
        return Ok(0);
    }
    lua.check(len < i32::MAX.into() || rules.sort_always_checks_order, 1, "array too big")?;
    let has_order = lua.arg::<Option<Function>>(ORDER)?.is_some();
    if sort_unobserved(lua, len)? {
        return Ok(0);
    }
    lua.set_top(ORDER);
    lua.set_top(slot(Hand::Right));
    quicksort::sort(OnStack { lua, has_order }, len, &rules)?;
    Ok(0)
}

/// Sorts by faster means if nothing could tell the means. Returns false, having done nothing, otherwise.
fn sort_unobserved(lua: &Lua, len: i64) -> Result<bool> {
    /// Calling an order function for fewer elements costs less than looking into it.
    const WORTH_A_LOOK: i64 = 12;
    let Value::Table(table) = lua.get(LIST.0) else { return Ok(false) };
    let order = match lua.get(ORDER) {
        Value::Function(function) => {
            (len >= WORTH_A_LOOK).then(|| Comparator::of(lua, table, function)).flatten()
        }
        _ if sort_as_keys(lua, table, len)? => return Ok(true),
        _ => Some(Comparator::ascending(table)),
    };
    order.map_or(Ok(false), |order| by_keys::sort(lua, table, len, &order))
}

/// Sorts elements that are their own keys, and the same if they tie: integers, floats other than NaN and -0, or
/// strings too few to repay the preparations of `by_keys`.
fn sort_as_keys<'a>(lua: &'a Lua, table: Table<'a>, len: i64) -> Result<bool> {
    const FEW_STRINGS: i64 = 64;
    match table.get_int(1) {
        Value::Int(_) => sort_keys(lua, table, len, i64::cmp, Value::Int, |element| match element {
            Value::Int(n) => Some(n),
            _ => None,
        }),
        Value::Float(_) => {
            let to_float = |key| Value::Float(f64::from_bits(flip_negative(key) as u64));
            sort_keys(lua, table, len, i64::cmp, to_float, |element| match element {
                Value::Float(x) if !x.is_nan() && x.to_bits() != (-0f64).to_bits() => {
                    Some(flip_negative(x.to_bits() as i64))
                }
                _ => None,
            })
        }
        Value::Str(_) if len <= FEW_STRINGS && lua.has_c_locale() => {
            let to_key = |element| match element {
                Value::Str(string) => Some((by_keys::chunk(string.as_bytes()), string)),
                _ => None,
            };
            let compare = |a: &(u64, Str), b: &(u64, Str)| {
                a.0.cmp(&b.0).then_with(|| a.1.as_bytes().cmp(b.1.as_bytes()))
            };
            sort_keys(lua, table, len, compare, |(_, string)| string.into(), to_key)
        }
        _ => Ok(false),
    }
}

/// Turns the bits of a float into an integer that orders as the float does, and back.
fn flip_negative(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

fn sort_keys<'a, Key>(
    lua: &'a Lua,
    table: Table<'a>,
    len: i64,
    compare: impl Fn(&Key, &Key) -> Ordering,
    to_element: impl Fn(Key) -> Value<'a>,
    to_key: impl Fn(Value<'a>) -> Option<Key>,
) -> Result<bool> {
    let (mut keys, count, mut memory) = (Vec::new(), len.max(0) as usize, Reservation::default());
    if table.get_int(len).is_nil()
        || !lua.try_reserve_memory(&mut memory, count.saturating_mul(size_of::<Key>()))
        || keys.try_reserve_exact(count).is_err()
    {
        return Ok(false);
    }
    keys.extend((1..len + 1).map_while(|index| to_key(table.get_int(index))));
    if keys.len() as i64 != len {
        return Ok(false);
    }
    sort_unstable(lua, &mut keys, &compare)?;
    keys.into_iter().zip(1..).try_for_each(|(key, index)| table.set_int(lua, index, to_element(key)))?;
    Ok(true)
}

/// The list, with the elements in hand kept on the stack, where the collector sees them.
struct OnStack<'a> {
    lua: &'a mut Lua,
    has_order: bool,
}

#[inline(always)]
fn slot(hand: Hand) -> usize {
    ORDER + 1 + hand as usize
}

impl OnStack<'_> {
    #[inline(never)]
    fn read_sparse(&mut self, hand: Hand, index: i64) -> Result<()> {
        LIST.push(self.lua, index)?;
        self.lua.set(slot(hand), self.lua.pop());
        Ok(())
    }

    #[inline(never)]
    fn write_sparse(&mut self, index: i64, hand: Hand) -> Result<()> {
        self.lua.push(self.lua.get(slot(hand)));
        LIST.store(self.lua, index)
    }
}

impl Sequence for OnStack<'_> {
    type Error = Unwind;

    #[inline(always)]
    fn read(&mut self, hand: Hand, index: i64) -> Result<()> {
        if self.lua.load_dense(LIST.0, index, slot(hand)) { Ok(()) } else { self.read_sparse(hand, index) }
    }

    #[inline(always)]
    fn write(&mut self, index: i64, hand: Hand) -> Result<()> {
        if self.lua.store_dense(LIST.0, index, slot(hand)) { Ok(()) } else { self.write_sparse(index, hand) }
    }

    #[inline(always)]
    fn less(&mut self, a: Hand, b: Hand) -> Result<bool> {
        self.lua.spend(1)?;
        if self.has_order {
            self.lua.call_predicate(ORDER, [slot(a), slot(b)])
        } else {
            self.lua.less(slot(a), slot(b))
        }
    }

    fn invalid_order(&mut self) -> Unwind {
        self.lua.error("invalid order function for sorting")
    }
}
