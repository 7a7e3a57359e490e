//! The `table` library.

mod by_keys;
mod comparator;
mod legacy;
mod list;
mod quicksort;
mod sort;
mod unstable;

use legacy::{FOREACH, FOREACHI, GETN, MAXN, SETN};
use list::{EDIT, List, Order, READ, READ_ALL, WRITE};
use sort::SORT;
use vm::Elements;

use crate::buffer::Buffer;
use crate::prelude::*;

pub(crate) const LIBRARY: Library = Library::new(
    "table",
    &[CONCAT, CREATE, INSERT, MOVE, PACK, REMOVE, SORT, UNPACK, FOREACH, FOREACHI, GETN, MAXN, SETN],
);

const OUT_OF_BOUNDS: &str = "position out of bounds";

#[inline(always)]
fn optional_index(lua: &Lua, slot: usize) -> Result<Option<i64>> {
    Ok(lua.arg::<Option<Int>>(slot)?.map(|Int(index)| index))
}

/// How many indices there are from `start` up to, but without, `end`.
#[inline(always)]
fn distance(start: i64, end: i64) -> u64 {
    if start < end { end.abs_diff(start) } else { 0 }
}

/// `table.insert(list, [position,] value)`: adds an element, at the end unless told where.
#[lua_fn("table.insert", versions = V51.., intrinsic = TableInsert)]
fn insert(lua: &mut Lua) -> Result<usize> {
    let list = List::argument(lua, 1, EDIT)?;
    let len = list.len(lua)?;
    let end = len.wrapping_add(1);
    let position = match lua.top() {
        2 => end,
        3 => {
            let Int(position) = lua.arg(2)?;
            let is_inside = position.wrapping_sub(1).cast_unsigned() < end.cast_unsigned();
            lua.check(is_inside || !lua.rules().data.checks_list_position, 2, OUT_OF_BOUNDS)?;
            position
        }
        _ => return Err(lua.error("wrong number of arguments to 'insert'")),
    };
    if position < end {
        // Once the last element has made the list longer, the others can move within it all at once.
        list.push(lua, len)?;
        list.store(lua, end)?;
        list.copy(lua, position, list, position + 1, distance(position, len), Order::LastToFirst)?;
    }
    list.store(lua, position)?;
    Ok(0)
}

/// `table.remove(list [, position])`: takes out an element, the last unless told which, and returns it.
#[lua_fn("table.remove", versions = V51.., intrinsic = TableRemove)]
fn remove(lua: &mut Lua) -> Result<usize> {
    let list = List::argument(lua, 1, EDIT)?;
    let len = list.len_by_operator(lua)?;
    let position = optional_index(lua, 2)?.unwrap_or(len);
    let rules = &lua.rules().data;
    if rules.checks_list_position {
        let is_inside = position == len || position.wrapping_sub(1).cast_unsigned() <= len.cast_unsigned();
        lua.check(is_inside, rules.remove_blames, OUT_OF_BOUNDS)?;
    } else if !(1..=len).contains(&position) {
        return Ok(0);
    }
    list.push(lua, position)?;
    list.copy(lua, position.wrapping_add(1), list, position, distance(position, len), Order::FirstToLast)?;
    lua.push(Value::Nil);
    list.store(lua, position.max(len))?;
    Ok(1)
}

/// `table.move(source, first, last, to [, target])`: copies elements, and returns the target.
#[lua_fn("table.move", versions = V53.., luajit = true)]
fn r#move(lua: &mut Lua) -> Result<usize> {
    let (first, last, to): (i64, i64, i64) = (lua.arg(2)?, lua.arg(3)?, lua.arg(4)?);
    let source = List::argument(lua, 1, READ)?;
    let target = List::argument(lua, if lua.get(5).is_nil() { 1 } else { 5 }, WRITE)?;
    if first <= last {
        let span = distance(first, last);
        lua.check(span < i64::MAX as u64, 3, "too many elements to move")?;
        lua.check(to.checked_add_unsigned(span).is_some(), 4, "destination wrap around")?;
        let overlaps = first < to && to <= last && (source == target || source.equals(lua, target)?);
        source.copy(
            lua,
            first,
            target,
            to,
            span + 1,
            if overlaps { Order::LastToFirst } else { Order::FirstToLast },
        )?;
    }
    lua.get(target.0).push_all(lua)
}

/// `table.concat(list [, separator [, first [, last]]])`: the elements joined into a string.
#[lua_fn("table.concat", versions = V51.., retried)]
fn concat(lua: &mut Lua) -> Result<usize> {
    fn separator(lua: &Lua) -> Result<&[u8]> {
        lua.arg(2).map(Option::unwrap_or_default)
    }
    // The versions that take any value as a list measure it first, whether or not they need to.
    let measured = if lua.rules().data.table_metamethods {
        Some(List::argument(lua, 1, READ_ALL)?.len(lua)?)
    } else {
        None
    };
    separator(lua)?;
    let list = List::argument(lua, 1, READ)?;
    let first = optional_index(lua, 3)?.unwrap_or(1);
    let last = optional_index(lua, 4)?.or(measured).map_or_else(|| list.len(lua), Ok)?;

    let elements = list.elements(lua, first, last);
    if let Some(text) = elements.and_then(|elements| join_strings(lua, elements, separator(lua).ok()?)) {
        return text.push_all(lua);
    }
    let mut text = Buffer::new();
    if let Some(elements) = elements {
        let separator = separator(lua)?;
        for (element, index) in elements.values().zip(first..) {
            join(lua, &mut text, if index == first { b"" } else { separator }, index, element)?;
        }
    } else {
        for index in first..=last {
            list.push(lua, index)?;
            let element = lua.pop();
            join(lua, &mut text, if index == first { b"" } else { separator(lua)? }, index, element)?;
        }
    }
    text.to_str(lua).push_all(lua)
}

/// Measures the elements and copies them straight into the result, if all are strings.
fn join_strings<'a>(lua: &'a Lua, elements: Elements<'a>, separator: &[u8]) -> Option<Result<Str<'a>>> {
    let texts = || {
        elements
            .values()
            .map(|element| if let Value::Str(text) = element { Some(text.as_bytes()) } else { None })
    };
    let len = texts().try_fold(0usize, |len, text| len.checked_add(text?.len() + separator.len()))?;
    Some(lua.write_string(len - separator.len(), |joined| {
        for text in texts().flatten() {
            lua.spend(1)?;
            joined.push(text);
            if !separator.is_empty() && joined.remaining() > 0 {
                joined.push(separator);
            }
        }
        Ok(())
    }))
}

#[inline(always)]
fn join(lua: &Lua, text: &mut Buffer, separator: &[u8], index: i64, element: Value<'_>) -> Result<()> {
    lua.spend(1)?;
    text.extend(lua, separator)?;
    if text.append(lua, element)? {
        return Ok(());
    }
    let index = if lua.rules().data.concat_message_narrows { i64::from(index as i32) } else { index };
    Err(lua.error(format!("invalid value ({}) at index {index} in table for 'concat'", element.type_name())))
}

/// `table.pack(...)`: a list of the arguments, with their number in the field `n`.
#[lua_fn("table.pack", versions = V52.., luajit_52 = true, retried)]
fn pack(lua: &Lua) -> Result<Table<'_>> {
    let count = lua.top();
    let list = lua.list_of_stack(1)?;
    list.set_field(lua, "n", lua.integer(count as i64))?;
    Ok(list)
}

/// `unpack`, where that is part of the basic library.
#[lua_fn("unpack", versions = V51, intrinsic = TableUnpack)]
pub(crate) fn basic_unpack(lua: &mut Lua) -> Result<usize> {
    (UNPACK.body)(lua)
}

/// `table.unpack(list [, first [, last]])`: the elements, as separate results.
#[lua_fn("table.unpack", versions = V52.., luajit_52 = true, intrinsic = TableUnpack)]
#[lua_fn("unpack", compat = V52, luajit_52 = true)]
fn unpack(lua: &mut Lua) -> Result<usize> {
    let list = if lua.rules().data.table_metamethods { List(1) } else { List::argument(lua, 1, READ)? };
    let first = optional_index(lua, 2)?.unwrap_or(1);
    let last = optional_index(lua, 3)?.map_or_else(|| list.len(lua), Ok)?;
    if first > last {
        return Ok(0);
    }
    let count = i32::try_from(distance(first, last)).ok().map(|distance| distance as usize + 1);
    let count =
        count.filter(|&count| lua.reserve(count)).ok_or_else(|| lua.error("too many results to unpack"))?;
    match list.elements(lua, first, last) {
        Some(elements) => lua.push_elements(elements),
        None => (0..count).try_for_each(|offset| list.push(lua, first + offset as i64))?,
    }
    Ok(count)
}

/// `table.create(elements [, fields])`: an empty table with room for so many.
#[lua_fn("table.create", versions = V55.., retried)]
fn create(lua: &Lua, elements: i64, fields: Option<i64>) -> Result<Table<'_>> {
    let size =
        |slot, n| lua.check((0..=i32::MAX.into()).contains(&n), slot, "out of range").map(|()| n as usize);
    lua.table(size(1, elements)?, size(2, fields.unwrap_or(0))?)
}
