//! Taint: whose code is running, if it is not the game's own.

use std::cell::RefCell;
use std::rc::Rc;

use stdlib::kit::*;

pub const FUNCTIONS: &[Declaration] = &[IS_SECURE, IS_SECURE_VARIABLE, FORCE_INSECURE, CURRENT_NAME, REPORT];

/// What taints code that no add-on can be blamed for.
const FORCED: &[u8] = b"*** TaintForced ***";

/// The name of an add-on, or none for secure code.
pub type Taint = Option<Rc<[u8]>>;

struct Running(RefCell<Taint>);

impl Default for Running {
    fn default() -> Running {
        Running(RefCell::new(Some(FORCED.into())))
    }
}

/// That of the running code.
pub fn current(lua: &Lua) -> Taint {
    lua.extension::<Running>().0.borrow().clone()
}

pub fn set_current(lua: &Lua, taint: Taint) {
    lua.extension::<Running>().0.replace(taint);
}

#[lua_fn("issecure")]
fn is_secure(lua: &Lua) -> bool {
    current(lua).is_none()
}

#[lua_fn("issecurevariable")]
fn is_secure_variable() -> (bool, Option<bool>) {
    (true, None)
}

#[lua_fn("forceinsecure")]
fn force_insecure(lua: &Lua) {
    set_current(lua, current(lua).or_else(|| Some(FORCED.into())));
}

#[lua_fn("game.taint")]
fn current_name(lua: &Lua) -> Result<Option<Str<'_>>> {
    current(lua).map(|name| lua.string(&*name)).transpose()
}

/// Where add-ons have tainted the game's code.
#[lua_fn("game.taints")]
fn report(lua: &Lua) -> Result<Table<'_>> {
    lua.table(0, 0)
}
