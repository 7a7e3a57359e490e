//! Yielding from Rust, streams, and what becomes of a call that is dropped.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Waker};

use futures_core::Stream;
use moonphase::{Function, HookTriggers, Lua, LuaVersion, Result, Thread, ThreadStatus, VmState};

use crate::tasks::{block_on, install, pause};
use crate::{MODES, assert_mentions, failure, on_each, on_each_version};

fn start(future: &mut (impl Future + Unpin)) {
    assert!(Pin::new(future).poll(&mut Context::from_waker(Waker::noop())).is_pending());
}

/// `guard(name)` gives a value that adds `name` to `closed` when it is closed.
fn with_guards(version: LuaVersion) -> Result<Lua> {
    let lua = Lua::new(version);
    install(&lua)?;
    let code = "closed = ''
        function guard(name) return setmetatable({}, { __close = function() closed = closed .. name end }) end";
    lua.load(code).exec().map(|()| lua)
}

#[test]
fn a_dropped_call_closes_its_variables_from_the_inside_out() -> Result<()> {
    for version in [LuaVersion::V54, LuaVersion::V55] {
        let lua = with_guards(version)?;
        let code = "local _ <close> = guard 'c'
            local _ <close> = setmetatable({}, { __close = function() error 'ignored' end })
            inner = coroutine.create(function()
                local _ <close> = guard 'b'
                pcall(function() local _ <close> = guard 'a' never() end)
                closed = 'it has gone on'
            end)
            coroutine.resume(inner)";
        start(&mut lua.load(code).exec_async());
        assert_eq!(
            lua.load("closed, coroutine.status(inner)").eval::<(String, String)>()?,
            ("abc".into(), "dead".into())
        );
        start(&mut lua.load("local _ <close> = guard 'd' coroutine.yield()").exec_async());
        assert_eq!(lua.globals().get::<String>("closed")?, "abcd");
    }
    Ok(())
}

#[test]
fn a_dropped_resume_closes_only_a_coroutine_that_waits() -> Result<()> {
    let lua = with_guards(LuaVersion::V54)?;
    let body = lua.load("local _ <close> = guard 'a' coroutine.yield() never()").into_function()?;
    let thread = lua.create_thread(body.clone())?;
    start(&mut thread.clone().into_async::<()>(())?);
    assert!(thread.is_resumable());
    start(&mut thread.resume_async::<()>(()));
    assert_eq!(
        (thread.status(), lua.globals().get::<String>("closed")?),
        (ThreadStatus::Finished, "a".into())
    );
    thread.reset(body)?;
    thread.resume(())
}

#[test]
fn a_future_that_is_ready_needs_no_task() {
    on_each_version(|lua| {
        lua.globals().set("setting", lua.create_async_function(|_, ()| async { Ok("hit") })?)?;
        assert_eq!(lua.load("setting()").eval::<String>()?, "hit");
        assert_eq!(block_on(lua.load("(('$x'):gsub('%$x', setting))").eval_async::<String>())?, "hit");
        Ok(())
    });
}

#[test]
fn a_future_sees_its_caller_after_a_wait() {
    on_each_version(|lua| {
        let here = lua.create_async_function(|lua, ()| async move {
            pause().await;
            Ok((lua.inspect_stack(1).unwrap().current_line, lua.current_thread()))
        })?;
        let code = "local here = ... return coroutine.wrap(function()
            local line, thread = here() return line, thread == coroutine.running() end)()";
        assert_eq!(block_on(lua.load(code).call_async::<(u32, bool)>(here))?, (2, true));
        Ok(())
    });
}

#[test]
fn an_async_function_yields_between_its_waits() {
    for jit in MODES {
        on_each(
            |builder| builder.jit(jit),
            |lua| {
                let relay = lua.create_async_function(|lua, mut sum: i32| async move {
                    for _ in 0..3 {
                        sum += lua.yield_with::<i32>((sum, "more")).await?;
                        pause().await;
                    }
                    Ok(sum)
                })?;
                lua.globals().set("relay", relay)?;
                let code = "local total = 0
                    for _ = 1, 20 do
                        local step = coroutine.wrap(function() local sum = relay(1) return sum end)
                        assert(step() == 1 and step(10) == 11 and select(2, step(100)) == 'more')
                        collectgarbage()
                        total = total + step(1000)
                    end
                    return total";
                assert_eq!(block_on(lua.load(code).eval_async::<i32>())?, 22_220);
                assert_mentions(&failure(lua, "relay(1)"), "attempt to yield");
                assert_mentions(&block_on(lua.yield_with::<()>(())).unwrap_err(), "only an async function");
                Ok(())
            },
        );
    }
}

#[test]
fn a_coroutine_is_a_stream() {
    on_each_version(|lua| {
        install(lua)?;
        let body = lua.load("for i = ..., 3 do coroutine.yield(later(i)) end return 0").into_function()?;
        let mut stream = lua.create_thread(body)?.into_async::<i32>(1)?;
        let items =
            std::iter::from_fn(|| block_on(poll_fn(|context| Pin::new(&mut stream).poll_next(context))));
        assert_eq!(items.collect::<Result<Vec<_>>>()?, [1, 2, 3, 0]);
        Ok(())
    });
}

#[test]
fn a_coroutine_starts_anew() {
    on_each_version(|lua| {
        let body: Function = lua.load("function(n) coroutine.yield(assert(n)) return -n end").eval()?;
        let thread = lua.create_thread(body.clone())?;
        assert_eq!(thread.resume::<i32>(1)?, 1);
        thread.reset(body.clone())?;
        assert!(thread.resume::<()>(()).is_err() && thread.is_error());
        assert!(thread.reset(body.clone()).is_err() && thread.is_finished());
        for n in 2..4 {
            thread.reset(lua.load("return (...)(select(2, ...))").into_function()?)?;
            lua.gc_collect()?;
            assert_eq!((thread.resume::<i32>((&body, n))?, thread.resume::<i32>(())?), (n, -n));
        }
        assert!(lua.current_thread().reset(body).is_err());
        Ok(())
    });
}

#[test]
fn a_hook_cuts_a_script_into_slices() {
    on_each_version(|lua| {
        let code = "local sum = 0 for i = 1, 1000 do sum = sum + i end return sum";
        let older = lua.create_thread(lua.load(code).into_function()?)?;
        lua.set_hook(HookTriggers::new().every_nth_instruction(100), |_, _| Ok(VmState::Yield))?;
        let slices = std::iter::from_fn(|| older.is_resumable().then(|| older.resume::<Option<i32>>(())));
        let slices = slices.collect::<Result<Vec<_>>>()?;
        assert!(slices.len() >= 20 && slices.last() == Some(&Some(500_500)), "{slices:?}");
        for _ in 0..2 {
            older.reset(lua.load(code).into_function()?)?;
            assert_eq!(
                older.resume::<Option<i32>>(())?,
                None,
                "the hook still runs after a reset in mid-slice"
            );
        }
        assert_eq!(lua.load(code).call::<i32>(())?, 500_500, "the main thread goes on");
        let mut call = lua.load(code).call_async::<i32>(());
        start(&mut call);
        assert_eq!(block_on(call)?, 500_500);
        Ok(())
    });
}

#[test]
fn a_coroutine_has_a_hook_of_its_own() {
    on_each_version(|lua| {
        let note = |mark: &'static str| {
            move |lua: &Lua, _: &moonphase::Debug| {
                *lua.app_data_mut::<String>().unwrap() += mark;
                Ok(VmState::Continue)
            }
        };
        lua.set_app_data(String::new());
        let thread: Thread =
            lua.load("coroutine.create(function()\ncoroutine.yield()\nreturn end)").eval()?;
        lua.set_hook(HookTriggers::EVERY_LINE, note("s"))?;
        thread.set_hook(HookTriggers::EVERY_LINE, note("t"))?;
        thread.resume::<()>(())?;
        thread.remove_hook();
        thread.resume::<()>(())?;
        assert_eq!(lua.remove_app_data::<String>().unwrap(), "ts");
        Ok(())
    });
}
