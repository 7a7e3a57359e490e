//! Loading chunks from memory and from files.

use vm::Status;

use crate::api::chunks::kinds_allowed;
use crate::prelude::*;
use crate::types::{Length, status_code};

fn load(state: State, bytes: &[u8], name: Text, mode: Text) -> c_int {
    state.with(move |vm| {
        let status =
            vm.lua().load_bytes(bytes, name.optional().unwrap_or(b"?"), kinds_allowed(mode).as_deref());
        status_code(vm, status)
    })
}

#[unsafe(no_mangle)]
extern "C" fn luaL_loadbufferx(state: State, text: Text, length: Length, name: Text, mode: Text) -> c_int {
    load(state, text.with_length(length), name, mode)
}

#[unsafe(no_mangle)]
extern "C" fn luaL_loadbuffer(state: State, text: Text, length: Length, name: Text) -> c_int {
    load(state, text.with_length(length), name, Text::NULL)
}

#[unsafe(no_mangle)]
extern "C" fn luaL_loadstring(state: State, text: Text) -> c_int {
    load(state, text.bytes(), text, Text::NULL)
}

#[unsafe(no_mangle)]
extern "C" fn luaL_loadfilex(state: State, path: Text, mode: Text) -> c_int {
    state.with(move |vm| match stdlib::load_file(vm.lua(), path.optional(), kinds_allowed(mode).as_deref()) {
        // The file could not be read. `LUA_ERRFILE` follows the last status.
        Status::Runtime => status_code(vm, Status::Handler) + 1,
        status => status_code(vm, status),
    })
}

#[unsafe(no_mangle)]
extern "C" fn luaL_loadfile(state: State, path: Text) -> c_int {
    luaL_loadfilex(state, path, Text::NULL)
}
