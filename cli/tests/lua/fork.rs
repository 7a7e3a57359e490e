//! A child of `fork` has lost the process's other threads, and needs their work all the same.

use crate::sandbox::Sandbox;

const FORK: &str = "
local ffi = require('ffi')
ffi.cdef('int fork(void); int wait(int *status);')
local function in_child(work)
  if ffi.C.fork() == 0 then
    work()
    os.exit(0)
  end
  ffi.C.wait(nil)
end
";

/// A loop of this kind ends once it stops allocating, which it does only as native code.
const WAIT_FOR_NATIVE_CODE: &str = "
local before
repeat
  collectgarbage()
  before = collectgarbage('count')
  for i = 1, 1000 do local _ = { i } end
until collectgarbage('count') - before < 10 or os.clock() > 20
print(os.clock() <= 20)
io.stdout:flush()";

#[test]
fn the_child_compiles() {
    let script = format!(
        "{FORK} local source = [[{WAIT_FOR_NATIVE_CODE}]] loadstring(source)() in_child(loadstring(source))"
    );
    let sandbox = Sandbox::new().with_file("s.lua", &script);
    assert_eq!(sandbox.output("lua --profile luajit s.lua"), "true\ntrue\n");
}

#[test]
fn the_child_compiles_what_the_parent_had_under_way() {
    let script = format!(
        "{FORK} local function allocates(turns)
           collectgarbage()
           local before = collectgarbage('count')
           for i = 1, turns do local _ = {{ i }} end
           return collectgarbage('count') - before > 10
         end
         allocates(900)
         in_child(function()
           repeat until not allocates(1000) or os.clock() > 20
           print(os.clock() <= 20)
         end)"
    );
    let sandbox = Sandbox::new().with_file("s.lua", &script);
    assert_eq!(sandbox.output("lua --profile luajit s.lua"), "true\n");
}

#[test]
fn the_child_keeps_the_deadline() {
    let script =
        format!("{FORK} if ffi.C.fork() == 0 then while os.clock() < 20 do end print('outlasted') end");
    let outcome = Sandbox::new().with_file("s.lua", &script).run("lua --profile luajit --timeout 1 s.lua");
    assert_eq!(outcome.stdout, "");
    assert!(outcome.stderr.contains("time limit exceeded"), "{outcome:?}");
}
