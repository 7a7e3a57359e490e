//! That hot code is compiled, and well. The other tests show that it then does the same.

use crate::sandbox::{Sandbox, VERSIONS};

const VECTORS: &str = "
local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end
function Vector:length() return math.sqrt(self.x * self.x + self.y * self.y) end

local function total(count)
  local sum = 0
  for i = 1, count do
    local _, length = pcall(Vector.length, vector(i, 0) + vector(2 * i, 4 * i))
    sum = sum + length
  end
  return sum
end
for _ = 1, 10 do total(10) end
collectgarbage('stop')
local before = collectgarbage('count')
print(('%d'):format(total(100000)), collectgarbage('count') - before < 100)
";

#[test]
fn temporary_objects_are_removed_on_every_version() {
    let sandbox = Sandbox::new().with_file("s.lua", VECTORS);
    for version in VERSIONS {
        let outcome = sandbox.run(&format!("lua{version} --jit-eager --jit-log s.lua"));
        assert_eq!(outcome.stdout, "25000250000\ttrue\n", "{version}");
        assert!(outcome.stderr.contains("jit: compiled function at s.lua:"), "{outcome:?}");
        assert!(!outcome.stderr.contains("no fast path"), "{outcome:?}");
    }
}

#[test]
fn nothing_is_compiled_with_no_jit() {
    let outcome = Sandbox::new().with_file("s.lua", VECTORS).run("lua --no-jit --jit-log s.lua");
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("25000250000\tfalse\n", ""));
}

/// The loop ends once it stops allocating, which it does only as native code.
#[test]
fn a_running_loop_moves_to_native_code() {
    let script = "
local before
repeat
  collectgarbage()
  before = collectgarbage('count')
  for i = 1, 1000 do local _ = { i } end
until collectgarbage('count') - before < 10 or os.clock() > 60
print(os.clock() <= 60)";
    assert_eq!(Sandbox::new().with_file("s.lua", script).output("lua s.lua"), "true\n");
}

#[test]
fn the_log_says_why_code_is_left() {
    let script =
        "local function double(x) return x + x end\nfor i = 1, 20 do double(i < 10 and i or '1') end";
    let log = Sandbox::new().with_file("s.lua", script).run("lua --jit-eager --jit-log s.lua").stderr;
    assert!(
        log.lines().any(|line| line.contains("leaving") && line.ends_with("new types, shapes or paths")),
        "{log}"
    );
}

/// Each of this loop's thousands of exits would store every variable.
#[test]
fn code_that_would_take_much_memory_to_compile_is_interpreted() {
    let script = "
local lines = { 'local t = ...' }
for i = 1, 190 do lines[#lines + 1] = ('local v%d = t[%d]'):format(i, i) end
lines[#lines + 1] = 'for _ = 1, 10 do'
for step = 0, 190 * arg[1] - 1 do lines[#lines + 1] = ('vN = vN + t[N] t[1] = vN'):gsub('N', step % 190 + 1) end
local t = {}
for i = 1, 190 do t[i] = i + 0.5 end
load(table.concat(lines, ' ') .. ' end')(t)";
    let sandbox = Sandbox::new().with_file("s.lua", script);
    for (arguments, is_refused) in
        [("s.lua 20", true), ("--max-memory 16M s.lua 1", true), ("s.lua 1", false)]
    {
        let log = sandbox.run(&format!("lua --jit-eager --jit-log {arguments}")).stderr;
        assert_eq!(log.contains("it is too large"), is_refused, "{arguments}: {log}");
    }
}

#[test]
fn a_hook_that_comes_and_goes_has_nothing_compiled_again() {
    let script = "
local function double(n) return 2 * n end
for _ = 1, 100 do
  for i = 1, 10 do double(i) end
  debug.sethook(error, '', 1e6)
  debug.sethook()
end";
    let log = Sandbox::new().with_file("s.lua", script).run("lua --jit-eager --jit-log s.lua").stderr;
    assert_eq!(log.matches("jit: compiled function at s.lua:2").count(), 1, "{log}");
}
