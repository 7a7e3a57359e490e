//! `module` and `package.seeall`: 5.1's way to define a module.

use vm::{Frame, FunctionKind};

use super::module_name;
use crate::field::{pop_into_field, push_field};
use crate::library::{LOADED, registry_table};
use crate::prelude::*;

/// `module(name, ...)`: makes the module's table the caller's environment, and passes it to each option.
#[lua_fn("module", versions = V51, compat = V52)]
pub(super) fn module(lua: &mut Lua) -> Result<usize> {
    let name = module_name(lua)?;
    let options = 2..=lua.top();
    push_module(lua, &name)?;
    let module = lua.top();
    push_field(lua, module, "_NAME")?;
    if lua.pop().is_nil() {
        let package = &name[..memchr::memrchr(b'.', &name).map_or(0, |dot| dot + 1)];
        (package, &*name, lua.get(module)).push_all(lua)?;
        for field in ["_M", "_NAME", "_PACKAGE"] {
            pop_into_field(lua, module, field)?;
        }
    }

    let sets_upvalue = lua.rules().library.module_sets_upvalue;
    let caller = lua.running().frame(lua, 1).and_then(Frame::function);
    let caller = caller.filter(|caller| caller.info().kind != FunctionKind::Native);
    let caller = caller.ok_or_else(|| lua.error("'module' not called from a Lua function"))?;
    if sets_upvalue {
        caller.set_upvalue(lua, 1, lua.get(module));
    } else {
        lua.set_environment(caller.into(), lua.arg(module)?);
    }

    for slot in options {
        if !sets_upvalue || matches!(lua.get(slot), Value::Function(_)) {
            (lua.get(slot), lua.get(module)).push_all(lua)?;
            lua.call(1, Results::Exactly(0))?;
        }
    }
    Ok((sets_upvalue || lua.rules().library.module_returns_table).into())
}

/// Pushes the loaded module `name`, or else the table at that dotted path from the globals, made as needed.
pub fn push_module(lua: &mut Lua, name: &[u8]) -> Result<()> {
    lua.push(registry_table(lua, LOADED)?);
    let loaded = lua.top();
    push_field(lua, loaded, name)?;
    if !matches!(lua.peek(0), Value::Table(_)) {
        lua.set(loaded + 1, lua.globals());
        if find_table(lua, name)?.is_some() {
            return Err(lua.error(bytes!["name conflict for module '", name, "'"]));
        }
        lua.push(lua.peek(0));
        pop_into_field(lua, loaded, name)?;
    }
    lua.remove(loaded);
    Ok(())
}

/// Replaces the table on top with the one at a dotted `path` from it, made as needed. If another kind of value is in
/// the way, it only pops, and returns the path from there on.
pub fn find_table<'p>(lua: &mut Lua, path: &'p [u8]) -> Result<Option<&'p [u8]>> {
    let (table, mut start) = (lua.top(), 0);
    for part in path.split(|&byte| byte == b'.') {
        match lua.arg::<Table>(table)?.get(lua.string(part)?) {
            Value::Table(existing) => lua.push(existing),
            Value::Nil => {
                let new = lua.table(0, 1)?;
                (new, new).push_all(lua)?;
                pop_into_field(lua, table, part)?;
            }
            _ => {
                lua.pop();
                return Ok(Some(&path[start..]));
            }
        }
        lua.remove(table);
        start += part.len() + 1;
    }
    Ok(None)
}

/// `package.seeall(module)`: lets the module read the globals.
#[lua_fn("package.seeall", versions = V51, compat = V52)]
pub(super) fn seeall(lua: &mut Lua) -> Result<usize> {
    let module: Table = lua.arg(1)?;
    let metatable = module.metatable().map_or_else(|| lua.table(0, 1), Ok)?;
    lua.set_metatable(module.into(), Some(metatable));
    (metatable, lua.globals()).push_all(lua)?;
    pop_into_field(lua, lua.top() - 1, "__index")?;
    Ok(0)
}
