//! What the host keeps in a state: app data, registry values, globals and libraries.

use std::sync::{Arc, Mutex};

use moonphase::{
    ErrorKind, Function, GcMode, Libraries, Lua, LuaVersion, Nil, RegistryKey, Result, Table, Value,
};

use crate::{assert_mentions, failure, on_each, on_each_version};

#[test]
fn app_data_is_one_value_of_each_type() -> Result<()> {
    let lua = Lua::new(LuaVersion::V53);
    assert_eq!((lua.set_app_data(1u8), lua.set_app_data(2u8)), (None, Some(1)));
    let bump =
        lua.create_function(|lua, ()| Ok(lua.app_data_mut::<u8>().map(|mut count| *count += 1).is_some()))?;
    assert!(bump.call::<bool>(())?);
    let borrow = lua.app_data_ref::<u8>().unwrap();
    assert_eq!(*borrow, 3);
    assert_mentions(&lua.try_app_data_mut::<u8>().unwrap_err(), "u8 is already borrowed");
    assert_eq!((lua.try_set_app_data(9u8), lua.try_set_app_data("other")), (Err(9), Ok(None)));
    drop(borrow);
    assert_eq!(lua.remove_app_data::<u8>(), Some(3));
    assert!(!bump.call::<bool>(())?);
    Ok(())
}

#[test]
fn app_data_with_handles_goes_with_its_state() {
    let witness = Arc::new(());
    let lua = Lua::new(LuaVersion::V54);
    lua.set_app_data((lua.globals(), witness.clone()));
    drop(lua);
    assert_eq!(Arc::strong_count(&witness), 1);
}

#[test]
fn a_registry_key_keeps_its_value_until_any_thread_drops_it() {
    on_each_version(|lua| {
        let code = "weak = setmetatable({ {} }, { __mode = 'v' }) return weak[1]";
        let key: RegistryKey = lua.load(code).call(())?;
        lua.gc_collect()?;
        assert!(lua.load("return weak[1] == ...").call::<bool>(&key)?);
        std::thread::spawn(move || drop(key)).join().unwrap();
        lua.gc_collect()?;
        assert!(lua.load("weak[1] == nil").eval::<bool>()?);
        Ok(())
    });
}

#[test]
fn a_registry_key_is_of_one_state() -> Result<()> {
    let lua = Lua::new(LuaVersion::V51);
    let other = Lua::new(LuaVersion::V51);
    let mut key = lua.create_registry_value(Nil)?;
    let foreign = other.create_registry_value("theirs")?;
    lua.replace_registry_value(&mut key, "ours")?;
    assert_eq!(lua.registry_value::<String>(&key)?, "ours");
    assert!(!lua.owns_registry_value(&foreign));
    assert_eq!(lua.registry_value::<Value>(&foreign).unwrap_err().kind(), ErrorKind::Misuse);
    assert!(other.replace_registry_value(&mut key, 1).is_err());
    assert!(lua.create_registry_value(other.globals()).is_err());
    lua.set_named_registry_value("answer", 42)?;
    assert_eq!(lua.registry().get::<i32>("answer")?, 42);
    Ok(())
}

#[test]
fn a_weak_reference_lets_a_callback_keep_the_state() -> Result<()> {
    let lua = Lua::new(LuaVersion::V52);
    let weak = lua.weak();
    let is_same = {
        let weak = weak.clone();
        lua.create_function(move |lua, ()| Ok(lua.weak() == weak))?
    };
    let kept = weak.upgrade();
    drop(lua);
    assert!(is_same.call::<bool>(())?);
    drop(kept);
    assert!(weak.try_upgrade().is_none());
    Ok(())
}

#[test]
fn new_globals_are_for_new_chunks() {
    on_each_version(|lua| {
        let old: Function = lua.load("function() return type(print) end").eval()?;
        lua.set_globals(lua.create_table_from([("answer", 42)])?)?;
        lua.gc_collect()?;
        assert_eq!(lua.load("answer, print").eval::<(i32, Value)>()?, (42, Nil));
        assert_eq!((lua.globals().get::<i32>("answer")?, old.call::<String>(())?), (42, "function".into()));
        Ok(())
    });
}

#[test]
fn libraries_open_late_within_the_sandbox() {
    on_each(
        |builder| builder.libraries(Libraries::BASIC).sandbox(),
        |lua| {
            lua.load("mine, print = 1, nil").exec()?;
            lua.load_std_libs(Libraries::all())?;
            let code = "('a'):rep(2), mine, os.execute == nil and io == nil and print == nil";
            assert_eq!(lua.load(code).eval::<(String, i32, bool)>()?, ("aa".into(), 1, true));
            lua.register_module("extra", 1)?;
            lua.unload_module("extra")?;
            assert_mentions(&failure(lua, "require 'extra'"), "not found");
            Ok(())
        },
    );
}

#[test]
fn the_collector_is_steered() {
    on_each_version(|lua| {
        lua.gc_stop();
        lua.load("weak = setmetatable({ {} }, { __mode = 'v' })").exec()?;
        assert!(!lua.gc_is_running());
        lua.gc_gen(0, 0);
        assert_eq!(lua.gc_inc(150, 0, 0), GcMode::Generational);
        while !lua.gc_step()? {}
        assert!(lua.globals().get::<Table>("weak")?.is_empty());
        assert_eq!(lua.set_memory_limit(1 << 20)?, 0);
        assert_eq!(failure(lua, "local s = ('x'):rep(2^21)").kind(), ErrorKind::Memory);
        assert_eq!(lua.set_memory_limit(0)?, 1 << 20);
        Ok(())
    });
}

#[test]
fn warnings_reach_the_host() -> Result<()> {
    let lua = Lua::new(LuaVersion::V54);
    let text = Arc::new(Mutex::new(String::new()));
    let log = text.clone();
    lua.set_warning_function(move |piece, more| {
        *log.lock().unwrap() += &[piece, if more { "" } else { ";" }].concat()
    });
    lua.warning("host", false)?;
    lua.load("warn('a', 'b') setmetatable({}, { __gc = function() error('late', 0) end }) collectgarbage()")
        .exec()?;
    lua.remove_warning_function();
    lua.load("warn('unheard')").exec()?;
    assert_eq!(*text.lock().unwrap(), "host;ab;error in __gc (late);");
    Ok(())
}

#[test]
fn all_values_of_a_type_share_a_metatable() {
    on_each_version(|lua| {
        let metatable =
            lua.create_table_from([("__index", Function::wrap(|n: f64, _: Value| Ok(n / 2.0)))])?;
        lua.set_type_metatable::<f64>(Some(metatable.clone()))?;
        assert_eq!(lua.load("(3).half").eval::<f64>()?, 1.5);
        assert_eq!((lua.type_metatable::<f64>(), lua.type_metatable::<bool>()), (Some(metatable), None));
        Ok(())
    });
}
