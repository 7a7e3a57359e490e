//! What the commands `lua`, `luac` and `moonphase` share.

pub mod bundle;
pub mod host;
pub mod parts;
pub mod platform;
pub mod standalone;
pub mod target;

/// What the commands' states can use of C, as far as this build has it.
pub const C_ACCESS: setup::CAccess = setup::CAccess {
    #[cfg(has_c_modules)]
    enable_modules: capi::enable,
    #[cfg(not(has_c_modules))]
    enable_modules: |_, _| {},
    open_luajit: |lua| open_ffi(lua).and_then(|()| bcsave::preload(lua)),
};

#[cfg(has_ffi)]
use ffi::open as open_ffi;

/// Has `require "ffi"` say why there is none.
#[cfg(not(has_ffi))]
fn open_ffi(lua: &vm::Lua) -> vm::Result<()> {
    let Some(loaders) = stdlib::preloaded_modules(lua)? else { return Ok(()) };
    let refuse = |lua: &mut vm::Lua| Err(lua.error(parts::FFI.absence("the module 'ffi'")));
    loaders.set_field(lua, "ffi", lua.function(refuse, &[])?)
}
