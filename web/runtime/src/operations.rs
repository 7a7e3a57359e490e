//! What JavaScript does with a state. Each function takes `count` operands.

use moonphase::{Function, LuaString, MultiValue, Table, Value};

use crate::operands::act_on;
use crate::state::act;

#[unsafe(no_mangle)]
extern "C" fn moonphase_globals(state: u32, count: usize) {
    act_on(state, count, |state, ()| Ok(state.lua.globals()));
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_load(state: u32, count: usize) {
    act_on(state, count, |state, (code, name): (LuaString, String)| {
        state.lua.load(code.as_bytes().to_vec()).set_name(name).into_function()
    });
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_eval(state: u32, count: usize) {
    act_on(state, count, |state, (code, name): (LuaString, String)| {
        state.lua.load(code.as_bytes().to_vec()).set_name(name).eval::<Value>()
    });
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_call(state: u32, count: usize) {
    act_on(state, count, |_, (function, arguments): (Function, MultiValue)| {
        function.call::<MultiValue>(arguments)
    });
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_identity(state: u32, count: usize) {
    act_on(state, count, |_, value: Value| Ok(value));
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_get(state: u32, count: usize) {
    act_on(state, count, |_, (table, key): (Table, Value)| table.get::<Value>(key));
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_set(state: u32, count: usize) {
    act_on(state, count, |_, (table, key, value): (Table, Value, Value)| table.set(key, value));
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_length(state: u32, count: usize) {
    act_on(state, count, |_, table: Table| table.len());
}

/// Each key and its value in turn.
#[unsafe(no_mangle)]
extern "C" fn moonphase_entries(state: u32, count: usize) {
    act_on(state, count, |state, table: Table| {
        table.pairs::<Value, Value>().try_for_each(|entry| {
            let (key, value) = entry?;
            state.give(&key)?;
            state.give(&value)
        })
    });
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_display(state: u32, count: usize) {
    act_on(state, count, |state, value: Value| state.lua.display(value));
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_preload(state: u32, count: usize) {
    act_on(state, count, |state, (name, loader): (String, Function)| state.lua.preload_module(&name, loader));
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_collect_garbage(state: u32, count: usize) {
    act_on(state, count, |state, ()| state.lua.gc_collect());
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_used_memory(state: u32, count: usize) {
    act_on(state, count, |state, ()| Ok(state.lua.used_memory()));
}

#[unsafe(no_mangle)]
extern "C" fn moonphase_release(state: u32, id: f64) {
    act(state, |state| state.release(id));
}
