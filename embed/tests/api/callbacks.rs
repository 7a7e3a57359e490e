use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use moonphase::{DebugEvent, Error, ErrorKind, Function, HookTriggers, Lua, LuaVersion, Result, VmState};

use crate::{MODES, assert_mentions, failure, on_each, on_each_version};

#[test]
fn a_bad_argument_is_reported_as_lua_reports_one() {
    on_each_version(|lua| {
        lua.globals().set("area", lua.create_function(|_, (w, h): (f64, f64)| Ok(w * h))?)?;
        assert_eq!(
            failure(lua, "area(1, {})").message(),
            "chunk:1: bad argument #2 to 'area' (number expected, got table)"
        );
        Ok(())
    });
}

#[test]
fn rust_and_lua_call_each_other() {
    for jit in MODES {
        on_each(
            |builder| builder.jit(jit),
            |lua| {
                let twice =
                    lua.create_function(|_, (f, x): (Function, i64)| f.call::<i64>(f.call::<i64>(x)?))?;
                lua.globals().set("twice", twice)?;
                let code = "local n = 0 for i = 1, 5000 do n = twice(function(x) return #{ x } + x end, n) end return n";
                assert_eq!(lua.load(code).eval::<i64>()?, 10_000);
                Ok(())
            },
        );
    }
}

#[test]
fn a_mutable_closure_cannot_reenter_itself() -> Result<()> {
    let (lua, mut count) = (Lua::new(LuaVersion::V54), 0);
    let next = lua.create_function_mut(move |_, within: Option<Function>| {
        within.map_or(Ok(()), |within| within.call(()))?;
        count += 1;
        Ok(count)
    })?;
    assert_mentions(&next.call::<i32>(&next).unwrap_err(), "within itself");
    assert_eq!((next.call::<i32>(())?, next.call::<i32>(())?), (1, 2));
    Ok(())
}

#[test]
fn no_yield_crosses_a_callback() {
    on_each_version(|lua| {
        lua.globals().set("call", lua.create_function(|_, f: Function| f.call::<()>(()))?)?;
        assert_mentions(
            &failure(lua, "coroutine.wrap(function() call(function() coroutine.yield() end) end)()"),
            "attempt to yield",
        );
        Ok(())
    });
}

#[test]
fn a_panic_passes_all_that_catches_and_resumes_in_the_host() {
    let scripts = [
        "pcall(boom)",
        "xpcall(boom, function() swallowed = true end)",
        "coroutine.resume(coroutine.create(function() pcall(boom) swallowed = true end))",
        "pcall(call, function() pcall(boom) end)",
        "pcall(table.sort, { 1, 2, 3 }, boom)",
        "for i = 1, 5000 do pcall(function() if i == 4000 then boom() end end) end",
    ];
    for jit in MODES {
        on_each(
            |builder| builder.jit(jit),
            |lua| {
                lua.globals().set(
                    "boom",
                    lua.create_function(|_, ()| -> Result<()> { std::panic::resume_unwind(Box::new(42)) })?,
                )?;
                lua.globals()
                    .set("call", lua.create_function(|_, f: Function| Ok(f.call::<()>(()).is_ok()))?)?;
                for script in scripts {
                    let run = || lua.load(format!("{script} swallowed = true")).exec();
                    assert_eq!(
                        catch_unwind(AssertUnwindSafe(run)).unwrap_err().downcast_ref(),
                        Some(&42),
                        "{script}"
                    );
                    assert!(lua.load("swallowed == nil and pcall(type, 1)").eval::<bool>()?, "{script}");
                }
                Ok(())
            },
        );
    }
}

#[test]
fn a_panic_becomes_an_error_on_request() {
    on_each(
        |builder| builder.panics_as_errors(),
        |lua| {
            lua.globals()
                .set("boom", lua.create_function(|_, n: i32| -> Result<()> { panic!("number {n}") })?)?;
            assert_eq!(
                lua.load("pcall(boom, 1)").eval::<(bool, String)>()?,
                (false, "panic: number 1".into())
            );
            assert_eq!(failure(lua, "boom(2)").kind(), ErrorKind::Panic);
            Ok(())
        },
    );
}

#[test]
fn a_script_cannot_free_the_closure_that_is_running() -> Result<()> {
    let (lua, text) = (Lua::new(LuaVersion::V54), "kept".repeat(100));
    let function =
        lua.create_function(move |_, during: Function| during.call::<()>(()).map(|()| text.len()))?;
    lua.globals().set("f", function)?;
    assert_eq!(lua.load("f(function() debug.setupvalue(f, 1, 0) collectgarbage() end)").eval::<i32>()?, 400);
    assert_mentions(&failure(&lua, "f(print)"), "replaced");
    Ok(())
}

#[test]
fn hooks_see_lines_calls_and_variables() {
    on_each_version(|lua| {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = seen.clone();
        lua.set_hook(HookTriggers { on_calls: true, ..HookTriggers::EVERY_LINE }, move |lua, debug| {
            let frame = lua.inspect_stack(0).unwrap();
            let names: Vec<_> = frame.locals.into_iter().map(|local| local.0).collect();
            log.lock().unwrap().push(match debug.event() {
                DebugEvent::Line => {
                    format!("{}:{} {}", frame.source, frame.current_line.unwrap(), names.join(","))
                }
                _ => format!("call {}", frame.name.unwrap_or_default()),
            });
            Ok(VmState::Continue)
        })?;
        lua.load("local a = 1\nlocal b = type(a)").set_name("s").exec()?;
        lua.remove_hook();
        lua.load("type(1)").exec()?;
        assert_eq!(*seen.lock().unwrap(), ["call ", "s:1 ", "s:2 a", "call type"]);
        Ok(())
    });
}

#[test]
fn a_hook_raises_its_error_in_coroutines_too() {
    on_each_version(|lua| {
        let count = Cell::new(0);
        lua.set_hook(
            HookTriggers { every_nth_instruction: Some(100), ..HookTriggers::default() },
            move |_, _| {
                count.set(count.get() + 1);
                if count.get() == 50 { Err(Error::runtime("enough")) } else { Ok(VmState::Continue) }
            },
        )?;
        assert_mentions(&failure(lua, "coroutine.wrap(function() while true do end end)()"), "enough");
        Ok(())
    });
}
