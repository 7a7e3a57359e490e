//! No script overflows the native stack, however small that is.

use moonphase::{FromLua, Function, Lua, Result, Table, Value};

use crate::tasks::block_on;
use crate::{assert_mentions, on_each_version};

fn on_each_stack(test: fn(&Lua) -> Result<()>) {
    for kilobytes in [128, 512, 2048] {
        let thread = std::thread::Builder::new().stack_size(kilobytes << 10);
        thread.spawn(move || on_each_version(test)).unwrap().join().unwrap();
    }
}

#[test]
fn callbacks_nest_on_a_small_stack() {
    on_each_stack(|lua| {
        lua.globals().set("call", lua.create_function(|_, f: Function| f.call::<()>(()))?)?;
        let code = "local function nest(n) if n > 0 then call(function() nest(n - 1) end) end end nest(...)";
        lua.load(code).call::<()>(90)?;
        assert_mentions(&lua.load(code).call::<()>(1e6).unwrap_err(), "stack overflow");
        assert!(lua.load(format!("return {}", "function() return {".repeat(1000))).exec().is_err());
        Ok(())
    });
}

#[test]
fn recursion_through_an_async_function_is_an_error() {
    on_each_stack(|lua| {
        let retry = lua.create_async_function(|_, body: Function| body.call_async::<()>(()))?;
        lua.globals().set("retry", retry)?;
        let code = "local function job(n) if n > 0 then retry(function() job(n - 1) end) end end job(...)";
        assert_mentions(&block_on(lua.load(code).call_async::<()>(1e9)).unwrap_err(), "stack overflow");
        block_on(lua.load(code).call_async::<()>(50))
    });
}

/// The length of a list, by a conversion that recurses.
#[derive(Debug)]
struct Length(usize);

impl FromLua for Length {
    fn from_lua(value: Value, lua: &Lua) -> Result<Length> {
        let rest: Option<Length> = Table::from_lua(value, lua)?.get("next")?;
        Ok(Length(std::hint::black_box(rest).map_or(1, |rest| rest.0 + 1)))
    }
}

#[test]
fn a_conversion_that_recurses_without_end_is_an_error() {
    on_each_stack(|lua| {
        lua.globals().set("length", lua.create_function(|_, list: Length| Ok(list.0))?)?;
        assert_eq!(lua.load("length { next = { next = {} } }").eval::<usize>()?, 3);
        for list in ["t.next = t", "setmetatable(t, { __index = function() return t end })"] {
            for ending in ["return t", "length(t)"] {
                let error =
                    lua.load(format!("local t = {{}} {list} {ending}")).call::<Length>(()).unwrap_err();
                assert_mentions(&error, "stack overflow");
            }
        }
        Ok(())
    });
}

#[cfg(feature = "serde")]
#[test]
fn deep_tables_convert_on_a_small_stack() {
    on_each_stack(|lua| {
        let value: Value = lua.load("local t = 1 for _ = 1, 120 do t = { t } end return t").eval()?;
        let text = serde_json::to_string(&value).unwrap();
        assert_eq!(lua.from_value::<serde_json::Value>(value)?.to_string(), text);
        Ok(())
    });
}
