local support, probe = require "support", require "probe.debug"
local show, try, version = support.show, support.try, support.version
local CALLS, RETURNS, LINES, COUNTS = 1, 2, 4, 8

local function levels(label, thread)
  for level = 0, 4 do show(label .. " " .. level, probe.level(level, thread)) end
end
local object = setmetatable({}, { __call = function() levels("by __call") end })
function object.method(_, _, ...) levels("method", ...) end
local function tail() return object:method() end
support.drive("frames", function()
  tail()
  object()
end)
support.drive("from text", support.load("local f = ... f('text')", "=named"), levels)

local suspended = coroutine.create(function(first, ...)
  local second = "second"
  coroutine.yield(...)
  return first, second, ...
end)
coroutine.resume(suspended, "first", "extra")
levels("suspended", suspended)

show("Lua function", probe["function"](tail))
show("C function", probe["function"](probe.level))
show("chunk", probe["function"](support.load("return 1,\n2")))

local function variables(a, ...)
  local b = "b"
  show("variable 1", probe.variable(1, "new a"))
  show("variable 50", probe.variable(50, "nowhere"))
  if version >= 5.2 then show("variable -1", probe.variable(-1, "new extra")) end
  return a, b, ...
end
show("variables", variables("a", "extra"))
show("variable of a thread", probe.variable(1, "changed", suspended))
show("then", coroutine.resume(suspended))
for n = 0, version >= 5.2 and 2 or -1 do show("parameter", probe.parameter(n, variables)) end

local function inner(n) return n + 1 end
local function work()
  local total = 0
  for i = 1, 2 do
    total = total + inner(i)
  end
  return inner(total)
end
for _, mask in ipairs { CALLS, RETURNS, LINES, COUNTS, CALLS + RETURNS + LINES } do
  print("mask " .. mask)
  probe.set_hook("log", mask, 5)
  work()
  probe.set_hook("none", 0, 0)
end
print("around one call")
probe.call_hooked(work)

local thread = coroutine.create(work)
probe.set_hook("log", LINES + COUNTS, 1000, thread)
show("hook of a thread", probe.save_hook(thread))
show("as Lua sees it", debug.gethook(thread))
show("own hook", probe.save_hook())
coroutine.resume(thread)
probe.set_hook("log", COUNTS, 100000)
thread = coroutine.create(work)
probe.set_hook("none", 0, 0)
show("inherited", probe.save_hook(thread))

local threads = {}
for i = 1, 100 do threads[i] = coroutine.create(work) end
probe.hook_all(threads)
show("many hooks", probe.save_hook(threads[1]), probe.save_hook(threads[100]))

local lines = {}
debug.sethook(function(_, line) lines[#lines + 1] = line end, "l")
local kind = probe.save_hook()
probe.set_hook("none", 0, 0)
inner(1)
probe.restore_hook()
inner(2)
probe.set_hook("chain", LINES, 0)
inner(3)
debug.sethook()
show("a Lua hook", kind, lines)

try("interrupted", function()
  probe.set_hook("interrupt", COUNTS, 1000)
  while true do inner(1) end
end)
for _, spin in ipairs { function() while true do end end, function() while true do work() end end } do
  local _, problem = pcall(function()
    probe.interrupt_soon()
    spin()
  end)
  show("by a signal", problem:match("interrupted.*"))
end

-- 5.1 runs the hook again as the thread goes on, and so would never get past one that runs at every step.
local function many(...) return select("#", ...), ... end
for _, events in ipairs { { COUNTS, 7 }, version >= 5.2 and { COUNTS, 1 } or nil, version >= 5.2 and { LINES, 0 } or nil } do
  thread = coroutine.create(function()
    local list = { many(many(work(), "x")) }
    for _, item in ipairs(list) do list.last = item end
    return list, many(work())
  end)
  probe.set_hook("preempt", events[1], events[2], thread)
  local places, outcome = {}
  repeat
    outcome = { probe.step(thread) }
    places[#places + 1] = outcome[#outcome] == 1 and debug.getinfo(thread, 0, "S").linedefined or nil
    collectgarbage()
  until outcome[#outcome] ~= 1
  show("preempted", version >= 5.2 and table.concat(places, " "), outcome)
end
if version == 5.1 then return end
try("preempt across C", function()
  thread = coroutine.create(function() table.sort({ 1, 2 }, function() return false end) end)
  probe.set_hook("preempt", LINES, 0, thread)
  local outcome
  repeat outcome = { coroutine.resume(thread) } until coroutine.status(thread) == "dead"
  return outcome
end)
