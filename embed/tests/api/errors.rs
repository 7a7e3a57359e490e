use std::num::ParseIntError;

use moonphase::{Error, ErrorKind, Function, Lua, LuaString, LuaVersion, Result, Table, Value};

use crate::{failure, on_each_version};

#[test]
fn they_carry_the_value_and_the_traceback() {
    on_each_version(|lua| {
        let error = failure(lua, "local function inner()\nerror({ code = 7 })\nend\ninner()");
        assert_eq!(error.message(), "(error object is a table value)");
        lua.gc_collect()?;
        assert_eq!(lua.unpack::<Table>(error.value(lua)?)?.get::<i32>("code")?, 7);
        let traceback = error.traceback().unwrap();
        assert!(
            traceback.contains("chunk:2: in") && traceback.contains("chunk:4: in main chunk"),
            "{traceback}"
        );
        assert!(format!("{error:#}").ends_with(traceback));

        assert_eq!(
            failure(lua, "error(setmetatable({}, { __tostring = function() return 'own' end }))").message(),
            "own"
        );
        assert_eq!(failure(lua, "error(12, 0)").value(lua)?, Value::Integer(12));
        assert_eq!(lua.unpack::<LuaString>(failure(lua, r"error('\255', 0)").value(lua)?)?, [255u8]);
        Ok(())
    });
}

#[test]
fn they_cross_threads_and_let_go_of_their_values() -> Result<()> {
    let lua = Lua::new(LuaVersion::V54);
    let error = failure(&lua, "weak = setmetatable({ {} }, { __mode = 'v' }) error(weak[1])");
    assert_eq!(error.value(&Lua::new(LuaVersion::V54)).unwrap_err().kind(), ErrorKind::Misuse);
    let boxed: Box<dyn std::error::Error + Send + Sync> = error.into();
    std::thread::spawn(move || drop(boxed)).join().unwrap();
    lua.gc_collect()?;
    assert!(lua.load("weak[1] == nil").eval::<bool>()?);
    Ok(())
}

#[test]
fn a_rust_error_is_text_to_scripts_and_itself_to_the_host() {
    on_each_version(|lua| {
        lua.globals().set(
            "parse",
            lua.create_function(|_, text: String| text.parse::<i32>().map_err(Error::external))?,
        )?;
        lua.globals().set("call", lua.create_function(|_, f: Function| f.call::<()>(()))?)?;
        assert_eq!(
            lua.load("select(2, pcall(parse, 'x')):upper()").eval::<String>()?,
            "INVALID DIGIT FOUND IN STRING"
        );
        let error = failure(lua, "call(coroutine.wrap(function() parse('x') end))");
        assert_eq!(error.kind(), ErrorKind::External);
        assert!(error.downcast_ref::<ParseIntError>().is_some());
        assert_eq!(failure(lua, "pcall(parse, 'x') error('other')").kind(), ErrorKind::Runtime);
        Ok(())
    });
}

#[test]
fn a_value_passes_through_rust_unchanged() {
    on_each_version(|lua| {
        lua.globals().set("call", lua.create_function(|_, f: Function| f.call::<()>(()))?)?;
        lua.globals().set(
            "raise",
            lua.create_function(|lua, value: Value| Err::<(), _>(Error::with_value(lua, value)))?,
        )?;
        let code = "local t = {}
            assert(select(2, pcall(call, function() error(t) end)) == t)
            assert(select(2, pcall(raise, t)) == t)
            assert(select(2, pcall(call, function() error('plain', 0) end)) == 'plain')";
        lua.load(code).exec()
    });
}

/// `fail(text)` raises a Rust error, and `call(f)` passes on the error of `f`.
fn install(lua: &Lua) -> Result<()> {
    let fail = lua.create_function(|_, text: String| Err::<(), _>(std::io::Error::other(text).into()))?;
    lua.globals().set("fail", fail)?;
    lua.globals().set("call", lua.create_function(|_, f: Function| f.call::<()>(()))?)
}

#[test]
fn an_error_takes_the_identity_of_no_other() {
    on_each_version(|lua| {
        install(lua)?;
        for (earlier, code) in [
            ("pcall(fail, 'not found')", "error('not found', 0)"),
            ("", "pcall(fail, 'not found') error('page not found')"),
            ("", "pcall(fail, 'not found') call(function() error('not found', 0) end)"),
            ("", "pcall(fail, '') error('anything')"),
        ] {
            lua.load(earlier).exec()?;
            let error = failure(lua, code);
            assert!(
                error.kind() == ErrorKind::Runtime && error.downcast_ref::<std::io::Error>().is_none(),
                "{code}"
            );
        }
        let caught = "local _, first = pcall(call, function()\nerror({})\nend)\n";
        for (ending, is_first) in [("error({})", false), ("error(first)", true)] {
            let error = failure(lua, &format!("{caught}{ending}"));
            assert_eq!(error.traceback().unwrap().contains("chunk:2:"), is_first, "{error:?}");
        }
        Ok(())
    });
}

#[test]
fn an_error_outlasts_those_that_a_cleanup_ignores() {
    on_each_version(|lua| {
        install(lua)?;
        let code =
            "local _, e = pcall(fail, 'lost') for _ = 1, 1000 do pcall(fail, 'no transaction') end error(e)";
        assert_eq!(failure(lua, code).downcast_ref::<std::io::Error>().unwrap().to_string(), "lost");
        Ok(())
    });
}

#[test]
fn a_destructor_of_an_error_may_panic() -> Result<()> {
    #[derive(Debug)]
    struct Bomb;
    impl std::error::Error for Bomb {}
    impl std::fmt::Display for Bomb {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("bomb")
        }
    }
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("the destructor of an error");
        }
    }
    let lua = Lua::builder(LuaVersion::V54).panics_as_errors().build()?;
    lua.globals().set("fail", lua.create_function(|_, ()| Err::<(), _>(Error::external(Bomb)))?)?;
    lua.globals()
        .set("panic", lua.create_function(|_, ()| -> Result<()> { std::panic::panic_any(Bomb) })?)?;
    assert_eq!(lua.load("pcall(fail) pcall(fail) pcall(panic) return 1").call::<i32>(())?, 1);
    Ok(())
}

#[test]
fn context_passes_through_lua_with_the_rust_error() {
    use moonphase::{ErrorContext, ExternalResult};
    on_each_version(|lua| {
        let port =
            lua.create_function(|_, text: String| text.parse::<u16>().into_lua_err().context("the port"))?;
        let error =
            lua.load("local port = ... port('x')").call::<()>(port).context("the settings").unwrap_err();
        assert_eq!(error.message(), "the settings: chunk:1: the port: invalid digit found in string");
        assert!(error.kind() == ErrorKind::External && error.downcast_ref::<ParseIntError>().is_some());
        assert_eq!(
            error.chain().map(|link| link.is::<ParseIntError>()).collect::<Vec<_>>(),
            [false, false, true]
        );
        assert!(error.traceback().unwrap().contains("main chunk"));
        Ok(())
    });
}

#[test]
fn an_error_is_a_value_that_scripts_can_show_keep_and_raise() {
    on_each_version(|lua| {
        let parse =
            lua.create_function(|_, text: String| Ok(text.parse::<i32>().map_err(Error::external)))?;
        let code = "none, e = (...)('x') return none, 'failed: ' .. e, tostring(e), { [e] = 1, other = 2 }";
        let (none, joined, shown, keyed): (Value, String, String, Table) = lua.load(code).call(parse)?;
        assert!(none.is_nil() && joined == format!("failed: {shown}") && shown.starts_with("invalid digit"));
        assert_eq!(keyed.pairs::<Value, i32>().collect::<Result<Vec<_>>>()?.len(), 2);
        assert!(failure(lua, "error(e)").downcast_ref::<ParseIntError>().is_some());
        assert_eq!(lua.globals().get::<Error>("e")?.kind(), ErrorKind::External);
        let of_table = failure(lua, "t = {} error(t)");
        assert!(lua.load("return ... == t").call::<bool>(of_table)?);
        Ok(())
    });
}

#[test]
fn a_console_can_tell_input_that_is_cut_short() {
    on_each_version(|lua| {
        for (code, is_incomplete) in
            [("if x then", true), ("x = [[a", true), ("x = = 1", false), ("error '<eof>'", false)]
        {
            assert_eq!(failure(lua, code).is_incomplete_input(), is_incomplete, "{code}");
        }
        Ok(())
    });
}

#[cfg(feature = "anyhow")]
#[test]
fn the_errors_of_anyhow_keep_their_kind_or_their_context() {
    let wrapped = || anyhow::Error::new(Error::conversion("no fit"));
    assert_eq!(Error::from(wrapped()).kind(), ErrorKind::Conversion);
    let chain: Vec<_> =
        Error::from(wrapped().context("reading")).chain().map(|link| link.to_string()).collect();
    assert_eq!(chain, ["reading", "no fit"]);
}
