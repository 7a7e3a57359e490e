//! The features `ffi` and `c-modules`.

use moonphase::{Lua, LuaVersion, Result};

use crate::{assert_mentions, failure};

#[cfg(feature = "ffi")]
#[test]
fn ffi_is_there_only_on_request() -> Result<()> {
    let plain = Lua::builder(LuaVersion::V51).profile(moonphase::Profile::LuaJit);
    // SAFETY: the script declares `abs` as C does.
    let trusted = unsafe { plain.clone().ffi() };
    let code = "local ffi = require 'ffi' ffi.cdef 'int abs(int);' return ffi.C.abs(-3)";
    assert_eq!(trusted.build()?.load(code).call::<i32>(())?, 3);
    for builder in [plain, trusted.sandbox()] {
        assert_mentions(&failure(&builder.build()?, code), "module 'ffi' not found");
    }
    Ok(())
}

#[cfg(feature = "c-modules")]
#[test]
fn c_modules_load_only_on_request_and_for_one_version() -> Result<()> {
    const SOURCE: &str = r#"
        typedef struct lua_State lua_State;
        const char *luaL_checklstring(lua_State *, int, void *);
        const char *lua_pushfstring(lua_State *, const char *, ...);
        void lua_pushcclosure(lua_State *, int (*)(lua_State *), int);
        static int greet(lua_State *L) { lua_pushfstring(L, "hello, %s", luaL_checklstring(L, 1, 0)); return 1; }
        int luaopen_greet(lua_State *L) { lua_pushcclosure(L, greet, 0); return 1; }"#;
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("greet.c"), SOURCE)?;
    let mut compiler = std::process::Command::new("cc");
    assert!(
        compiler
            .args(["-shared", "-fPIC", "greet.c", "-o", "greet.so"])
            .current_dir(&folder)
            .status()?
            .success()
    );
    let code =
        format!("package.cpath = [[{}/?.so]] return require('greet')('moon')", folder.path().display());

    // SAFETY: the module is the one above.
    let lua = unsafe { Lua::unsafe_new(LuaVersion::V54) };
    assert_eq!(lua.load(&code).call::<String>(())?, "hello, moon");
    assert_mentions(&failure(&lua, "require('greet')({})"), "string expected, got table");
    assert_mentions(&failure(&Lua::new(LuaVersion::V54), &code), "dynamic libraries not enabled");
    // SAFETY: no state is made.
    let other = unsafe { Lua::builder(LuaVersion::V51).c_modules() };
    assert_mentions(&other.build().unwrap_err(), "C modules of Lua 5.4");
    Ok(())
}
