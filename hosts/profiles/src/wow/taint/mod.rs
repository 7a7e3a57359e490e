//! Taint: whose code is running, and who has written a variable, if it is not the game itself.
//!
//! The VM carries a number for each name. Without tracking, that changes only where this profile sets it.

mod library;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use stdlib::kit::*;
pub use vm::Taint;

pub const FUNCTIONS: &[Declaration] = &[IS_SECURE, IS_SECURE_VARIABLE, FORCE_INSECURE, CURRENT_NAME, REPORT];

/// How the names of the chunks start that stand in for the game's C++.
const ENGINE: &str = "=[game]/";

/// What taints code that no add-on can be blamed for: `forceinsecure`, and `loadstring`.
const FORCED: &[u8] = b"*** TaintForced ***";
const LOADED: &[u8] = b"*** ForceTaint_Strong ***";

#[derive(Default)]
struct Names {
    /// By their numbers, from 1.
    all: RefCell<Vec<Rc<[u8]>>>,
    taints: RefCell<HashMap<Rc<[u8]>, Taint>>,
}

/// It comes after the libraries are open, and before any Lua code runs.
pub fn start(lua: &mut Lua, is_tracked: bool) -> Result<()> {
    library::guard_finalizers(lua);
    if is_tracked {
        lua.track_taint(ENGINE);
        return library::track(lua);
    }
    lua.set_taint(named(lua, FORCED)?);
    lua.globals().set_field(lua, "loadstring_untainted", lua.globals().get_field(lua, "loadstring"))
}

pub fn named(lua: &Lua, name: &[u8]) -> Result<Taint> {
    let names = lua.extension::<Names>();
    if let Some(&known) = names.taints.borrow().get(name) {
        return Ok(known);
    }
    let number = u16::try_from(names.all.borrow().len() + 1).map_err(|_| lua.error("too many add-ons"))?;
    names.all.borrow_mut().push(name.into());
    names.taints.borrow_mut().insert(name.into(), Taint(number));
    Ok(Taint(number))
}

/// None for secure code.
pub fn name_of(lua: &Lua, taint: Taint) -> Result<Option<Str<'_>>> {
    let names = lua.extension::<Names>().all.borrow();
    let name = usize::from(taint.0).checked_sub(1).and_then(|index| names.get(index));
    name.map(|name| lua.string(&**name)).transpose()
}

/// Taints the running code, if it is secure.
pub fn add(lua: &Lua, taint: Taint) {
    lua.set_taint(lua.taint().or(taint));
}

/// A script has changed `function`, which is tainted from now on if the script is.
pub fn pass_to(lua: &Lua, function: Function<'_>) {
    if lua.is_tracking_script() {
        function.set_taint(lua.taint().or(function.taint()));
    }
}

#[lua_fn("issecure")]
fn is_secure(lua: &Lua) -> bool {
    lua.taint().is_clean()
}

/// `issecurevariable([t,] name)`: whether it is, and who has tainted it.
#[lua_fn("issecurevariable")]
fn is_secure_variable(lua: &Lua) -> Result<(bool, Option<Str<'_>>)> {
    let (table, slot) = if let Value::Table(table) = lua.get(1) { (table, 2) } else { (lua.globals(), 1) };
    let Some(name) = lua.to_str(lua.get(slot))? else {
        return Err(lua.error("Usage: issecurevariable([table,] \"variable\")"));
    };
    let taint = lua.taint_of_field(table, name.into());
    Ok((taint.is_clean(), name_of(lua, taint)?))
}

#[lua_fn("forceinsecure")]
fn force_insecure(lua: &Lua) -> Result<()> {
    named(lua, FORCED).map(|taint| add(lua, taint))
}

#[lua_fn("game.taint")]
fn current_name(lua: &Lua) -> Result<Option<Str<'_>>> {
    name_of(lua, lua.taint())
}

/// Where secure code has become tainted: a list of tables with the fields `addon`, `name`, `read_at` and `written_at`.
#[lua_fn("game.taints")]
fn report(lua: &Lua) -> Result<Table<'_>> {
    let list = lua.table(0, 0)?;
    for (read, key) in lua.tainted_reads().into_iter().zip(1..) {
        let record = lua.table(0, 4)?;
        record.set_field(lua, "addon", name_of(lua, read.taint)?.into_value(lua)?)?;
        for (field, text) in
            [("name", Some(read.name)), ("read_at", read.read_at), ("written_at", read.written_at)]
        {
            record.set_field(lua, field, text.into_value(lua)?)?;
        }
        list.set_int(lua, key, record)?;
    }
    Ok(list)
}
