//! Finds a name for a function among the globals or the loaded modules, for messages and tracebacks.

use semantics::rules::library::NameSearch;
use vm::{Function, Lua, Table, Value};

use crate::argument::until_nul;
use crate::bytes;
use crate::library::LOADED;

/// A name such as `print` or `string.rep`, on the versions that look for one.
pub(crate) fn global_name<'a>(lua: &'a Lua, function: Function<'a>) -> Option<Vec<u8>> {
    let root = match (lua.rules().library.function_name_search, lua.registry().get_field(lua, LOADED)) {
        (NameSearch::Globals, _) => lua.globals(),
        (NameSearch::LoadedModules, Value::Table(loaded)) => loaded,
        _ => return None,
    };
    let key_in = |table: Table<'a>| {
        table.has_function(lua, function).then(|| table.entries(lua))?.find_map(|entry| match entry {
            (Value::Str(key), Value::Function(value)) if value == function => Some(until_nul(key.as_bytes())),
            _ => None,
        })
    };
    key_in(root).map(<[u8]>::to_vec).or_else(|| {
        root.entries(lua).find_map(|entry| {
            let (Value::Str(module_name), Value::Table(module)) = entry else { return None };
            let (key, module_name) = (key_in(module)?, until_nul(module_name.as_bytes()));
            Some(if module_name == b"_G" { key.to_vec() } else { bytes![module_name, ".", key] })
        })
    })
}
