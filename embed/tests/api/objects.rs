//! Tables and functions, beyond reading, writing and calling.

use moonphase::{Function, Lua, LuaVersion, MultiValue, Nil, ObjectLike, Result, Table, Value, Variadic};

use crate::{assert_mentions, on_each, on_each_version};

#[test]
fn raw_list_operations_pass_metamethods_by() {
    on_each_version(|lua| {
        let list: Table =
            lua.load("setmetatable({ 'b' }, { __index = error, __newindex = error })").eval()?;
        list.raw_push("d")?;
        list.raw_insert(1, "a")?;
        list.raw_insert(3, "c")?;
        assert_eq!(list, ["a", "b", "c", "d"]);
        list.raw_remove(2)?;
        assert_eq!(list.raw_pop::<String>()?, "d");
        assert!(list == ["a", "c"] && list != ["a"] && list != ["a", "c", "d"]);
        for position in [i64::MIN, 0, 4, i64::MAX] {
            assert_mentions(&list.raw_insert(position, 1).unwrap_err(), "out of bounds");
            assert_mentions(&list.raw_remove(position.clamp(-1, 4)).unwrap_err(), "out of bounds");
        }
        Ok(())
    });
}

#[test]
fn an_insertion_below_a_huge_border_stays_within_the_limits() {
    on_each(
        |builder| builder.instruction_limit(100_000),
        |lua| {
            let sparse: Table =
                lua.load("local t = {} for i = 40, 0, -1 do t[2^i] = i end return t").eval()?;
            let is_huge = sparse.raw_len() > 100_000;
            assert_eq!(sparse.raw_insert(1, 0).is_err(), is_huge);
            Ok(())
        },
    );
}

#[test]
fn paths_lead_into_tables() -> Result<()> {
    let lua = Lua::new(LuaVersion::V55);
    let table: Table = lua.load(r#"{ a = { { ["it's"] = 1 } }, [-1] = { ["é"] = 2 } }"#).eval()?;
    assert_eq!(table.get_path::<i32>(r" a[ 1 ]['it\'s'] ")?, 1);
    assert_eq!(table.get_path::<i32>("[-1].é")?, 2);
    assert_eq!(table.get_path::<Value>("b?.c.d")?, Nil);
    assert_mentions(&table.get_path::<Value>("b.c").unwrap_err(), "index a nil value (field 'c')");
    for malformed in ["a.", "a[", "a[x]", "a['x]", "a b", "a?", "a..b", "]"] {
        assert_mentions(&table.get_path::<Value>(malformed).unwrap_err(), "malformed");
    }
    Ok(())
}

#[test]
fn objects_are_called_and_compared_as_in_lua() {
    on_each_version(|lua| {
        let code =
            "local class = { __call = function(_, n) return n + 1 end, __eq = function() return true end }
            local a, b = setmetatable({}, class), setmetatable({}, class)
            a.callable = b
            return a, b";
        let (a, b): (Table, Table) = lua.load(code).call(())?;
        assert_eq!((a.call::<i32>(1)?, a.call_function::<i32>("callable", 2)?), (2, 3));
        assert_eq!(crate::tasks::block_on(a.call_async::<i32>(3))?, 4);
        assert_mentions(&a.call_method::<()>("absent", ()).unwrap_err(), "call a nil value (field 'absent')");
        assert!(a.equals(&b)? && a != b && a.to_pointer() != b.to_pointer());
        assert_eq!(a.to_value().to_pointer(), a.to_pointer());
        Ok(())
    });
}

#[test]
fn bound_arguments_come_first() {
    on_each_version(|lua| {
        let bound =
            lua.load("return ...").into_function()?.bind((Nil, 1))?.bind(Variadic::from_iter(2..300))?;
        let results = bound.call::<MultiValue>(("x", Nil))?;
        assert_eq!((results.len(), &results[..2], &results[301]), (302, &[Nil, Value::Integer(1)][..], &Nil));
        assert_eq!(results[300].to_string()?, "x");
        Ok(())
    });
}

#[test]
fn a_function_gets_an_environment_of_its_own() {
    on_each_version(|lua| {
        let code = "name = 'global' return function() return name end, function() return name end";
        let (changed, sibling): (Function, Function) = lua.load(code).set_name("@pair.lua").call(())?;
        let own = lua.create_table_from([("name", "own")])?;
        assert!(changed.set_environment(own.clone())?);
        assert_eq!(
            (changed.call::<String>(())?, sibling.call::<String>(())?),
            ("own".into(), "global".into())
        );
        assert_eq!((changed.environment(), sibling.environment()), (Some(own.clone()), Some(lua.globals())));
        assert!(!lua.globals().get::<Function>("print")?.set_environment(own)?);
        let info = changed.info();
        assert_eq!(
            (info.what, info.short_src.as_deref(), info.line_defined),
            ("Lua", Some("pair.lua"), Some(1))
        );
        Ok(())
    });
}

#[test]
fn a_table_shows_its_contents_once() -> Result<()> {
    let lua = Lua::new(LuaVersion::V54);
    let table: Table =
        lua.load("local t = { list = { 'a', 0.5 }, [2] = true, ['a b'] = {} } t.me = t return t").eval()?;
    let expected =
        "{\n  [2] = true,\n  [\"a b\"] = {},\n  list = {\n    \"a\",\n    0.5,\n  },\n  me = table: ";
    assert_eq!(format!("{table:#?}"), format!("{expected}{:p},\n}}", table.to_pointer()));
    Ok(())
}
