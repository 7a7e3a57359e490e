//! Opening the standard libraries in a state that C code has made.

use stdlib::Libraries;
use stdlib::auxiliary::{has_library, open_library};

use super::modules::{push_subtable, require};
use crate::function;
use crate::prelude::*;

fn open(state: State, which: Libraries) -> c_int {
    state.run(move |vm| {
        let lua = vm.lua();
        lua.push(open_library(lua, which, lua.rules().abi.openers_publish)?);
        vm.collect_if_due().map(|()| 1)
    })
}

#[unsafe(no_mangle)]
extern "C" fn luaopen_base(state: State) -> c_int {
    let opened = open(state, Libraries::BASIC);
    opened + if state.vm().rules().abi.base_opens_coroutine { open(state, Libraries::COROUTINE) } else { 0 }
}

macro_rules! openers {
    ($($opener:ident $name:literal $which:ident,)*) => {
        $(
            #[unsafe(no_mangle)]
            extern "C" fn $opener(state: State) -> c_int {
                open(state, Libraries::$which)
            }
        )*

        /// In the order of their bits in `luaL_openselectedlibs`.
        const OPENERS: &[(&str, Libraries, CFunction)] =
            &[("_G", Libraries::BASIC, luaopen_base), $(($name, Libraries::$which, $opener),)*];
    };
}

openers! {
    luaopen_package "package" PACKAGE,
    luaopen_coroutine "coroutine" COROUTINE,
    luaopen_debug "debug" DEBUG,
    luaopen_io "io" IO,
    luaopen_math "math" MATH,
    luaopen_os "os" OS,
    luaopen_string "string" STRING,
    luaopen_table "table" TABLE,
    luaopen_utf8 "utf8" UTF8,
    luaopen_bit32 "bit32" BIT32,
}

#[unsafe(no_mangle)]
extern "C" fn luaL_openselectedlibs(state: State, to_load: c_int, to_preload: c_int) {
    state.run(move |vm| {
        for (bit, &(name, which, opener)) in OPENERS.iter().enumerate() {
            if !has_library(vm.rules(), which) {
                continue;
            }
            if to_load >> bit & 1 != 0 {
                require(vm, name.as_bytes(), opener, true)?;
                vm.pop();
            } else if to_preload >> bit & 1 != 0 {
                push_subtable(vm, vm.registry().into(), b"_PRELOAD")?;
                vm.push_new(|vm| function::make(vm, opener as usize, 0))?;
                vm.pop_into_field(vm.get(-2), name.as_bytes())?;
                vm.pop();
            }
        }
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn luaL_openlibs(state: State) {
    luaL_openselectedlibs(state, !0, 0);
}
