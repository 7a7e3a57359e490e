//! States that C code makes, and what it may set for any state: the panic function and warnings.

use std::cell::Cell;
use std::ffi::CString;

use stdlib::sys::{File, until_nul};
use vm::foreign::Allocator;
use vm::{Lua, OwnedLua};

use super::allocator::{luaL_alloc, set_allocator};
use crate::jump::call_back;
use crate::prelude::*;
use crate::{linker, process};

type WarnFunction = extern "C" fn(*mut c_void, Text, c_int);

#[derive(Default)]
struct Settings {
    /// `lua_newstate` has made the state, so `lua_close` frees it.
    is_foreign: Cell<bool>,
    /// None until it is set.
    panic: Cell<Option<Option<CFunction>>>,
    /// None until it is set.
    warn: Cell<Option<(Option<WarnFunction>, *mut c_void)>>,
}

fn settings(vm: &mut Vm) -> &Settings {
    vm.lua().extension()
}

#[unsafe(no_mangle)]
static lua_ident: [u8; 48] = *b"$Moonphase: Lua is a language by Lua.org, PUC $\0";

#[unsafe(no_mangle)]
extern "C" fn lua_newstate(allocator: Allocator, context: *mut c_void) -> State {
    let Some(lua) = Lua::try_new(process().rules) else { return State::NULL };
    set_allocator(vm_of(&lua), allocator, context);
    if !vm_of(&lua).is_paid_for() {
        return State::NULL;
    }
    let vm = vm_of(lua.leak());
    stdlib::set_linker(vm.lua(), linker::LINKER);
    (process().prepare)(vm.lua());
    let settings = settings(vm);
    settings.is_foreign.set(true);
    settings.panic.set(Some(None));
    State::of(vm.main_thread())
}

#[unsafe(no_mangle)]
extern "C" fn luaL_newstate() -> State {
    let state = lua_newstate(luaL_alloc, std::ptr::null_mut());
    if state != State::NULL {
        settings(state.vm()).panic.set(None);
        stdlib::auxiliary::show_warnings(state.vm().lua());
    }
    state
}

#[unsafe(no_mangle)]
extern "C" fn lua_close(state: State) {
    let vm = state.vm();
    if settings(vm).is_foreign.get() {
        // SAFETY: `lua_newstate` has leaked the state, and the caller is done with it.
        drop(unsafe { OwnedLua::from_leaked(vm.lua()) });
    } else {
        vm.lua().close();
    }
}

/// What `lua_version` returns: an address up to 5.3, and then the number. The System V ABI for x86-64 passes the two
/// fields where it would pass each alone.
#[repr(C)]
struct Version(&'static f64, f64);

#[unsafe(no_mangle)]
extern "C" fn lua_version(_: State) -> Version {
    static NUMBER: std::sync::LazyLock<f64> =
        std::sync::LazyLock::new(|| process().rules.abi.version_number.into());
    Version(&NUMBER, *NUMBER)
}

#[unsafe(no_mangle)]
extern "C" fn lua_atpanic(state: State, function: Option<CFunction>) -> Option<CFunction> {
    settings(state.vm()).panic.replace(Some(function)).unwrap_or(Some(report_panic))
}

extern "C" fn report_panic(state: State) -> c_int {
    let error = state.with(|vm| vm.get(-1).to::<vm::foreign::Str>());
    let message = error.map_or(&b"error object is not a string"[..], |error| until_nul(error.bytes()));
    // There is nowhere left to report a failure of this write.
    _ = File::stderr().write_all(&[b"PANIC: unprotected error in call to Lua API (", message, b")\n"]);
    0
}

/// Ends the process for the error under way, unless the panic function jumps out.
#[cold]
pub fn panic(vm: &mut Vm) -> ! {
    vm.abandon_thread();
    if let Some(function) = settings(vm).panic.get().unwrap_or(Some(report_panic)) {
        function(State::of(vm.thread()));
    }
    if vm.rules().abi.panic_exits { std::process::exit(1) } else { std::process::abort() }
}

#[unsafe(no_mangle)]
extern "C" fn lua_setwarnf(state: State, function: Option<WarnFunction>, context: *mut c_void) {
    // The handler stays in place from then on, since the function may replace itself while it runs.
    if settings(state.vm()).warn.replace(Some((function, context))).is_none() {
        let main = State::of(state.vm().main_thread());
        state.vm().lua().set_warning_handler(Box::new(move |piece, more| warn(main.vm(), piece, more)));
    }
}

fn warn(vm: &mut Vm, piece: &[u8], more: bool) {
    let Some((Some(function), context)) = settings(vm).warn.get() else { return };
    let piece = CString::new(until_nul(piece)).unwrap_or_default();
    let call = || {
        function(context, Text::lent(piece.as_ptr().cast()), more.into());
        0
    };
    // A warning may come from anywhere, so an error in its handler stops here.
    if vm.attempt(0, |vm| call_back(vm, call), |_| ()).is_err() {
        vm.pop();
    }
}

#[unsafe(no_mangle)]
extern "C" fn lua_warning(state: State, piece: Text, more: c_int) {
    state.vm().warn(piece.bytes(), more != 0);
}
