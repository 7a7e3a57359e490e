use std::time::Duration;

use moonphase::{ErrorKind, Function, Jit, Limits, Lua, LuaVersion, Result};
use strum::IntoEnumIterator;

use crate::{MODES, assert_mentions, failure, on_each, on_each_version};

const VARIED_WORK: &str = "
    local Point = {}
    Point.__index, Point.__add = Point, function(a, b) return setmetatable({ x = a.x + b.x }, Point) end
    function Point:twice(...) return self + self, select('#', ...) end
    local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
    local list, turns = {}, 0
    for i = 1, 3000 do
      progress = i
      local point = setmetatable({ x = i % 700 == 0 and tostring(i) or i }, Point):twice(1, 2)
      list[#list + 1] = point.x % 97 + fib(i % 6)
      if i % 3 == 0 then pcall(function() if i % 2 == 0 then error('x') end end) end
      if i % 500 == 0 then
        table.sort(list, function(a, b) return a > b end)
        for _, n in ipairs(list) do turns = turns + n end
        for word in table.concat(list, ' '):gmatch('%d+') do turns = turns + #word:sub(1, 1) end
        table.insert(list, 1, table.remove(list, 2))
      end
      repeat turns = turns - 1 until turns % 4 == 0
      coroutine.wrap(function() for _ in pairs({ 1, a = 2 }) do coroutine.yield() end end)()
    end";

#[test]
fn every_mode_counts_alike_and_stops_at_the_same_place() {
    for version in LuaVersion::iter() {
        let run = |jit, limit| {
            let lua = Lua::builder(version).jit(jit).instruction_limit(limit).build().unwrap();
            let ending = lua.load(VARIED_WORK).exec().map_err(|error| error.kind());
            (ending, lua.instruction_count().unwrap(), lua.globals().get::<i32>("progress").unwrap())
        };
        let (ending, total, _) = run(Jit::Off, u64::MAX);
        assert_eq!(ending, Ok(()));
        for limit in [total, total - 1, total / 2, total / 7] {
            let expected = run(Jit::Off, limit);
            assert_eq!(expected.0.is_ok(), limit == total);
            assert_eq!(expected.1, limit);
            assert_eq!([run(Jit::Hot, limit), run(Jit::Eager, limit)], [expected; 2], "{version}");
        }
    }
}

#[test]
fn the_count_is_that_of_the_bytecode() {
    on_each(
        |builder| builder.instruction_limit(u64::MAX),
        |lua| {
            let sum = lua.load("local sum = 0 for i = 1, ... do sum = sum + i end").into_function()?;
            let cost = |turns: i32| {
                let before = lua.instruction_count().unwrap();
                sum.call::<()>(turns).map(|()| lua.instruction_count().unwrap() - before)
            };
            assert_eq!(cost(100_001)? - cost(1)?, 200_000);
            Ok(())
        },
    );
}

#[test]
fn each_call_from_the_host_has_a_budget_that_callbacks_share() {
    on_each(
        |builder| builder.instruction_limit(10_000),
        |lua| {
            lua.globals().set("try", lua.create_function(|_, f: Function| Ok(f.call::<()>(()).is_ok()))?)?;
            (0..5).try_for_each(|_| lua.load("for i = 1, 4000 do end").exec())?;
            let error =
                failure(lua, "for i = 1, 5 do try(function() for i = 1, 4000 do end end) end after = true");
            assert_eq!(
                (error.kind(), error.message()),
                (ErrorKind::InstructionLimit, "instruction limit exceeded")
            );
            assert!(error.traceback().is_some() && !lua.globals().contains_key("after")?);
            Ok(())
        },
    );
}

#[test]
fn counting_cannot_start_late() -> Result<()> {
    let (lua, counted) = (Lua::new(LuaVersion::V54), Limits { instructions: Some(100), ..Limits::default() });
    lua.load("").exec()?;
    assert_eq!(
        (lua.set_limits(counted).unwrap_err().kind(), lua.instruction_count()),
        (ErrorKind::Misuse, None)
    );
    Ok(())
}

#[test]
fn limits_set_late_stop_code_that_is_already_compiled() {
    on_each(
        |builder| builder.jit(Jit::Eager),
        |lua| {
            let spin: Function =
                lua.load("function(n) for i = 1, n do for j = 1, 1000 do end end end").eval()?;
            (0..5).try_for_each(|_| spin.call::<()>(10))?;
            lua.set_limits(Limits { timeout: Some(Duration::from_millis(5)), ..lua.limits() })?;
            assert_eq!(spin.call::<()>(1e15).unwrap_err().kind(), ErrorKind::Timeout);
            Ok(())
        },
    );
}

#[test]
fn a_cancellation_halts_one_call() {
    on_each_version(|lua| {
        let canceller = lua.canceller();
        canceller.cancel();
        assert_eq!(failure(lua, "").kind(), ErrorKind::Cancelled);
        let cancel = move |_: &Lua, ()| {
            let canceller = canceller.clone();
            std::thread::spawn(move || canceller.cancel());
            Ok(())
        };
        lua.globals().set("cancel", lua.create_function(cancel)?)?;
        assert_eq!(
            failure(lua, "cancel() while true do pcall(string.rep, 'x', 10) end").kind(),
            ErrorKind::Cancelled
        );
        lua.load("for i = 1, 1e5 do end").exec()
    });
}

#[test]
fn a_finalizer_cannot_hang_the_closing_of_its_state() {
    let lua = Lua::builder(LuaVersion::V54).instruction_limit(10_000).build().unwrap();
    let (sender, receiver) = std::sync::mpsc::channel();
    lua.globals()
        .set("tell", lua.create_function(move |_, ()| Ok(sender.send(()).is_ok())).unwrap())
        .unwrap();
    lua.load("kept = setmetatable({}, { __gc = function() tell() while true do end end })").exec().unwrap();
    drop(lua);
    assert_eq!(receiver.iter().count(), 1);
}

#[test]
fn garbage_does_not_count_against_the_memory_limit() {
    let scripts = [
        "for i = 1, 20 do local _ = ('x'):rep(5e6) end",
        "local half = ('x'):rep(2.2e6) for i = 1, 20 do local _ = #(half .. half .. i) end",
        "for i = 1, 10 do local t = {} for j = 1, 4e5 do t[j] = j end end",
        "for i = 1, 10 do local t = {} for j = 1, 4e5 do table.insert(t, j) end end",
        "collectgarbage('stop') for i = 1, 1e6 do local _ = { tostring(i) } end",
        "for i = 1, 3 do assert(not pcall(function() local list while true do list = { list } end end)) end",
        "local kept = {} for i = 1, 6e4 do kept[i] = { i } end for i = 1, 5e5 do kept[i % 6e4 + 1] = { i } end",
    ];
    for jit in MODES {
        on_each(
            |builder| builder.jit(jit).memory_limit(8 << 20),
            |lua| scripts.iter().try_for_each(|&script| lua.load(script).set_name(script).exec()),
        );
    }
}

#[test]
fn the_memory_limit_holds_for_the_host_and_for_files() {
    on_each(
        |builder| builder.memory_limit(1 << 20),
        |lua| {
            assert_eq!(lua.create_string(vec![0; 2 << 20]).unwrap_err().kind(), ErrorKind::Memory);
            assert_eq!(lua.create_sequence_from(0..1_000_000).unwrap_err().kind(), ErrorKind::Memory);
            for format in ["'*a'", "'*l'", "1e7"] {
                let code = format!(
                    "local f = io.tmpfile() f:seek('set', 2e7) f:write('x') f:seek('set') return f:read({format})"
                );
                let outcome = lua.load(code).eval::<moonphase::LuaString>();
                // The old versions drop what follows a NUL in a line.
                assert!(
                    outcome.map_or_else(
                        |error| error.kind() == ErrorKind::Memory,
                        |line| line.as_bytes().len() < 2
                    ),
                    "{format}"
                );
            }
            lua.create_table().map(drop)
        },
    );
    assert_eq!(
        Lua::builder(LuaVersion::V54).memory_limit(1000).build().unwrap_err().kind(),
        ErrorKind::Memory
    );
}

const DEPTH_REACHED: &str = "
    local depth = 0
    local function down() depth = depth + 1 down() end
    local _, message = xpcall(down, function(message) return (function() return message end)() end)
    assert(message:find('stack overflow'), message)
    return depth";

#[test]
fn the_call_depth_is_exact_whatever_the_stack_has_held() {
    for jit in MODES {
        on_each(
            |builder| builder.jit(jit).call_depth_limit(50),
            |lua| {
                lua.load("select('#', (unpack or table.unpack)({}, 1, 7000))").exec()?;
                for _ in 0..100 {
                    assert_eq!(lua.load(DEPTH_REACHED).eval::<i32>()?, 49);
                }
                lua.load("local function again(n) if n > 0 then return again(n - 1) end end again(1e4)")
                    .exec()
            },
        );
    }
}

#[test]
fn a_stack_limit_bounds_recursion() {
    for jit in MODES {
        on_each(
            |builder| builder.jit(jit).stack_limit(64 << 10),
            |lua| {
                let depth = lua.load(DEPTH_REACHED).eval::<i32>()?;
                assert!((1000..=4096).contains(&depth), "{depth}");
                assert_mentions(&failure(lua, "(unpack or table.unpack)({}, 1, 7000)"), "too many results");
                Ok(())
            },
        );
    }
}

#[test]
fn memory_may_run_out_anywhere() {
    let code = "
        kept = { ('x'):rep(100):gsub('.', '%0%0'), n = select('#', string.byte(('y'):rep(300), 1, -1)) }
        for i = 1, 40 do
          local object = setmetatable({ i, [i + 0.5] = i .. 'key' }, { __index = function(_, k) return { k } end })
          kept[object[i + 0.5]] = coroutine.wrap(function(...) return object.absent, ... end)
          kept[#kept + 1] = (loadstring or load)('return { field' .. i .. ' = ... }')(kept[i .. 'key'](i))
        end
        return #kept";
    on_each(
        |builder| builder.jit(Jit::Off),
        |lua| {
            lua.gc_collect()?;
            let (least, mut failures) = (lua.used_memory(), 0);
            for limit in (least..).step_by(97) {
                lua.set_limits(Limits { memory: Some(limit), ..Limits::default() })?;
                let Err(error) = lua.load(code).eval::<i32>().map(|count| assert_eq!(count, 41)) else {
                    break;
                };
                assert!(error.kind() != ErrorKind::Syntax, "{error}");
                failures += 1;
                lua.set_limits(Limits::default())?;
                lua.load(
                    "for _, value in pairs(kept or {}) do tostring(value) end kept = nil collectgarbage()",
                )
                .exec()?;
            }
            assert!(failures > 100, "{failures}");
            Ok(())
        },
    );
}
