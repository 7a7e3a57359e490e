use moonphase::{Function, Lua, LuaVersion};
use strum::IntoEnumIterator;

use crate::MODES;

/// Each nests without end, and must fail. `load` is the version's function for strings.
const NESTINGS: &[&str] = &[
    "local function f() return 1 + f() end f()",
    "local function f() assert(pcall(f)) end f()",
    "local function f() error(f) end assert(xpcall(f, f))",
    "local function f() coroutine.wrap(f)() end f()",
    "local function f() table.sort({ 1, 2 }, f) end f()",
    "local function f() ('x'):gsub('.', f) end f()",
    "local function f() call(f) end f()",
    "local function f() assert(load_pieces(f)) end f()",
    "package.preload.m = function() package.loaded.m = nil require('m') end require('m')",
    "local t = setmetatable({}, { __index = function(t, k) return t[k] .. '' end }) return t.x",
    "local t = setmetatable({}, { __tostring = function(t) return ('%s'):format(tostring(t)) end }) tostring(t)",
    "local t = setmetatable({}, { __concat = function(a, b) return (a .. b) .. 1 end }) return t .. t",
    "assert(load('return ' .. ('('):rep(1e5)))",
    "assert(load('return ' .. ('{'):rep(1e5)))",
    "assert(load('return ' .. ('-'):rep(1e5):gsub('.', '- ')))",
    "assert(load('return ' .. ('function() return '):rep(1e5)))",
    "assert(load(('do '):rep(1e5)))",
    "assert(load('return 1' .. (' .. f(1'):rep(1e5)))",
    "local function f() load('return ' .. ('function() return {'):rep(99)) table.sort({ 1, 2 }, f) end f()",
    "local function hot(n, f) if n > 0 then return 1 + hot(n - 1, f) end return f() end
     local function f() return call(function() return hot(90, f) end) end
     for i = 1, 100 do hot(50, os.time) end f()",
];

#[test]
fn deep_nesting_is_an_error_on_a_small_stack() {
    let nest = || {
        for (version, jit) in LuaVersion::iter().flat_map(|version| MODES.map(|jit| (version, jit))) {
            let lua = Lua::builder(version).jit(jit).build().unwrap();
            // The host's own frames may be large too.
            let call =
                lua.create_function(|_, f: Function| f.call::<()>(std::hint::black_box([0u8; 20_000])[0]));
            lua.globals().set("call", call.unwrap()).unwrap();
            lua.load("load_pieces, load = load, loadstring or load").exec().unwrap();
            for &code in NESTINGS {
                let message = lua.load(code).exec().expect_err(code).message().to_owned();
                assert!(
                    ["overflow", "levels", "error handling"].iter().any(|word| message.contains(word)),
                    "{code}: {message}"
                );
            }
            let chains = "local t, f = {}, print
                for i = 1, 2e5 do local g = f t, f = setmetatable({ t }, t), function() return g end end collectgarbage()";
            lua.load(chains).exec().unwrap();
        }
    };
    for size in [128 << 10, 1200 << 10, 2 << 20] {
        std::thread::Builder::new().stack_size(size).spawn(nest).unwrap().join().unwrap();
    }
}
