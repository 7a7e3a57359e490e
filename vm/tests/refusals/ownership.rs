//! A handle of one state, given to another.

use moonphase_vm::{Event, Function, Lua, OwnedLua, Reach, Table, Value};

use crate::{assert_refused, load, state};

/// A table with an element, and a Lua function with an upvalue.
fn objects(lua: &Lua) -> (Table<'_>, Function<'_>) {
    let table = lua.table(1, 0).unwrap();
    table.set_int(lua, 1, true).unwrap();
    let Value::Function(function) = lua.get(1) else { panic!("a function has been loaded") };
    (table, function)
}

/// Each uses `lua` with handles that come from `from`.
const USES: &[fn(lua: &Lua, from: &Lua)] = &[
    |lua, from| lua.push(objects(from).0),
    |lua, from| lua.push(objects(from).1),
    |lua, from| lua.push(from.string("text").unwrap()),
    |lua, from| lua.push(from.userdata(0, 0).unwrap()),
    |lua, from| lua.push(from.main_thread()),
    |lua, from| lua.set(2, objects(from).0),
    |lua, from| lua.push_elements(objects(from).0.elements(1, 1).unwrap()),
    |lua, from| _ = lua.raise(objects(from).0.into()),
    |lua, from| _ = lua.globals().get(objects(from).0),
    |lua, from| _ = lua.globals().set(lua, objects(from).0, true),
    |lua, from| _ = lua.globals().set(lua, true, objects(from).0),
    |lua, from| _ = lua.globals().set_int(lua, 1, objects(from).0),
    |lua, from| _ = lua.globals().set_field(lua, "name", objects(from).0),
    |lua, from| _ = lua.globals().next(lua, objects(from).0.into()),
    |lua, from| _ = objects(from).0.get_field(lua, "__index"),
    |lua, from| _ = objects(from).0.set(lua, true, true),
    |lua, from| _ = objects(from).0.set_int(lua, 2, true),
    |lua, from| _ = objects(from).0.set_field(lua, "name", true),
    |lua, from| _ = objects(from).0.next(lua, Value::Nil),
    |lua, from| _ = objects(from).0.entries(lua).count(),
    |lua, from| _ = objects(from).0.border(lua),
    |lua, from| lua.set_metatable(objects(lua).0.into(), Some(objects(from).0)),
    |lua, from| lua.set_metatable(objects(from).0.into(), None),
    |lua, from| _ = lua.metamethod(objects(from).0.into(), Event::Index),
    |lua, from| _ = lua.set_environment(objects(lua).1.into(), from.globals()),
    |lua, from| _ = lua.set_environment(objects(from).1.into(), lua.globals()),
    |lua, from| _ = lua.function(|_| Ok(0), &[objects(from).0.into()]),
    |lua, from| _ = lua.thread(objects(from).1),
    |lua, from| _ = lua.rebind(objects(from).1, lua.globals()),
    |lua, from| _ = lua.rebind(objects(lua).1, from.globals()),
    |lua, from| _ = lua.userdata(0, 1).unwrap().set_user_value(lua, 1, objects(from).0.into()),
    |lua, from| _ = from.userdata(0, 1).unwrap().set_user_value(lua, 1, Value::Nil),
    |lua, from| _ = objects(lua).1.set_upvalue(lua, 1, objects(from).0.into()),
    |lua, from| _ = objects(from).1.set_upvalue(lua, 1, Value::Nil),
    |lua, from| _ = objects(lua).1.join_upvalue(lua, 1, objects(from).1, 1),
    |lua, from| _ = objects(from).1.join_upvalue(lua, 1, objects(lua).1, 1),
    |lua, from| _ = from.main_thread().frames(lua).count(),
    |lua, from| from.main_thread().set_hook(lua, None),
    |lua, from| lua.set_reach(Reach { all_lines: false, callers: Some(from.main_thread()) }),
    |lua, from| _ = lua.set_metatype(1, objects(from).0),
    |lua, from| _ = lua.c_text(from.string("text").unwrap()),
];

fn prepared() -> OwnedLua {
    let mut lua = state();
    load(&mut lua, "return x");
    lua.push(Value::Nil);
    lua
}

#[test]
fn a_state_takes_its_own_handles() {
    let mut lua = prepared();
    USES.iter().for_each(|apply| apply(&lua, &lua));
    lua.gc_collect().unwrap();
    assert_eq!(lua.top(), 8);
}

#[test]
fn a_state_refuses_those_of_another() {
    let mut lua = prepared();
    let other = prepared();
    for apply in USES {
        assert_refused("given to another", || apply(&lua, &other));
    }
    drop(other);
    lua.gc_collect().unwrap();
    assert_eq!(lua.top(), 2);
}
