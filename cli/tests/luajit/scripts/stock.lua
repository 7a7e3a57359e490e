local ffi = require "ffi"
local function fails(code) print(select(2, loadstring(code, "=s"))) end
fails "while true do break print() end"
fails "local a;;"
fails "::a::;;"
fails "print\n(1)"
fails "local goto = { goto = 1 } goto.goto = goto ::a::; goto a"

local object = setmetatable({ "raw" }, {
  __len = function() return 7 end,
  __pairs = error,
  __ipairs = error,
  __lt = function() return true end,
})
local function looks()
  local seen = #object .. table.getn(object)
  for _, value in pairs(object) do seen = seen .. value end
  for _, value in ipairs(object) do seen = seen .. value end
  return seen
end
for _ = 1, 3000 do assert(looks() == "11rawraw") end
print(object < object, pcall(function() return 1 < object end))
print(pcall(function() return object < setmetatable({}, { __lt = function() return true end }) end))
print(rawlen, table.pack, table.unpack, package.searchers, debug.getuservalue, debug.setuservalue)
print(io.write(""), os.execute("exit 3"), io.popen("exit 3"):close(), debug.setmetatable({}, nil))
print(select("#", coroutine.running()), (function() return select("#", module("unused")) end)(), ("a"):find("", 9))

-- C data have their metamethods in both builds.
local point = ffi.metatype("struct { int x; }", {
  __len = function(_, second) return second == nil end,
  __pairs = function() return ipairs { "pairs" } end,
  __ipairs = function() return ipairs { "ipairs" } end,
  __lt = function() return true end,
})(1)
local function measure() return #point and 1 < point and point < 1 and 1LL < 2 and 1 <= 2ULL end
for _ = 1, 3000 do assert(measure()) end
for _, value in pairs(point) do print(value) end
for _, value in ipairs(point) do print(value) end
