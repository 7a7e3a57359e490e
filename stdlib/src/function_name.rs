//! Finds a name for a function among the globals or the loaded modules, for messages and tracebacks.

use semantics::rules::library::NameSearch;
use vm::{Function, Lua, Table, Value};

use crate::argument::until_nul;
use crate::check::bytes;
use crate::library::LOADED;

/// A name such as `print` or `string.rep`, on the versions that look for one.
pub(crate) fn global_name<'a>(lua: &'a Lua, function: Function<'a>) -> Option<Vec<u8>> {
    let root = match (lua.rules().library.function_name_search, lua.registry().get_field(lua, LOADED)) {
        (NameSearch::Globals, _) => lua.globals(),
        (NameSearch::LoadedModules, Value::Table(loaded)) => loaded,
        _ => return None,
    };
    let key_in = |table| {
        named_fields(lua, table).find(|(_, value)| value.raw_equals(function.into())).map(|(key, _)| key)
    };
    key_in(root).map(<[u8]>::to_vec).or_else(|| {
        named_fields(lua, root).find_map(|(module_name, module)| match module {
            Value::Table(module) if module_name == b"_G" => key_in(module).map(<[u8]>::to_vec),
            Value::Table(module) => Some(bytes![module_name, ".", key_in(module)?]),
            _ => None,
        })
    })
}

fn named_fields<'a>(lua: &'a Lua, table: Table<'a>) -> impl Iterator<Item = (&'a [u8], Value<'a>)> {
    let after = move |key| table.next(lua, key).ok().flatten();
    std::iter::successors(after(Value::Nil), move |&(key, _)| after(key)).filter_map(|field| match field {
        (Value::Str(key), value) => Some((until_nul(key.as_bytes()), value)),
        _ => None,
    })
}
