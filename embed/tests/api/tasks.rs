use std::future::{pending, poll_fn};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use moonphase::{Error, ErrorKind, Function, Lua, LuaVersion, Result, UserData, UserDataMethods, Value};

use crate::{MODES, assert_mentions, failure, on_each, on_each_version};

/// The least that an executor can be.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Unpark(std::thread::Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let (waker, mut future) = (Waker::from(Arc::new(Unpark(std::thread::current()))), pin!(future));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(result) => return result,
            Poll::Pending => std::thread::park(),
        }
    }
}

pub async fn pause() {
    let mut has_paused = false;
    poll_fn(|context| {
        context.waker().wake_by_ref();
        if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

/// `later(x)` gives `x` after a pause, or fails if it is false. `never()` never ends.
pub fn install(lua: &Lua) -> Result<()> {
    let later = lua.create_async_function(|_, value: Value| async move {
        pause().await;
        if value == Value::Boolean(false) { Err(Error::runtime("refused")) } else { Ok(value) }
    });
    lua.globals().set("later", later?)?;
    lua.globals().set("never", lua.create_async_function(|_, ()| pending::<Result<()>>())?)
}

#[test]
fn waiting_crosses_pcall_metamethods_iterators_and_coroutines() {
    let code = "
        local function nested(depth)
          if depth == 0 then return later(1) end
          local inner = coroutine.wrap(function() coroutine.yield(nested(depth - 1)) end)
          return select(2, coroutine.resume(coroutine.create(function() return select(2, pcall(inner)) end)))
        end
        local proxy = setmetatable({}, { __index = function(_, key) return later(key) end })
        local sum = 0
        for i = 1, 300 do
          sum = sum + nested(3) + proxy[1]
          for n in function(_, last) return later(not last and 1 or nil) end do sum = sum + n end
          assert(select(2, xpcall(function() later(false) end, function() return 'handled' end)) == 'handled')
          collectgarbage('step')
        end
        return sum";
    for jit in MODES {
        on_each(
            |builder| builder.jit(jit),
            |lua| {
                install(lua)?;
                assert_eq!(block_on(lua.load(code).eval_async::<i32>())?, 900);
                Ok(())
            },
        );
    }
}

#[test]
fn a_yield_still_cannot_cross_pcall_on_the_oldest_version() -> Result<()> {
    let lua = Lua::new(LuaVersion::V51);
    install(&lua)?;
    let code =
        "coroutine.wrap(function() return select(2, pcall(function() later(1) coroutine.yield() end)) end)()";
    assert!(block_on(lua.load(code).eval_async::<String>())?.contains("attempt to yield across"));
    Ok(())
}

#[test]
fn waiting_where_it_cannot_is_an_error() {
    on_each_version(|lua| {
        install(lua)?;
        lua.globals().set("resume", lua.create_function(|lua, f| lua.create_thread(f)?.resume::<()>(()))?)?;
        assert_mentions(&failure(lua, "later(1)"), "outside an async call");
        for code in
            ["table.sort({ 1, 2 }, later)", "('x'):gsub('.', later)", "resume(function() later(1) end)"]
        {
            assert_mentions(&block_on(lua.load(code).exec_async()).unwrap_err(), "across a C-call boundary");
        }
        Ok(())
    });
}

#[test]
fn tasks_take_turns_and_cannot_resume_each_other() {
    on_each_version(|lua| {
        install(lua)?;
        let mut waiting = Box::pin(
            lua.load("inner = coroutine.create(function() never() end) coroutine.resume(inner)").exec_async(),
        );
        assert!(waiting.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        let code = "later(1) collectgarbage() coroutine.yield() return coroutine.status(inner), coroutine.resume(inner)";
        assert_eq!(block_on(lua.load(code).call_async::<(String, bool)>(()))?, ("normal".into(), false));
        let inner: moonphase::Thread = lua.globals().get("inner")?;
        assert_mentions(&block_on(inner.resume_async::<()>(())).unwrap_err(), "cannot resume");
        drop(waiting);
        lua.gc_collect()
    });
}

#[test]
fn async_functions_call_lua_and_methods_borrow() {
    struct Total(i64);
    impl UserData for Total {
        fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
            methods.add_async_method_mut("add", |_, mut this, f: Function| async move {
                this.0 += f.call_async::<i64>(()).await?;
                Ok(this.0)
            });
        }
    }
    on_each_version(|lua| {
        install(lua)?;
        lua.globals().set("total", Total(1))?;
        let body = lua
            .load("while true do coroutine.yield(total:add(function() return later(10) end)) end")
            .into_function()?;
        let thread = lua.create_thread(body)?;
        assert_eq!((block_on(thread.resume_async(()))?, block_on(thread.resume_async(()))?), (11, 21));
        Ok(())
    });
}

#[test]
fn a_task_that_fails_closes_its_variables() -> Result<()> {
    let lua = Lua::new(LuaVersion::V54);
    install(&lua)?;
    let code = "local _ <close> = setmetatable({}, { __close = function() closed = true end }) later(false)";
    let error = block_on(lua.load(code).exec_async()).unwrap_err();
    assert_eq!(error.message(), "chunk:1: refused");
    assert!(error.traceback().unwrap().contains("later") && lua.globals().get::<bool>("closed")?);
    Ok(())
}

#[test]
fn limits_hold_across_waits() {
    let stop =
        |lua: &Lua, code| install(lua).map(|()| block_on(lua.load(code).exec_async()).unwrap_err().kind());
    for code in ["while true do pcall(later, 1) end", "while true do coroutine.yield() end"] {
        on_each(
            |builder| builder.instruction_limit(10_000),
            |lua| stop(lua, code).map(|kind| assert_eq!(kind, ErrorKind::InstructionLimit)),
        );
    }
    on_each(
        |builder| builder.timeout(Duration::from_millis(50)),
        |lua| {
            assert_eq!(stop(lua, "pcall(never)")?, ErrorKind::Timeout);
            Ok(())
        },
    );
    on_each_version(|lua| {
        let canceller = lua.canceller();
        let cancel_soon = move |_: &Lua, ()| {
            let canceller = canceller.clone();
            std::thread::spawn(move || (std::thread::sleep(Duration::from_millis(5)), canceller.cancel()));
            Ok(())
        };
        lua.globals().set("cancel_soon", lua.create_function(cancel_soon)?)?;
        assert_eq!(stop(lua, "cancel_soon() pcall(never)")?, ErrorKind::Cancelled);
        block_on(lua.load("later(1)").exec_async())
    });
}

#[test]
fn variables_may_wait_while_an_error_closes_them() -> Result<()> {
    for version in [LuaVersion::V54, LuaVersion::V55] {
        let lua = Lua::new(version);
        install(&lua)?;
        let lost = || Error::external(std::io::Error::other("connection lost"));
        lua.globals().set("query", lua.create_function(move |_, ()| Err::<(), _>(lost()))?)?;
        let code = "local c <close> = setmetatable({}, { __close = function() pcall(later, false) flushed = later(1) end })
            query()";
        let error = block_on(lua.load(code).exec_async()).unwrap_err();
        assert!(error.downcast_ref::<std::io::Error>().is_some(), "{error:?}");
        assert!(error.traceback().unwrap().contains("chunk:2: in main chunk"), "{error:?}");
        assert_eq!(lua.globals().get::<i32>("flushed")?, 1);
    }
    Ok(())
}
