//! `require`.

use semantics::bytes;

use super::{module_name, push_package_field};
use crate::field::{pop_into_field, push_field};
use crate::library::LOADED;
use crate::prelude::*;

/// Its address marks a module that is being loaded.
static LOADING: u8 = 0;

/// `require(name)`.
#[lua_fn("require", versions = V51.., upvalue = package_table)]
pub(super) fn require(lua: &mut Lua) -> Result<usize> {
    const LOADED_SLOT: usize = 2;
    let loading = Value::LightUserdata(&raw const LOADING as usize);
    let loaded = lua.registry().get_field(lua, LOADED);
    // Functions often require a module each time that they run.
    if let (Value::Table(loaded), Value::Str(name)) = (loaded, lua.get(1))
        && let module @ Value::Table(_) = loaded.get(name)
        && bytes::find(0, name.as_bytes()).is_none()
    {
        return module.push_all(lua);
    }
    let name = module_name(lua)?;
    lua.set_top(1);
    lua.push(loaded);
    push_field(lua, LOADED_SLOT, &name)?;
    if lua.peek(0).raw_equals(loading) {
        return Err(lua.error(bytes!["loop or previous error loading module '", name, "'"]));
    }
    if lua.peek(0).is_truthy() {
        return Ok(1);
    }

    let rules = lua.rules().library;
    find_loader(lua, &name)?;
    let data = lua.top();
    if rules.require_detects_loops {
        lua.push(loading);
        pop_into_field(lua, LOADED_SLOT, &name)?;
    }
    (lua.get(data - 1), lua.get(1)).push_all(lua)?;
    if rules.loader_data {
        lua.push(lua.get(data));
    }
    lua.call(1 + usize::from(rules.loader_data), Results::Exactly(1))?;
    if !lua.peek(0).is_nil() {
        pop_into_field(lua, LOADED_SLOT, &name)?;
    }

    push_field(lua, LOADED_SLOT, &name)?;
    if lua.peek(0).raw_equals(if rules.require_detects_loops { loading } else { Value::Nil }) {
        (true, true).push_all(lua)?;
        pop_into_field(lua, LOADED_SLOT, &name)?;
    }
    if rules.require_returns_loader_data { (lua.pop(), lua.get(data)).push_all(lua) } else { Ok(1) }
}

fn package_table<'a>(_: &'a Lua, package: Table<'a>) -> Result<Value<'a>> {
    Ok(package.into())
}

/// Asks each searcher in turn, and leaves on top the first loader offered, then its data.
fn find_loader(lua: &mut Lua, name: &[u8]) -> Result<()> {
    let field = lua.rules().library.searchers_field;
    let separator = if lua.rules().library.searchers_break_lines { "" } else { "\n\t" };
    push_package_field(lua, field)?;
    let searchers = lua.top();
    let mut reasons = Vec::new();
    for position in 1.. {
        let Value::Table(list) = lua.get(searchers) else {
            return Err(lua.error(format!("'package.{field}' must be a table")));
        };
        let searcher = list.get_int(position);
        if searcher.is_nil() {
            break;
        }
        (searcher, name).push_all(lua)?;
        lua.call(1, Results::Exactly(2))?;
        if let Value::Function(_) = lua.peek(1) {
            return Ok(());
        }
        if let Some(reason) = lua.to_str(lua.peek(1))? {
            reasons.extend(bytes![separator, reason.as_bytes()]);
        }
        lua.set_top(searchers);
    }
    Err(lua.error(crate::sys::until_nul(&bytes!["module '", name, "' not found:", reasons])))
}
