//! Namespaces of shared libraries: `ffi.C`, and what `ffi.load` gives.
//!
//! One is a userdata whose `__index` is a table of the functions and constants found so far, so that caches and
//! native code take it for any module. Libraries are never closed, since their functions may outlast the namespace.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY, RTLD_LOCAL};
use stdlib::kit::*;
use vm::Userdata;

use crate::index::CONSTANT_LOCATION;
use crate::types::{Id, Kind, Symbol};
use crate::{Ffi, Scope};

struct Namespace {
    library: ManuallyDrop<Library>,
    /// For that of the process: the host's libraries, once a name has been missed.
    more: Option<OnceCell<Vec<ManuallyDrop<Library>>>>,
}

fn open_file(name: &[u8], is_global: bool) -> std::result::Result<ManuallyDrop<Library>, String> {
    let path = match (name.contains(&b'/'), name.contains(&b'.')) {
        (true, _) => name.to_vec(),
        (false, has_suffix) => bytes![
            if name.starts_with(b"lib") { "" } else { "lib" },
            name,
            if has_suffix { "" } else { ".so" }
        ],
    };
    let flags = RTLD_LAZY | if is_global { RTLD_GLOBAL } else { RTLD_LOCAL };
    let open = |path: &[u8]| {
        // SAFETY: the script vouches for the library.
        unsafe { Library::open(Some(OsStr::from_bytes(path)), flags) }.map_err(|error| error.to_string())
    };
    open(&path)
        .or_else(|problem| open(&linker_script_target(&problem).ok_or(problem)?))
        .map(ManuallyDrop::new)
}

/// Some of the C library's `.so` files are scripts for the linker, which name the real file first.
fn linker_script_target(problem: &str) -> Option<Vec<u8>> {
    let script =
        std::fs::read_to_string(problem.split_once(": ").filter(|(path, _)| path.starts_with('/'))?.0)
            .ok()?;
    let list = script.lines().find_map(|line| line.strip_prefix("GROUP").or(line.strip_prefix("INPUT")))?;
    list.split([' ', '(', ')']).find(|word| !word.is_empty()).map(Into::into)
}

pub fn of_process(lua: &Lua) -> Result<Userdata<'_>> {
    wrap(lua, Namespace { library: ManuallyDrop::new(Library::this()), more: Some(OnceCell::new()) })
}

pub fn open<'a>(lua: &'a Lua, name: &[u8], is_global: bool) -> Result<Userdata<'a>> {
    wrap(
        lua,
        Namespace { library: open_file(name, is_global).map_err(|problem| lua.error(problem))?, more: None },
    )
}

fn wrap(lua: &Lua, namespace: Namespace) -> Result<Userdata<'_>> {
    let (userdata, found) = (lua.userdata(namespace, 0)?, lua.module(0)?);
    let (outer, inner) = (lua.table(0, 2)?, lua.table(0, 1)?);
    inner.set_field(lua, "__index", INDEX.closure(lua, &[userdata.into()])?)?;
    lua.set_metatable(found.into(), Some(inner));
    outer.set_field(lua, "__index", found)?;
    outer.set_field(lua, "__newindex", ASSIGN.closure(lua, &[userdata.into()])?)?;
    lua.set_metatable(userdata.into(), Some(outer));
    Ok(userdata)
}

fn address_in(library: &Library, name: &[u8]) -> std::result::Result<u64, libloading::Error> {
    // SAFETY: the symbol is taken only as an address.
    unsafe { library.get::<*mut u8>(name) }.map(|symbol| symbol.into_raw().expose_provenance() as u64)
}

/// The address of `name` in the namespace that is the running function's upvalue.
fn resolve(lua: &Lua, name: &[u8]) -> Result<u64> {
    let namespace =
        if let Value::Userdata(userdata) = lua.upvalue(1) { userdata.downcast::<Namespace>() } else { None };
    let namespace = namespace.ok_or_else(|| lua.error("the upvalue of a namespace has been replaced"))?;
    let of_host = || {
        let (more, host) = namespace.more.as_ref().zip(Ffi::of(lua).host.get())?;
        host.symbols.iter().find(|symbol| symbol.0.as_bytes() == name).map(|symbol| symbol.1 as u64).or_else(
            || {
                let libraries = more.get_or_init(|| {
                    host.libraries.iter().flat_map(|name| open_file(name.as_bytes(), true)).collect()
                });
                libraries.iter().find_map(|library| address_in(library, name).ok())
            },
        )
    };
    address_in(&namespace.library, name)
        .or_else(|problem| of_host().ok_or_else(|| lua.error(problem.to_string())))
}

/// The type and the address of a function or a variable, or else the value of a constant.
fn find(scope: Scope<'_>, name: &[u8]) -> Result<std::result::Result<(Id, u64), i64>> {
    let symbol = scope.types.symbols.borrow().get(name).cloned();
    match symbol {
        Some(Symbol::External(id, linker_name)) => Ok(Ok((id, resolve(scope.lua, &linker_name)?))),
        Some(Symbol::Constant(value)) => Ok(Err(value)),
        _ => Err(scope.error(bytes!["missing declaration for symbol '", name, "'"])),
    }
}

#[lua_fn]
fn index<'a>(lua: &'a Lua, found: Table<'a>, name: Str<'a>) -> Result<Value<'a>> {
    let scope = Scope::of(lua);
    let lasting: Value = match find(scope, name.as_bytes())? {
        Ok((id, address)) if matches!(scope.types[id].kind, Kind::Function { .. }) => {
            scope.boxed(id, address)?.into()
        }
        Ok((id, address)) => return scope.load(id, address),
        Err(constant) => (constant as f64).into(),
    };
    found.set(lua, name, lasting).map(|()| lasting)
}

#[lua_fn]
fn assign<'a>(lua: &'a Lua, _namespace: Value<'a>, name: &[u8], value: Value<'a>) -> Result<()> {
    let scope = Scope::of(lua);
    match find(scope, name)? {
        Ok((id, address)) if !scope.types.is_const(id) && scope.types.size(id).is_some() => {
            scope.store(id, address as _, value)
        }
        _ => Err(lua.error(CONSTANT_LOCATION)),
    }
}
