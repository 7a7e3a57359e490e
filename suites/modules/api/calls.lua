local support, probe = require "support", require "probe.calls"
local show, try, drive, version = support.show, support.try, support.drive, support.version
local yield = coroutine.yield
local most_results = version >= 5.5 and 250 or 300

local function echo(...) return ... end
local function fail(value) error(value) end
local function decorate(message) return "handled " .. tostring(message) end

for _, results in ipairs { -1, 0, 1, 3 } do show("call " .. results, probe.call(results, echo, "a", "b")) end
show("many results", select("#", probe.call(most_results, echo)))
show("callable", probe.call(-1, setmetatable({}, { __call = echo }), "a"))
try("not callable", probe.call, 0, 5)
try("through C", probe.call, 0, probe.call, 0, fail, "deep")

for _, handler in ipairs { false, decorate, fail } do
  show("pcall", probe.protected_call(handler, echo, 1, 2))
  show("pcall", probe.protected_call(handler, fail, "message"))
  show("pcall", probe.protected_call(handler, probe.raise, { "table" } and 42))
  show("pcall", probe.protected_call(handler, probe.raise, nil))
  show("pcall", probe.protected_call(handler, probe.complain))
end
show("traceback", probe.protected_call(function() return debug.getinfo(2, "S").what end, probe.raise, "x"))
try("complain", probe.complain)
try("table", probe.raise, { code = 1 })

local function recurse() return (probe.call(1, recurse)) end
try("recursion", recurse)
for i = 1, 1000 do assert(select(2, pcall(probe.raise, i)) == i) end

for count = 0, 2 do drive("yield " .. count, probe.yield, count, "x", "y") end
try("yield outside", probe.yield, 0)
drive("yield across call", probe.call, 0, yield)
drive("yield across pcall", probe.protected_call, false, probe.yield, 0)
drive("yield in a loop", function()
  local sum = 0
  for i = 1, 5 do sum = sum + #probe.yield(1, i) end
  return sum
end)

if version == 5.1 then
  show("cpcall", probe.c_pcall(nil))
  show("cpcall", probe.c_pcall("refused"))
  drive("late yield", probe.yield_and_go_on, "x", "y")
  return
end

local function twice(...) return yield(...), yield() end
local function fail_later() error(yield()) end
for _, results in ipairs { -1, 0, 3 } do drive("callk " .. results, probe.call_continued, results, "kept", twice, 1) end
drive("callk with many", function() return select("#", probe.call_continued(most_results, "kept", yield)) end)
drive("callk without a yield", probe.call_continued, 1, "kept", echo, 1)
drive("callk fails", probe.call_continued, 1, "kept", fail_later)
drive("callk in callk", probe.call_continued, -1, "outer", probe.call_continued, -1, "inner", probe.yield_continued, 0)
drive("callk in call", probe.call, -1, probe.call_continued, -1, "kept", yield)
show("callk outside", probe.call_continued(1, "kept", echo, 1))

for _, handler in ipairs { false, decorate } do
  for _, body in ipairs { echo, twice, fail, fail_later } do
    drive("pcallk", probe.protected_call_continued, handler, body, "argument")
  end
  show("pcallk outside", probe.protected_call_continued(handler, fail, "argument"))
end

for count = 0, 2 do
  drive("yieldk " .. count, function() return probe.yield_continued(count, { "x" }, { "y" }) end)
end
local keeper = coroutine.wrap(function() return probe.yield_continued(0, { "kept while suspended" }) end)
keeper()
collectgarbage()
show("kept", keeper())
drive("countdown", probe.countdown, 3)
drive("as a metamethod", function() return setmetatable({}, { __add = probe.yield }).x, pcall(probe.countdown, 1) end)

local attempts = 0
drive("insist", probe.insist, function()
  attempts = attempts + 1
  if attempts % 2000 == 0 then yield(attempts) end
  return assert(attempts >= 5000, "not yet")
end)

if version >= 5.3 then
  show("yieldable", probe.is_yieldable(), probe.is_yieldable(coroutine.create(echo)))
  drive("yieldable", function() return probe.is_yieldable(), probe.call(1, probe.is_yieldable) end)
end

if version >= 5.4 then
  local function closable(name, action)
    return setmetatable({}, { __close = function(_, ...)
      show("  closing " .. name, ...)
      if action then action(name) end
    end })
  end
  for _, way in ipairs { "return", "error", "yield", "continuation", "pop", "closeslot" } do
    drive(way, probe.close_by, way, closable "first", closable "second")
    drive(way .. " and fail", probe.close_by, way, closable "first", closable("second", fail))
    drive(way .. " and yield", pcall, probe.close_by, way, closable("first", yield), closable("second", yield))
  end
  try("nothing to close", probe.close_by, "return", false, nil)
  try("not closable", probe.close_by, "return", closable "first", 5)
  local thread = coroutine.create(probe.close_by)
  coroutine.resume(thread, "yield", closable "first", closable "second")
  show("closed from outside", coroutine.close(thread))
end
