-- LuaUnit runs its own tests.
local support = require("support")
assert(require("lfs").chdir(support.unpacked("debian-source/lua-unit")))
support.search(".")

local arguments = { "--repeat", "45" }
local unrepeatable = "test_assertIs$ test_assertNotIs$ TableWithRef SetupAndTeardown TableCycles test_table_ref"
for pattern in unrepeatable:gmatch("%S+") do
  arguments[#arguments + 1] = "--exclude"
  arguments[#arguments + 1] = pattern
end
support.run_command("run_unit_tests.lua", arguments, function(output)
  assert(output:find("Ran %d%d%d tests.* 0 failures.*\nOK"), output)
  support.report((output:gsub("in [%d.]+ seconds", "")))
end)
