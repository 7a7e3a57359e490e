//! The feature `send`.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use moonphase::{AnyUserData, Function, Jit, Lua, LuaVersion, Result, Table, UserData, UserDataMethods};
use strum::IntoEnumIterator;
use tokio::sync::{Mutex, mpsc};

use crate::{MODES, assert_mentions, on_each, on_each_version};

struct Tally(u64);

impl UserData for Tally {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_async_method_mut("add", |_, mut this, amount: u64| async move {
            tokio::task::yield_now().await;
            this.0 += amount;
            Ok(this.0)
        });
    }
}

fn worker(version: LuaVersion, jit: Jit) -> Result<Lua> {
    let lua =
        Lua::builder(version).jit(jit).memory_limit(16 << 20).timeout(Duration::from_secs(600)).build()?;
    let fetch = lua.create_async_function(|lua, key: Table| async move {
        // The handle is cloned and dropped on whatever thread this runs.
        let n = tokio::spawn(async move { key.clone().get::<u64>(1) }).await.unwrap()?;
        lua.create_sequence_from([n, n])
    })?;
    lua.globals().set("fetch", fetch)?;
    lua.globals().set("tally", Tally(0))?;
    let code = "function handle(n)
        local parts = {}
        for i = 1, 200 do parts[i] = tostring(i % 10) end
        local pair = select(2, pcall(fetch, { n }))
        tally:add(1)
        return pair[1] + pair[2] + #table.concat(parts)
    end";
    lua.load(code).exec().map(|()| lua)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn a_pool_of_states_serves_tasks_on_many_threads() -> Result<()> {
    const REQUESTS: u64 = 600;
    let (give_back, idle) = mpsc::unbounded_channel();
    for (version, jit) in LuaVersion::iter().zip(MODES.into_iter().cycle()) {
        give_back.send(worker(version, jit)?).unwrap();
    }
    let idle = Arc::new(Mutex::new(idle));
    let serve = |n: u64| {
        let idle = idle.clone();
        let give_back = give_back.clone();
        tokio::spawn(async move {
            let lua = idle.lock().await.recv().await.unwrap();
            let reply = lua.globals().get::<Function>("handle")?.call_async::<u64>(n).await;
            give_back.send(lua).unwrap();
            reply
        })
    };
    for (n, request) in (0..REQUESTS).map(serve).enumerate().collect::<Vec<_>>() {
        assert_eq!(request.await.unwrap()?, 2 * n as u64 + 200);
    }
    let mut served = 0;
    while let Ok(lua) = idle.lock().await.try_recv() {
        served += lua.globals().get::<AnyUserData>("tally")?.borrow::<Tally>()?.0;
    }
    assert_eq!(served, REQUESTS);
    Ok(())
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn tasks_on_many_threads_share_one_state_and_may_be_aborted() -> Result<()> {
    let lua = worker(LuaVersion::V54, Jit::Hot)?;
    let code = "open = (open or 0) + 1
        local _ <close> = setmetatable({}, { __close = function() open = open - 1 end })
        for i = 1, ... do assert(fetch({ i })[2] == i) end";
    let job = lua.load(code).into_function()?;
    let endless: Vec<_> = (0..8).map(|_| tokio::spawn(job.call_async::<()>(1e15))).collect();
    for task in (0..16).map(|_| tokio::spawn(job.call_async::<()>(20))).collect::<Vec<_>>() {
        task.await.unwrap()?;
    }
    for task in endless {
        task.abort();
        assert!(task.await.unwrap_err().is_cancelled());
    }
    assert_eq!(lua.globals().get::<i32>("open")?, 0);
    Ok(())
}

#[test]
fn threads_take_turns() {
    on_each_version(|lua| {
        let list = lua.create_table()?;
        let count = lua.create_any_userdata(Cell::new(0))?;
        lua.set_app_data(0);
        let work = || {
            (0..500).try_for_each(|n| {
                *lua.app_data_mut::<i32>().unwrap() += 1;
                count.with(|count: &Cell<i32>| count.set(count.get() + 1))?;
                list.push(vec![n.to_string()])
            })
        };
        thread::scope(|threads| {
            [(); 4].map(|()| threads.spawn(work)).into_iter().try_for_each(|t| t.join().unwrap())
        })?;
        assert_eq!(
            (list.raw_len(), count.take::<Cell<i32>>()?.get(), lua.remove_app_data()),
            (2000, 2000, Some(2000))
        );
        Ok(())
    });
}

#[test]
fn handles_are_cloned_and_dropped_while_another_thread_has_the_state() {
    on_each_version(|lua| {
        let meanwhile = lua.create_function(|lua, ()| {
            let code = "weak = setmetatable({ { 'kept' }, {} }, { __mode = 'v' }) return weak[1], weak[2]";
            let (kept, dropped): (Table, Table) = lua.load(code).call(())?;
            // This thread has the lock until it returns, so waiting for that would never end.
            let clone =
                thread::scope(|threads| threads.spawn(|| (kept.clone(), drop(dropped))).join().unwrap().0);
            drop(kept);
            lua.gc_collect()?;
            assert!(lua.load("weak[1] ~= nil and weak[2] == nil").eval::<bool>()?);
            clone.get::<String>(1)
        })?;
        assert_eq!(meanwhile.call::<String>(())?, "kept");
        Ok(())
    });
}

#[test]
fn a_borrow_ends_on_another_thread() -> Result<()> {
    let lua = Lua::new(LuaVersion::V54);
    let witness = Arc::new(());
    let userdata = lua.create_any_userdata(witness.clone())?;
    let borrow = userdata.borrow::<Arc<()>>()?;
    assert_mentions(&userdata.take::<Arc<()>>().unwrap_err(), "already borrowed");
    thread::spawn(move || drop((userdata, lua))).join().unwrap();
    assert_eq!(Arc::strong_count(&borrow), 2);
    thread::spawn(move || drop(borrow)).join().unwrap();
    assert_eq!(Arc::strong_count(&witness), 1);
    Ok(())
}

#[test]
fn no_other_thread_reaches_what_a_scope_lends() -> Result<()> {
    let lua = Lua::new(LuaVersion::V54);
    let local = Rc::new(Cell::new(0));
    let started = Barrier::new(2);
    thread::scope(|threads| {
        let intruder = lua.scope(|scope| {
            let bump = scope.create_function(|_, ()| Ok(local.replace(local.get() + 1)))?;
            let (stolen, started) = (bump.clone(), &started);
            let intruder = threads.spawn(move || (started.wait(), stolen.call::<()>(())).1);
            started.wait();
            (0..1000).try_for_each(|_| bump.call::<()>(())).map(|()| intruder)
        })?;
        assert_mentions(&intruder.join().unwrap().unwrap_err(), "has ended");
        assert_eq!(local.get(), 1000);
        Ok(())
    })
}

#[test]
fn a_state_follows_each_thread_to_its_own_stack() {
    for jit in MODES {
        on_each(
            |builder| builder.jit(jit),
            |lua| {
                let call = lua
                    .create_function(|_, f: Function| f.call::<()>(std::hint::black_box([0u8; 20_000])[0]))?;
                let code = "local call = ... local function f() call(f) end f()";
                // A new thread's stack often lies where the last one's did.
                for size in [8 << 20, 128 << 10, 2 << 20, 1200 << 10] {
                    let overflow = || lua.load(code).call::<()>(&call).unwrap_err();
                    let builder = thread::Builder::new().stack_size(size);
                    let error =
                        thread::scope(|threads| builder.spawn_scoped(threads, overflow).unwrap().join());
                    assert_mentions(&error.unwrap(), "overflow");
                }
                Ok(())
            },
        );
    }
}
