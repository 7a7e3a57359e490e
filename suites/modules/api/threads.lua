local support, probe = require "support", require "probe.threads"
local show, try, drive, version = support.show, support.try, support.drive, support.version
local yield, status = coroutine.yield, coroutine.status

local function echo(...) return ... end
local function look(label, thread) show(label, status(thread), probe.status(thread), probe.values(thread)) end

local thread = probe.new_thread()
look("new", thread)
for round = 1, 2 do
  probe.push(thread, function(...) return "returned", yield("yielded", ...) end)
  look("with a body", thread)
  show("step", probe.step(thread, round, "x"))
  look("yielded", thread)
  show("step", probe.step(thread, "y", "z"))
  look("finished", thread)
end

probe.push(thread, function(...) return yield(...) end)
show("resumed by Lua", coroutine.resume(thread, 1, 2))
look("yielded", thread)
show("then by C", probe.step(thread, 3))

thread = coroutine.create(function(...) return probe.yield(1, "hidden", "too", ...) end)
look("made by Lua", thread)
show("step", probe.step(thread, "shown"))
look("yielded in C", thread)
show("then by Lua", coroutine.resume(thread, "back"))
look("finished", thread)

thread = probe.new_thread()
probe.push(thread, "below", echo)
show("over other values", probe.step(thread, 1))

thread = coroutine.create(function() error("failed", yield() or 1) end)
show("step", probe.step(thread))
show("step", probe.step(thread))
show("failed", status(thread), probe.status(thread), debug.traceback(thread))
show("again", probe.step(thread))
drive("itself", function() return probe.step(coroutine.running()) end)

local function nest(depth)
  local inner = coroutine.create(nest)
  return depth == 0 and "bottom" or select(2, probe.step(inner, depth - 1))
end
show("nested", nest(50))

thread = probe.new_thread()
show("call on", probe.call_on(thread, echo, 1, 2))
show("call on", probe.call_on(thread, error, "raised"))
show("call on", probe.call_on(thread, yield))
show("call on", probe.call_on(thread, function() return coroutine.running() == thread, status(thread) end))
show("call on", probe.call_on(thread, coroutine.wrap(function() return "inner", yield("from within") end)))
look("after calls", thread)

-- A library keeps the thread that has opened it, and calls back on that from a coroutine.
drive("on the resumer", function()
  local outer = coroutine.running()
  return coroutine.wrap(function()
    local kept = { "kept" }
    local function work()
      collectgarbage()
      return select("#", support.unpack({}, 1, 5000))
    end
    return probe.build_on(outer), kept, probe.call_on(outer, work)
  end)()
end)
thread = coroutine.create(function(kept) return kept, yield() end)
coroutine.resume(thread, { "kept" })
show("on a suspended one", probe.build_on(thread), coroutine.resume(thread, "back"))

if version >= 5.2 and version <= 5.3 then try("fail on", probe.fail_on, probe.new_thread()) end

if version >= 5.3 then
  local main = coroutine.running()
  probe.extra_space(main, 77)
  thread = coroutine.create(echo)
  show("extra space", probe.extra_space(main, 88), probe.extra_space(thread, 99), probe.extra_space(thread, 0))
  show("extra space", probe.extra_space(probe.new_thread(), 0))
end

if version >= 5.4 then
  local body = assert(support.load [[
    local on_close, action = ...
    local guard <close> = setmetatable({}, { __close = on_close })
    action("in the body")]])
  for _, close in ipairs { probe.close_thread, probe.reset_thread } do
    for _, actions in ipairs { { echo, yield }, { error, yield }, { echo, error } } do
      thread = coroutine.create(body)
      probe.step(thread, function(_, problem) return actions[1](problem or "in __close") end, actions[2])
      show("close", close(thread))
      look("closed", thread)
      probe.push(thread, echo)
      show("used again", probe.step(thread, "fresh"))
    end
  end
end
if version == 5.4 then show("limit", probe.stack_limit()) end
if version >= 5.5 then drive("closes itself", function() probe.close_thread(coroutine.running()) error("on") end) end
