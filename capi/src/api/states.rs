//! States that C code makes, and what it may set for any state: the panic function and warnings.

use std::cell::Cell;
use std::ffi::CString;

use semantics::Rules;
use stdlib::sys::{File, until_nul};
use vm::foreign::Allocator;
use vm::{Lua, OwnedLua};

use super::allocator::set_allocator;
use crate::jump::call_back;
use crate::prelude::*;
use crate::{Process, admit_c_code, process};

type WarnFunction = extern "C-unwind" fn(*mut c_void, Text, c_int);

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

#[unsafe(export_name = "moonphase_lua_ident")]
static IDENT: [u8; 48] = *b"$Moonphase: Lua is a language by Lua.org, PUC $\0";

/// How C code has asked for a state.
#[derive(Clone, Copy)]
pub enum Origin {
    /// By `lua_newstate`, with this allocator and its context.
    Bare(Allocator, *mut c_void),
    /// By `luaL_newstate`.
    Standard,
}

/// A state for C code, or null if there is no memory. If it `throws`, its errors leave C code as exceptions.
pub fn new_state(rules: Rules, throws: bool, origin: Origin, prepare: impl FnOnce(&mut Lua)) -> State {
    let Some(mut lua) = Lua::try_new(rules) else { return State::NULL };
    if rules.runtime.cdata && lua.attempt(0, |lua| ffi::prepare(lua), |_| ()).is_err() {
        return State::NULL;
    }
    match origin {
        Origin::Bare(allocator, context) => {
            set_allocator(vm_of(&lua), allocator, context);
            settings(vm_of(&lua)).panic.set(Some(None));
        }
        Origin::Standard => stdlib::auxiliary::show_warnings(&lua),
    }
    if !vm_of(&lua).is_paid_for() {
        return State::NULL;
    }
    let vm = vm_of(lua.leak());
    admit_c_code(vm.lua(), throws);
    prepare(vm.lua());
    settings(vm).is_foreign.set(true);
    State::of(vm.main_thread())
}

/// A state like that of the command whose module asks. A library's front has its own way to `new_state`.
fn new_for_module(origin: Origin) -> State {
    let Process { rules, prepare } = process();
    new_state(*rules, rules.abi.errors_are_exceptions, origin, prepare)
}

#[export]
extern "C-unwind" fn lua_newstate(allocator: Allocator, context: *mut c_void) -> State {
    new_for_module(Origin::Bare(allocator, context))
}

#[export]
extern "C-unwind" fn luaL_newstate() -> State {
    new_for_module(Origin::Standard)
}

#[export]
extern "C-unwind" fn lua_close(state: State) {
    let vm = state.vm();
    vm.with_native_stack(|vm| vm.lua().close());
    if settings(vm).is_foreign.get() {
        // SAFETY: `new_state` has leaked the state, and the caller is done with it.
        drop(unsafe { OwnedLua::from_leaked(vm.lua()) });
    }
}

extern "C" fn version_number() -> &'static f64 {
    static NUMBER: std::sync::LazyLock<f64> =
        std::sync::LazyLock::new(|| process().rules.abi.version_number.into());
    &NUMBER
}

// `lua_version` returns an address up to 5.3, and then the number. Those go in different registers, so it fills both.
cfg_select! {
    target_arch = "aarch64" => {
        #[export]
        #[unsafe(naked)]
        extern "C" fn lua_version(_: State) {
            std::arch::naked_asm!(
                "stp x29, x30, [sp, #-16]!",
                "bl {}",
                "ldr d0, [x0]",
                "ldp x29, x30, [sp], #16",
                "ret",
                sym version_number
            )
        }
    }
    _ => {
        /// The System V ABI for x86-64 returns the two fields where it would return each alone.
        #[repr(C)]
        struct Version(&'static f64, f64);

        #[export]
        extern "C-unwind" fn lua_version(_: State) -> Version {
            Version(version_number(), *version_number())
        }
    }
}

#[export]
extern "C-unwind" fn lua_atpanic(state: State, function: Option<CFunction>) -> Option<CFunction> {
    settings(state.vm()).panic.replace(Some(function)).unwrap_or(Some(report_panic))
}

extern "C-unwind" fn report_panic(state: State) -> c_int {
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
    crate::exception::throw_kept();
    if let Some(function) = settings(vm).panic.get().unwrap_or(Some(report_panic)) {
        function(State::of(vm.thread()));
    }
    if vm.rules().abi.panic_exits { std::process::exit(1) } else { std::process::abort() }
}

#[export]
extern "C-unwind" fn lua_setwarnf(state: State, function: Option<WarnFunction>, context: *mut c_void) {
    // The handler stays in place from then on, since the function may replace itself while it runs.
    if settings(state.vm()).warn.replace(Some((function, context))).is_none() {
        let main = State::of(state.vm().main_thread());
        state.vm().lua().set_warning_handler(Box::new(move |piece, more| warn(main.vm(), piece, more)));
    }
}

fn warn(vm: &mut Vm, piece: &[u8], more: bool) -> Result<()> {
    let Some((Some(function), context)) = settings(vm).warn.get() else { return Ok(()) };
    let piece = CString::new(until_nul(piece)).unwrap_or_default();
    let call = || {
        function(context, Text::lent(piece.as_ptr().cast()), more.into());
        0
    };
    vm.attempt(0, |vm| call_back(vm, call).map(drop), |_| ()).map_err(|_| {
        let lua = vm.lua();
        lua.raise(lua.pop())
    })
}

#[export]
extern "C-unwind" fn lua_warning(state: State, piece: Text, more: c_int) {
    state.run(move |vm| vm.warn(piece.bytes(), more != 0));
}
