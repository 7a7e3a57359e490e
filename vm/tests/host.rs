//! Anchors and drivers, in a state that has no owner. The crate `moonphase` tests them in one that has.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use moonphase_vm::host::{self, Anchor, Link};
use moonphase_vm::{Lua, Result, Results, Resumed, Status, Value};
use semantics::{LuaVersion, Rules};

const RULES: Rules = Rules::new(LuaVersion::V54, false);

fn number(value: Value<'_>) -> f64 {
    value.as_number().unwrap().to_float()
}

#[test]
fn an_anchor_keeps_its_value_until_it_is_dropped() {
    const SIZE: usize = 1 << 20;
    let mut lua = Lua::new(RULES);
    let anchor = Anchor::new(&lua, lua.string(vec![b'x'; SIZE]).unwrap());
    lua.gc_collect().unwrap();
    assert!(lua.gc_count() > SIZE);
    assert!(matches!(anchor.value(&lua), Value::Str(text) if text.as_bytes() == vec![b'x'; SIZE]));
    drop(anchor);
    lua.gc_collect().unwrap();
    assert!(lua.gc_count() < SIZE);
}

#[test]
fn an_anchor_gives_its_value_only_to_its_own_state() {
    let lua = Lua::new(RULES);
    let anchor = Anchor::new(&lua, lua.string("text").unwrap());
    assert!(anchor.bytes().is_none(), "nothing would keep the state open");
    drop(lua);
    // This one is likely to have the same address.
    let other = Lua::new(RULES);
    assert!(anchor.get(&other).is_none());
}

#[test]
fn a_state_is_entered_only_while_it_is_lent_and_by_one_at_a_time() {
    let mut lua = Lua::new(RULES);
    let link = Link::of(&lua);
    let can_enter = || link.enter(|_| ()).is_ok();
    assert!(!can_enter());
    assert_eq!(link.lend(&mut lua, || link.enter(|_| can_enter())), Ok(false));
    assert!(!can_enter());
}

type Driver = host::Driver<Pin<Box<dyn Future<Output = f64>>>>;

thread_local!(static IS_OPEN: Cell<bool> = const { Cell::new(false) });

/// Waits until `IS_OPEN`, and returns twice its argument.
fn double(lua: &mut Lua) -> Result<usize> {
    if let Some(reply) = Driver::take_reply(lua) {
        lua.push(reply);
        return Ok(1);
    }
    let doubled = 2.0 * number(lua.get(1));
    let wait = poll_fn(move |_| if IS_OPEN.get() { Poll::Ready(doubled) } else { Poll::Pending });
    Err(Driver::wait_for(lua, Box::pin(wait)))
}

struct Task {
    coroutine: Anchor,
    driver: Driver,
}

impl Task {
    /// One that waits in `double(argument)`.
    fn start(lua: &mut Lua, argument: f64) -> Task {
        let coroutine = lua.thread(lua.function(double, &[]).unwrap()).unwrap();
        let task = Task { coroutine: Anchor::new(lua, coroutine), driver: Driver::default() };
        lua.push(coroutine);
        lua.push(argument);
        assert!(matches!(task.driver.step(lua, 1), Resumed::Parked));
        lua.set_top(0);
        task
    }

    fn is_ready(&self) -> bool {
        self.driver.poll(&mut Context::from_waker(Waker::noop())).is_ready()
    }

    fn finish(self, lua: &mut Lua) -> f64 {
        lua.push(self.coroutine.value(lua));
        assert!(matches!(self.driver.step(lua, 0), Resumed::Returned(1)));
        number(lua.pop())
    }
}

#[test]
fn tasks_that_wait_at_once_each_get_their_own_reply() {
    let mut lua = Lua::new(RULES);
    let first = Task::start(&mut lua, 1.0);
    let second = Task::start(&mut lua, 10.0);
    let third = Task::start(&mut lua, 100.0);
    assert!(!first.is_ready());
    IS_OPEN.set(true);
    assert!(first.is_ready() && second.is_ready());
    third.driver.reply(-1.0);
    lua.gc_collect().unwrap();
    assert_eq!([second, third, first].map(|task| task.finish(&mut lua)), [20.0, -1.0, 2.0]);
}

#[test]
fn a_wait_outside_a_task_is_an_error() {
    let mut lua = Lua::new(RULES);
    lua.push(lua.function(double, &[]).unwrap());
    lua.push(1.0);
    assert_ne!(lua.pcall(1, Results::All, None), Status::Ok);
    let expected = b"attempt to await outside an async call";
    assert!(matches!(lua.pop(), Value::Str(message) if message.as_bytes().ends_with(expected)));
}
