-- A `#` line of any length is skipped, and counts as a line.
local path = os.tmpname()
local function run(...)
  local file = assert(io.open(path, "wb"))
  file:write(...)
  file:close()
  print((assert(loadfile(path))()))
end

local line = "return debug.getinfo(1, 'l').currentline"
run("#!/usr/bin/lua\n", line)
run("#", ("x"):rep(100000), "\n\n", line)
run("#!/usr/bin/lua\n", string.dump(function() return "binary" end))
run("# nothing else")
os.remove(path)

--[[ output
2
3
binary
nil
]]
