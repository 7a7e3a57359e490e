local support, probe = require "support", require "probe.objects"
local show, try, version = support.show, support.try, support.version

for _, sizes in ipairs { { 0, 0 }, { 4, 0 }, { 3, 20 }, { 1000, 1000 } } do
  local made = probe.create(sizes[1], sizes[2])
  made[1], made[4] = "a", "d"
  show("create", made, #made)
end

local log = {}
local proxy = setmetatable({}, {
  __index = function(_, key) return "<" .. key .. ">" end,
  __newindex = function(_, key, value) log[key] = value end,
})
for _, object in ipairs { { "one", len = 2 }, proxy, setmetatable({}, { __index = proxy }), "text", 5 } do
  try("get", probe.get, object, "len")
  try("set", probe.set, object, "key", "value")
end
show("log", log)
try("nil key", probe.set, {}, nil, 1)
try("NaN key", probe.raw, {}, 0 / 0)
for _, key in ipairs { "key", 2, 2.5, ("long"):rep(20) } do show("raw", probe.raw(setmetatable({}, getmetatable(proxy)), key)) end
show("global", probe.global(12))

local nested = { 1, 2, { 3, { x = 4, y = 5 } }, a = { b = { c = "d" } }, [2.5] = true, [true] = false }
for i = 1, 30 do nested["key" .. i] = { i } end
show("drain", probe.drain(nested), nested)
try("last key", probe.after, { 1 }, 1)
try("bad key", probe.after, { 1 }, "absent")
show("churn", probe.churn())

for _, size in ipairs { 0, 1, 24, 4096, 100000 } do
  local userdata, is_right, length = probe.userdata(size)
  collectgarbage()
  show("userdata", is_right, length, probe.contents(userdata))
end
try("huge userdata", probe.userdata, -1)

local finalized = {}
for i = 1, 3 do
  probe.metatable(probe.userdata(i), { __gc = function(dead) finalized[#finalized + 1] = probe.contents(dead) end })
end
collectgarbage()
collectgarbage()
table.sort(finalized)
show("finalized", finalized)

for _, object in ipairs { {}, (probe.userdata(1)), 5 } do
  show("metatable", probe.metatable(object, { __index = { found = true } }))
  show("metatable", object.found, probe.metatable(object, nil))
end

if version >= 5.2 then
  local userdata = probe.userdata(1)
  show("user value", probe.user_value(userdata, { "kept" }))
  collectgarbage()
  show("user value", probe.user_value(userdata, nil))
end
for count = 0, version >= 5.4 and 3 or -1 do show("user values", probe.user_values(count)) end

for _, upvalues in ipairs { 1, 3, 255 } do
  local closure = probe.closure(upvalues)
  closure(upvalues)
  collectgarbage()
  show("closure", debug.getinfo(closure, "u").nups, closure(upvalues))
end
show("light functions", probe.closure(0) == probe.closure(0), probe.closure(1) == probe.closure(1))

local first, second = "first", "second"
local function get_first() return first end
local function get_second() return second end
for n = 0, 2 do
  show("upvalue", probe.upvalue(n, get_first, "changed"))
  show("upvalue of C", probe.upvalue(n, probe.closure(1), "changed"))
end
show("upvalue", get_first())
if version >= 5.2 then show("join", probe.join(get_first, get_second)) end
show("joined", get_first())

show("copy of Lua", probe.copy(show))
show("copy", probe.copy(probe.create) == probe.create, probe.copy(string.rep) == string.rep)
show("copy", probe.copy(string.rep)("ab", 2), probe.copy(select)(-1, 1, 2))
show("become", probe.become(string.upper, "abc"), probe.become(pcall, error, "raised"))
try("become", probe.become, string.rep)

if version == 5.1 then
  for _, object in ipairs { probe.closure(1), get_second, probe.userdata(1), coroutine.create(show), 5 } do
    local before, has_one = probe.environment(object, { name = "own" })
    show("environment", before == _G, before == package, has_one, (probe.environment(object, {})))
  end
  local name, userdata, closure = probe.inherit { name = "inherited" }
  show("inherit", name, debug.getfenv(userdata), debug.getfenv(closure))
  support.drive("globals", function() return probe.set_globals { name = "of the thread" }, getfenv(0) end)
end
