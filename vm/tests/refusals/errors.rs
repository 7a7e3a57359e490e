//! Errors, yields and panics that are not passed on, and calls with counts that make no sense.

use moonphase_vm::{Lua, Result, Results, Resumed, Status, Value};

use crate::{assert_refused, define, load, run, state, text_of};

const FAILS: &str = "local kept = {} local function f() return kept.x.y end return (f())";
const MESSAGE: &str = "test:1: attempt to index a nil value (field 'x')";

/// Makes a call that fails two frames deep, and keeps the error to itself.
fn swallow(lua: &mut Lua) {
    load(lua, FAILS);
    assert!(lua.call(0, Results::Exactly(0)).is_err());
}

/// Runs `source` in a new coroutine, as far as it gets.
fn start(lua: &mut Lua, source: &str) -> Resumed {
    load(lua, source);
    let Value::Function(body) = lua.pop() else { panic!("a function has been loaded") };
    lua.push(lua.thread(body).unwrap());
    lua.resume(0)
}

#[test]
fn the_frames_of_a_failed_call_are_out_of_reach() {
    let uses: [fn(&mut Lua); 9] = [
        |lua| lua.push(true),
        |lua| lua.set_top(3),
        |lua| _ = lua.reserve(3),
        |lua| _ = lua.call(0, Results::All),
        |lua| _ = lua.gc_collect(),
        |lua| _ = lua.load_bytes(b"", b"", None),
        |lua| _ = lua.yield_values(0),
        |lua| _ = lua.park(),
        |lua| _ = lua.attempt(0, |_| Ok(()), |_| ()),
    ];
    for misuse in uses {
        let mut lua = state();
        swallow(&mut lua);
        assert_eq!(lua.top(), 0);
        assert_eq!(lua.running().frames(&lua).count(), 0);
        assert_refused("has not been passed on", || misuse(&mut lua));
    }
}

#[test]
fn a_swallowed_error_goes_on_when_the_function_returns() {
    let mut lua = state();
    define(&lua, "swallow", |lua| {
        swallow(lua);
        Ok(1)
    });
    assert_eq!(run(&mut lua, "return (swallow())"), Err(MESSAGE.into()));
    assert_eq!(run(&mut lua, "return 1 + 1"), Ok("2".into()));
}

#[test]
fn an_attempt_catches_a_swallowed_error_with_its_frames() {
    let mut lua = state();
    let work = |lua: &mut Lua| {
        swallow(lua);
        Ok(())
    };
    let outcome = lua.attempt(0, work, |lua| lua.running().frames(lua).count());
    assert_eq!(outcome, Err((Status::Runtime, Some(2))));
    assert_eq!(text_of(&lua, lua.pop()), MESSAGE);
}

#[test]
fn an_attempt_may_not_call_what_lies_below_it() {
    let mut lua = state();
    load(&mut lua, FAILS);
    assert_refused("not its own", || lua.attempt(0, |lua| lua.call(0, Results::All), |_| ()));
}

#[test]
fn the_value_of_an_error_outlasts_a_collection() {
    let mut lua = state();
    define(&lua, "fail", |lua| {
        let error = lua.raise(lua.string("a".repeat(100))?.into());
        lua.gc_collect()?;
        (0..1000).try_for_each(|_| lua.string("b".repeat(100)).map(drop))?;
        Err(error)
    });
    assert_eq!(run(&mut lua, "fail()"), Err("a".repeat(100)));
}

#[test]
fn an_error_of_another_state_stands_for_a_lack_of_memory() {
    let mut lua = state();
    define(&lua, "fail", |_| Err(state().error("elsewhere")));
    assert_eq!(run(&mut lua, "fail()"), Err("not enough memory".into()));
}

#[test]
fn a_swallowed_yield_goes_on_with_the_values_that_are_left() {
    let mut lua = state();
    define(&lua, "pause", |lua| {
        _ = lua.yield_values(3);
        lua.set_top(1);
        Ok(0)
    });
    assert_eq!(start(&mut lua, "pause(7, 8, 9) return 10"), Resumed::Yielded(1));
    assert_eq!(text_of(&lua, lua.pop()), "7");
    assert_eq!(lua.resume(0), Resumed::Returned(1));
    assert_eq!(text_of(&lua, lua.pop()), "10");
}

#[test]
fn nothing_is_called_while_a_yield_waits() {
    let mut lua = state();
    define(&lua, "pause", |lua| {
        let pause = lua.yield_values(0);
        assert_refused("has not been passed on", || lua.call(0, Results::All));
        Err(pause)
    });
    assert_eq!(start(&mut lua, "pause(pause)"), Resumed::Yielded(0));
}

#[test]
fn no_yield_crosses_an_attempt() {
    let mut lua = state();
    define(&lua, "pause", |lua| {
        _ = lua.attempt(0, |lua| Result::<()>::Err(lua.yield_values(0)), |_| ());
        Ok(0)
    });
    assert_refused("no yield may cross", || start(&mut lua, "pause()"));
}

#[test]
fn a_panic_through_a_call_leaves_a_state_that_can_only_be_closed() {
    let mut lua = state();
    define(&lua, "explode", |_| panic!("on purpose"));
    assert_refused("on purpose", || start(&mut lua, "local x = {} explode(function() return x end)"));
    assert_refused("unusable", || lua.push(true));
    assert_refused("unusable", || lua.gc_collect());
    lua.close();
    assert_refused("unusable", || lua.push(true));
}

#[test]
fn a_function_cannot_return_once_it_has_caught_such_a_panic() {
    let mut lua = state();
    define(&lua, "explode", |_| panic!("on purpose"));
    define(&lua, "contain", |lua| {
        assert_refused("on purpose", || lua.call(0, Results::All));
        Ok(0)
    });
    assert_refused("unusable", || run(&mut lua, "contain(function() explode() end)"));
}

#[test]
fn a_function_cannot_return_once_it_has_closed_the_state() {
    let mut lua = state();
    define(&lua, "close", |lua| {
        lua.close();
        Ok(0)
    });
    assert_refused("unusable", || run(&mut lua, "close()"));
}

#[test]
fn counts_do_not_wrap_around() {
    let mut lua = state();
    load(&mut lua, "");
    assert_refused("too few values", || lua.call(usize::MAX, Results::All));
    assert_refused("too few values", || lua.call_above_spare(usize::MAX - 1));
    assert_refused("too few values", || lua.pcall(0, Results::All, Some(usize::MAX)));
    assert_eq!(lua.pcall(0, Results::Exactly(usize::MAX), None), Status::Runtime);
    assert_eq!(text_of(&lua, lua.pop()), "stack overflow");
}

#[test]
fn a_conversion_may_move_the_stack() {
    struct Grows<'a>(&'a Lua);
    impl<'a> From<Grows<'a>> for Value<'a> {
        fn from(grows: Grows<'a>) -> Self {
            assert!(grows.0.reserve(100_000));
            Value::Int(7)
        }
    }
    let lua = state();
    lua.push(false);
    lua.set(1, Grows(&lua));
    assert_eq!(text_of(&lua, lua.get(1)), "7");
}
