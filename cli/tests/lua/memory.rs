//! Memory follows what a script can still reach.

use crate::sandbox::{Sandbox, VERSIONS};

const SCRIPT: &str = r#"
local load = loadstring or load
local function kibibytes_kept(fill)
  collectgarbage()
  local before, kept = collectgarbage "count", {}
  fill(kept)
  collectgarbage()
  collectgarbage()
  return collectgarbage "count" - before, kept
end

-- A closure does not keep the data of its chunk.
local rows = {}
for i = 1, 1000 do rows[i] = ("{ id = %d, name = 'name %d' },"):format(i, i) end
local source = "local data = {" .. table.concat(rows) .. "} local n = #data return function() return n end"
print(kibibytes_kept(function(kept)
  for i = 1, 40 do kept[i] = load(source)() end
end) < 400)

-- 5.1 shares equal strings of any length.
print(_VERSION ~= "Lua 5.1" or kibibytes_kept(function(kept)
  for i = 1, 20000 do kept[i] = ("the same line of a log "):rep(20) end
end) < 2000)

-- Garbage that waits for its finalizer does not put the next collection off.
local finalized = { __gc = function() end }
local model = newproxy and newproxy(true)
if model then getmetatable(model).__gc = finalized.__gc end
local peak = 0
for i = 1, 300000 do
  local _ = model and newproxy(model) or setmetatable({}, finalized)
  if i % 1000 == 0 then peak = math.max(peak, collectgarbage "count") end
end
print(peak < 4000)
"#;

#[test]
fn chunks_duplicates_and_finalized_garbage_are_not_kept() {
    let sandbox = Sandbox::new().with_file("s.lua", SCRIPT);
    for version in VERSIONS {
        assert_eq!(sandbox.output(&format!("lua{version} s.lua")), "true\n".repeat(3), "{version}");
    }
}
