local support, probe = require "support", require "probe.auxiliary"
local show, try, version = support.show, support.try, support.version

show("thing", probe.thing())
local thing = probe.thing()
show("thing again", probe.thing())
local function check_all(label, ...)
  for _, check in ipairs { "any", "table", "number", "integer", "string", "option", "thing" } do
    try(check .. " " .. label, probe.check, check, ...)
  end
  try("optional " .. label, probe.optional, ...)
  if probe.expect then try("expect " .. label, probe.expect, ...) end
  if version >= 5.2 and label ~= "none" then try("to text " .. label, probe.to_text, ...) end
end
support.each_value(check_all)
check_all("thing", thing)
if version < 5.5 then try("from the top", probe.check, "integer", {}, -2) end

local object = { blame = probe.blame }
for index = 1, 2 do
  try("blame a function", function() probe.blame(index) end)
  try("blame a method", function() object:blame(index) end)
end
try("overflow", probe.overflow, "purpose")
if version >= 5.2 then try("overflow", probe.overflow) end
for level = 0, 3 do show("where", probe.where(level)) end

for _, metatable in ipairs { {}, { __field = "found" }, { __field = false, __method = type } } do
  show("meta", probe.meta(setmetatable({}, metatable)))
end
show("meta", probe.meta(5))
show("references", probe.references({}))
show("references", probe.references())

local function digest(text, left)
  local sum = 0
  for i = 1, #text, 7 do sum = (sum * 31 + text:byte(i)) % 1000003 end
  return text, sum, left
end
show("empty buffer", probe.build(0))
show("small buffer", probe.build(1, "a\0b", 12, 2.5))
for _, size in ipairs { 1, 255, 1023, 1024, 8191, 8192, 8193, 70000 } do
  show("buffer", digest(probe.build(9, ("abcdefghijk"):rep(size):sub(1, size), size)))
end
show("many pieces", digest(probe.build(5000, "piece", 1)))
show("replace", probe.replace("a.b..c", ".", "::"))
show("replace", probe.replace(("ab"):rep(3000), "ba", ""))

if version <= 5.2 then
  local library = select(2, probe.open_library("outer.inner", "first", "second"))
  show("open library", library == _G.outer.inner, library == package.loaded["outer.inner"], library.two())
  show("module", probe.module("outer.inner"))
  show("module", probe.module("fresh"))
  try("conflict", probe.module, "print.inner")
end
if version == 5.1 then
  show("no name", probe.module(nil, {}))
  for _, path in ipairs { "a", "a.b.c", "a.n.x" } do show("find table", probe.find_table({ a = { n = 1 } }, path)) end
  return
end

local library = probe.set_functions({}, "first", "second")
show("set functions", library, library.one())
try("other version", probe.other_version, 500, 136)
if version >= 5.3 then try("other numbers", probe.other_version, version * 10 + 450, 68) end
for _, owner in ipairs { {}, { sub = { 1 } }, { sub = 5 } } do show("subtable", probe.subtable(owner)) end
show("require", probe.require("opened", false))
show("require", _G.opened, probe.require("opened", true))
show("required", _G.opened, _G.opened == package.loaded.opened)

for _, result in ipairs { "text", 5, true } do
  local metatable = { __tostring = function() return result end, __len = function() return result end }
  if version >= 5.3 or result ~= true then try("to text", probe.to_text, setmetatable({}, metatable)) end
  try("length", probe.length, setmetatable({}, metatable))
end
for _, size in ipairs { 0, 10, 600, 5000, 9000 } do show("sized", probe.sized(size)) end

local thread = coroutine.create(function() (function() coroutine.yield() end)() end)
coroutine.resume(thread)
for level = 1, 3 do show("traceback", probe.traceback(thread, level == 1 and "message" or nil, level)) end
support.drive("own traceback", function() return (probe.traceback(coroutine.running(), "own", 1)) end)
