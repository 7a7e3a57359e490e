use moonphase::{ChunkMode, ErrorKind, Libraries, Lua, LuaVersion, Result, Table};

use crate::{MODES, assert_mentions, failure, on_each, on_each_version};

#[test]
fn a_name_shows_in_messages() {
    on_each_version(|lua| {
        assert_eq!(
            lua.load("\nerror('x')").set_name("rules.lua").exec().unwrap_err().message(),
            "rules.lua:2: x"
        );
        let error = lua.load("x = = 1").set_name("@rules.lua").eval::<()>().unwrap_err();
        assert_eq!(
            (error.kind(), error.message()),
            (ErrorKind::Syntax, "rules.lua:1: unexpected symbol near '='")
        );
        Ok(())
    });
}

#[test]
fn eval_takes_expressions_and_statements() {
    on_each_version(|lua| {
        assert_eq!(lua.load("1 + 1").eval::<i32>()?, 2);
        assert_eq!(lua.load("#'four'").eval::<i32>()?, 4);
        assert_eq!(lua.load("local x = 3 return x").eval::<i32>()?, 3);
        Ok(())
    });
}

#[test]
fn files_load_as_people_save_them() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.lua");
    on_each_version(|lua| {
        std::fs::write(&path, b"\xef\xbb\xbf#!/usr/bin/lua\r\n-- caf\xe9\r\nerror('here')\r\n")?;
        assert_mentions(&lua.load(&path).exec().unwrap_err(), "saved.lua:3: here");
        std::fs::write(&path, b"\xff\xfex\0")?;
        assert_mentions(&lua.load(&path).exec().unwrap_err(), "UTF-16");
        assert_mentions(&lua.load(folder.path().join("absent.lua")).exec().unwrap_err(), "absent.lua");
        Ok(())
    });
}

#[test]
fn one_script_runs_under_many_environments() {
    for jit in MODES {
        on_each(
            |builder| builder.jit(jit),
            |lua| {
                let code = "local function get() return n end total = 0 for i = 1, 2000 do total = total + get() end";
                let script = lua.load(code).compile()?;
                let environments: Vec<Table> =
                    (0..30).map(|n| lua.create_table_from([("n", n)])).collect::<Result<_>>()?;
                let bound: Vec<_> =
                    environments.iter().map(|environment| script.bind(environment)).collect::<Result<_>>()?;
                for (n, (function, environment)) in bound.iter().zip(&environments).enumerate() {
                    function.call::<()>(())?;
                    assert_eq!(environment.get::<usize>("total")?, n * 2000);
                }
                assert!(!lua.globals().contains_key("total")?);
                Ok(())
            },
        );
    }
}

#[test]
fn an_environment_reads_the_globals_and_keeps_its_own() {
    on_each_version(|lua| {
        let environment = lua.create_environment()?;
        lua.load("x = math.floor(2.5) _G.y = 1").set_environment(environment.clone()).exec()?;
        assert_eq!(environment.get::<i32>("x")?, 2);
        assert!(lua.load("x == nil and y == nil").eval::<bool>()?);
        Ok(())
    });
}

#[test]
fn binary_chunks_load_unless_refused() {
    on_each_version(|lua| {
        let chunk = lua.load("return 6 * 7").into_function()?.dump(false).unwrap();
        assert_eq!(lua.load(&chunk).eval::<i32>()?, 42);
        assert_mentions(&lua.load(&chunk).set_mode(ChunkMode::Text).exec().unwrap_err(), "binary chunk");
        assert_eq!(lua.load(&chunk[..20]).exec().unwrap_err().kind(), ErrorKind::Syntax);
        Ok(())
    });
}

#[test]
fn require_finds_the_modules_of_the_host() {
    for is_sandbox in [false, true] {
        on_each(
            |builder| if is_sandbox { builder.sandbox() } else { builder },
            |lua| {
                lua.register_module("ready", [1, 2])?;
                let loader =
                    lua.create_function(|lua, name: String| lua.create_table_from([("name", name)]))?;
                lua.preload_module("lazy.part", loader)?;
                let code = "return #require('ready'), require('lazy.part').name, require('lazy.part') == require('lazy.part')";
                assert_eq!(lua.load(code).eval::<(i32, String, bool)>()?, (2, "lazy.part".into(), true));
                assert_mentions(&failure(lua, "require('absent')"), "module 'absent' not found");
                Ok(())
            },
        );
    }
}

#[test]
fn only_the_chosen_libraries_open() -> Result<()> {
    let lua = Lua::builder(LuaVersion::V52).libraries(Libraries::MATH | Libraries::UTF8).strict().build()?;
    let names: Vec<(String, Table)> = lua.globals().pairs().collect::<Result<_>>()?;
    assert_eq!(names.iter().map(|pair| &pair.0).collect::<Vec<_>>(), ["math"]);
    assert!(!names[0].1.contains_key("log10")?);
    assert_mentions(&lua.preload_module("m", lua.load("").into_function()?).unwrap_err(), "package");
    Ok(())
}
