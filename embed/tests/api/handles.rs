use std::sync::{Arc, Mutex};

use moonphase::{ErrorKind, Function, Lua, LuaString, LuaVersion, Nil, Result, Table, ThreadStatus, Value};

use crate::{assert_mentions, on_each_version};

#[test]
fn they_outlast_collections_and_no_more() {
    on_each_version(|lua| {
        let weak: Table = lua.load("setmetatable({}, { __mode = 'v' })").eval()?;
        let tables: Vec<Table> =
            (0..5000).map(|n| lua.create_table_from([("n", format!("{n:50}"))])).collect::<Result<_>>()?;
        let text = lua.create_string(b"\xff\0 is not UTF-8")?;
        weak.set(1, &tables[7])?;
        lua.load("for i = 1, 2e5 do local _ = { i } end collectgarbage()").exec()?;
        for (n, table) in tables.iter().enumerate() {
            assert_eq!(table.get::<String>("n")?, format!("{n:50}"));
        }
        assert_eq!(text, b"\xff\0 is not UTF-8");
        assert_eq!(weak.get::<Table>(1)?, tables[7]);
        drop(tables);
        lua.gc_collect()?;
        assert_eq!(weak.get::<Value>(1)?, Nil);
        Ok(())
    });
}

/// Beyond the first page, each size of object takes a page of its own.
#[test]
fn the_libraries_of_a_fresh_state_fit_its_first_page() {
    for version in [LuaVersion::V51, LuaVersion::V52, LuaVersion::V53, LuaVersion::V54, LuaVersion::V55] {
        let used = Lua::new(version).used_memory();
        assert!(used < 40_000, "{version} takes {used} bytes");
    }
}

#[test]
fn a_host_that_only_allocates_is_collected() {
    let lua = Lua::new(LuaVersion::V54);
    (0..200_000).for_each(|n| drop(lua.create_string(format!("{n:200}")).unwrap()));
    assert!(lua.used_memory() < 8 << 20, "{}", lua.used_memory());
}

#[test]
fn another_state_refuses_them() -> Result<()> {
    let (one, other) = (Lua::new(LuaVersion::V54), Lua::new(LuaVersion::V54));
    let (table, function) = (one.create_table()?, one.load("").into_function()?);
    let returns_it = other.create_function(move |_, ()| Ok(function.clone()))?;
    let errors = [
        other.globals().set("t", &table).unwrap_err(),
        other.globals().set_metatable(Some(table.clone())).unwrap_err(),
        other.load("").set_environment(table.clone()).exec().unwrap_err(),
        other.create_thread(one.load("").into_function()?).unwrap_err(),
        returns_it.call::<()>(()).unwrap_err(),
    ];
    for error in errors {
        assert_eq!(error.kind(), ErrorKind::Misuse);
        assert_mentions(&error, "another Lua state");
    }
    Ok(())
}

#[test]
fn they_do_not_keep_a_state_open() -> Result<()> {
    let lua = Lua::new(LuaVersion::V54);
    let (table, text) = (lua.create_table()?, lua.create_string("x".repeat(10_000))?);
    let bytes = text.as_bytes();
    drop(lua);
    assert_eq!(bytes[9_999], b'x');
    drop(bytes);
    assert_mentions(&table.set(1, 2).unwrap_err(), "closed");
    assert_mentions(&text.to_str().unwrap_err(), "closed");
    Ok(())
}

#[test]
fn a_state_that_is_dropped_by_its_own_callback_closes_afterwards() -> Result<()> {
    let lua = Lua::new(LuaVersion::V54);
    let log = Arc::new(Mutex::new(Vec::new()));
    let shared_log = log.clone();
    lua.globals().set("quit", lua.create_function(|lua, ()| Ok(lua.remove_app_data::<Lua>().is_some()))?)?;
    let note =
        move |_: &Lua, text: LuaString| text.to_str().map(|text| shared_log.lock().unwrap().push(text));
    lua.globals().set("note", lua.create_function(note)?)?;
    let main = lua
        .load("x = setmetatable({}, { __gc = function() note('closed') end }) quit() note('after')")
        .into_function()?;
    lua.set_app_data(lua.clone());
    drop(lua);
    main.call::<()>(())?;
    assert_eq!(*log.lock().unwrap(), ["after", "closed"]);
    Ok(())
}

#[test]
fn tables_honour_metamethods_unless_raw() {
    on_each_version(|lua| {
        let code = "log = {} return setmetatable({ 10, 20 }, { __index = { x = 1 }, __newindex = log })";
        let table: Table = lua.load(code).eval()?;
        table.set("y", 2)?;
        table.raw_set("z", 3)?;
        assert_eq!((table.get::<i32>("x")?, table.raw_get::<Option<i32>>("x")?), (1, None));
        assert_eq!(lua.load("log.y").eval::<i32>()?, 2);
        assert_eq!((table.len()?, table.raw_len(), table.contains_key("y")?), (2, 2, false));
        table.set_metatable(None)?;
        table.push(30)?;
        assert_eq!(table.sequence_values().collect::<Result<Vec<i32>>>()?, [10, 20, 30]);
        assert_eq!(table.pop::<i32>()?, 30);
        let pairs: Vec<(String, i32)> = table.pairs().collect::<Result<_>>()?;
        assert_eq!(pairs, [("1".into(), 10), ("2".into(), 20), ("z".into(), 3)]);
        assert_mentions(&table.set(Nil, 1).unwrap_err(), "nil");
        table.clear()?;
        assert!(table.is_empty() && table.metatable().is_none());
        Ok(())
    });
}

#[test]
fn coroutines_run_from_rust() {
    on_each_version(|lua| {
        let body: Function =
            lua.load("function(a) local b = coroutine.yield(a, a + 1) error('at ' .. b) end").eval()?;
        let thread = lua.create_thread(body)?;
        assert_eq!(thread.resume::<(i32, i32)>(1)?, (1, 2));
        assert_eq!(thread.status(), ThreadStatus::Suspended);
        let error = thread.resume::<()>("last").unwrap_err();
        assert_eq!(error.message(), "chunk:1: at last");
        assert!(error.traceback().unwrap().contains("error"));
        assert_eq!(thread.status(), ThreadStatus::Error);
        assert_mentions(&thread.resume::<()>(()).unwrap_err(), "cannot resume dead coroutine");
        Ok(())
    });
}

#[test]
fn closing_a_coroutine_closes_its_variables() -> Result<()> {
    let lua = Lua::new(LuaVersion::V54);
    let code =
        "local _ <close> = setmetatable({}, { __close = function() closed = true end }) coroutine.yield()";
    let thread = lua.create_thread(lua.load(code).into_function()?)?;
    thread.resume::<()>(())?;
    thread.close()?;
    assert!(lua.globals().get::<bool>("closed")?);
    assert_mentions(&lua.current_thread().close().unwrap_err(), "running");
    Ok(())
}

#[test]
fn states_on_different_threads_are_independent() {
    let sum = |factor: i64| {
        let lua = Lua::new(LuaVersion::V53);
        lua.globals().set("factor", factor)?;
        lua.load("local sum = 0 for i = 1, 300000 do sum = sum + #{ i } * factor end return sum")
            .eval::<i64>()
    };
    let threads: Vec<_> = (1..=4).map(|factor| std::thread::spawn(move || sum(factor))).collect();
    let sums: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap().unwrap()).collect();
    assert_eq!(sums, [300_000, 600_000, 900_000, 1_200_000]);
}
