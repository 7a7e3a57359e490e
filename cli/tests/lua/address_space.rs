//! Running out of what `ulimit` allows is a Lua error, whatever takes the memory.
#![cfg(target_os = "linux")]

use crate::sandbox::Sandbox;

/// Each gives something new to keep.
const HOARDS: &str = r#"
local load = loadstring or load
local finalized = { __gc = type }
local fields = {}
for i = 1, 60 do fields[i] = "k" .. i .. " = 1" end
local statements = ("x = x + 1 "):rep(20000)
local hoards = {
  tables = function(i) return { i } end,
  strings = function(i) return "text " .. i end,
  buffers = function(i) return (("x"):rep(1000) .. i):gsub("x", "yy") end,
  finalizers = function() return newproxy and newproxy(true) or setmetatable({}, finalized) end,
  chunks = function(i) return assert(load("return " .. i)) end,
  functions = function(i) return assert(load("local x = " .. i .. " " .. statements)) end,
  shapes = function(i) return assert(load(("return { first%d = 1, %s }"):format(i, table.concat(fields, ", "))))() end,
  coroutines = function(i)
    local resume = coroutine.wrap(function() coroutine.yield(function() return i, finalized end) end)
    return { resume, resume() }
  end,
}
local make, kept = hoards[arg[1]], {}
local function fill()
  for i = 1, math.huge do kept[i] = make(i) end
end
for _ = 1, 2 do
  local _, message = pcall(fill)
  print(message:match("not enough memory$") or message)
  kept = {}
  collectgarbage()
  collectgarbage()
end
"#;

#[test]
fn each_kind_of_hoard_is_refused_and_the_state_goes_on() {
    let sandbox = Sandbox::new().with_file("hoard.lua", HOARDS);
    let hoards =
        ["tables", "strings", "buffers", "finalizers", "chunks", "functions", "shapes", "coroutines"];
    for (limit, lua) in [("-v 120000", "lua5.4"), ("-d 50000", "lua5.1")] {
        for hoard in hoards {
            let output = sandbox.output(&format!("ulimit {limit}; {lua} hoard.lua {hoard}"));
            assert_eq!(output, "not enough memory\n".repeat(2), "{limit} {hoard}");
        }
    }
}

#[test]
fn garbage_is_collected_before_it_is_refused() {
    let script = "
collectgarbage('stop')
local kept = {}
for i = 1, 5e6 do kept[i % 2e5] = { i } end
print(#kept)";
    assert_eq!(Sandbox::new().with_file("s.lua", script).output("ulimit -d 60000; lua s.lua"), "199999\n");
}

#[test]
fn a_function_that_copies_a_long_string_has_room_for_that() {
    let script = r#"
local uses = {
  os.remove, os.getenv, io.lines, loadfile, collectgarbage, os.setlocale, debug.traceback,
  function(text) return package.loadlib(text, text) end,
  function(text) return os.rename(text, text) end,
  function(text) return setmetatable({}, { __name = text }) + 1 end,
}
local kept = {}
for size = 10e6, 100e6, 5e6 do
  kept = {}
  collectgarbage()
  local fits, text = pcall(string.rep, "a", size)
  if not fits then break end
  pcall(function() while true do kept[#kept + 1] = ("b"):rep(1e6) end end)
  for _, use in ipairs(uses) do pcall(use, text) end
  used = true
end
kept = nil
collectgarbage()
print(used)"#;
    assert_eq!(Sandbox::new().with_file("s.lua", script).output("ulimit -d 100000; lua s.lua"), "true\n");
}

#[test]
fn a_small_script_runs_under_a_small_limit() {
    let command = "ulimit -d 10000; lua -e 'local t = {} for i = 1, 2e4 do t[i] = { i } end print(#t)'";
    assert_eq!(Sandbox::new().output(command), "20000\n");
}

#[test]
fn a_traceback_does_not_multiply_a_long_name() {
    let script = "
local function f(depth) return depth == 0 and debug.traceback() or (f(depth - 1)) end
_G[('a'):rep(1e6)] = f
print(#f(30) < 1e5)";
    assert_eq!(Sandbox::new().with_file("s.lua", script).output("lua s.lua"), "true\n");
}
