local check = require "check"
local is = check.is
local spawn, wait, kill = ngx.thread.spawn, ngx.thread.wait, ngx.thread.kill
local semaphore = require "ngx.semaphore"

local steps, gate = {}, semaphore.new()
local child = spawn(function(a, b)
  steps[#steps + 1] = "child"
  assert(gate:wait(30))
  return a + b, nil, "last"
end, 1, 2)
steps[#steps + 1] = "parent"
is("child parent running -1", table.concat(steps, " "), coroutine.status(child), gate:count())
gate:post()
is("true 3 nil last", wait(child))
is("nil already waited or killed", wait(child))
is("false timeout", gate:wait(0.001))
is("nil timeout", gate:wait(0))
is("0 true true 0", gate:count(), gate:post(), gate:wait(0), gate:count())

local slow, quick = spawn(function() ngx.sleep(1000) end), spawn(function() ngx.sleep(0.001) return "quick" end)
is("true quick", wait(slow, quick))
is("true nil killer not parent true", wait(spawn(function() local a, b = kill(slow) return a, b, true end)))
is("1", kill(slow))
is("nil already waited or killed", kill(slow))
local failed = spawn(function() error("boom", 0) end)
is("zombie false boom", coroutine.status(failed), wait(failed))

-- Threads that spawn or yield go on in that order.
local order = ""
local outer = spawn(function()
  local inner = spawn(function() order = order .. "a" coroutine.yield() order = order .. "d" end)
  order = order .. "c"
  wait(inner)
end)
order = order .. "b"
wait(outer)
if ngx.config.is_console == nil then
  is("abcd", order)
end

-- A wait crosses `pcall`, and the resumer of a coroutine does not see it.
local generator = coroutine.wrap(function()
  ngx.sleep(0.001)
  coroutine.yield(pcall(function() ngx.sleep(0) return "slept" end))
end)
is("true slept", generator())

local fired = {}
assert(ngx.timer.at(0.001, function(premature, ...)
  ngx.sleep(0.001)
  fired = { check.show(premature, ngx.get_phase(), ngx.timer.running_count() > 0, ...) }
  gate:post()
end, nil, "argument"))
is("1", ngx.timer.pending_count())
assert(gate:wait(30))
is("false timer true nil argument", fired[1])

assert(ngx.timer.every(0.001, function() gate:post() end))
is("true true true", gate:wait(30), gate:wait(30), (gate:wait(30)))
