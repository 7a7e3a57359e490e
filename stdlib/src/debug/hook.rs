//! Hooks written in Lua. All share one native hook, which finds the thread's function in the registry.

use vm::{Hook, HookEvent};

use super::thread_argument;
use crate::library::weak_table;
use crate::prelude::*;

/// The registry's key for a weak table from threads to their hook functions.
const HOOKS: &str = "_HOOKKEY";

/// `debug.sethook([thread,] [f, mask [, count]])`.
#[lua_fn("debug.sethook", versions = V51..)]
pub(super) fn sethook(lua: &Lua) -> Result<()> {
    let (thread, first) = thread_argument(lua);
    let hook = if lua.get(first).is_nil() { None } else { Some(hook_arguments(lua, first)?) };
    let hooks = match lua.registry().get_field(lua, HOOKS) {
        Value::Table(hooks) => hooks,
        _ => weak_table(lua)?,
    };
    lua.registry().set_field(lua, HOOKS, hooks)?;
    hooks.set(lua, thread, lua.get(first))?;
    thread.set_hook(lua, hook);
    Ok(())
}

fn hook_arguments(lua: &Lua, first: usize) -> Result<Hook> {
    let CText(mask) = lua.arg(first + 1)?;
    lua.arg::<Function>(first)?;
    let count = lua.arg::<Option<i32>>(first + 2)?.unwrap_or(0);
    let [calls, returns, lines] = b"crl".map(|letter| mask.contains(&letter));
    Ok(Hook { function: call_lua_hook, calls, returns, lines, count })
}

/// `debug.gethook([thread])`.
#[lua_fn("debug.gethook", versions = V51..)]
pub(super) fn gethook(lua: &Lua) -> Result<Pushed> {
    let (thread, _) = thread_argument(lua);
    let Some(hook) = thread.hook().filter(|hook| hook.calls || hook.returns || hook.lines || hook.count > 0)
    else {
        let rules = &lua.rules().library;
        let function = rules.idle_hook_is_returned.then(|| hook_function(lua, thread));
        return if rules.no_hook_is_lone_nil {
            results(lua, function)
        } else {
            results(lua, (function, "", thread.hook().map_or(0, |hook| hook.count)))
        };
    };
    let letters = [(hook.calls, 'c'), (hook.returns, 'r'), (hook.lines, 'l')];
    let mask: String = letters.into_iter().filter_map(|(wanted, letter)| wanted.then_some(letter)).collect();
    if std::ptr::fn_addr_eq(hook.function, call_lua_hook as fn(&mut Lua, HookEvent) -> Result<()>) {
        results(lua, (hook_function(lua, thread), mask, hook.count))
    } else {
        results(lua, ("external hook", mask, hook.count))
    }
}

fn hook_function<'a>(lua: &'a Lua, thread: vm::Thread<'a>) -> Value<'a> {
    match lua.registry().get_field(lua, HOOKS) {
        Value::Table(hooks) => hooks.get(thread),
        _ => Value::Nil,
    }
}

// Not inlined, so that it has one address for `gethook` to recognise.
#[inline(never)]
fn call_lua_hook(lua: &mut Lua, event: HookEvent) -> Result<()> {
    let Value::Function(function) = hook_function(lua, lua.running()) else { return Ok(()) };
    let (name, line) = match event {
        HookEvent::Call => ("call", None),
        HookEvent::TailCall => ("tail call", None),
        HookEvent::Return => ("return", None),
        HookEvent::TailReturn => ("tail return", None),
        HookEvent::Line(line) => ("line", line),
        HookEvent::Count => ("count", None),
    };
    (function, name, line).push_all(lua)?;
    lua.call(2, Results::Exactly(0))
}
