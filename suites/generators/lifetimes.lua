-- What the programs of the family `lifetimes` call. They find it among their globals.

local tools = { PADDING = string.rep("-", 200) }

function tools.compile(source, environment)
  if setfenv then
    return setfenv(assert(loadstring(source, "=loaded")), environment or _G)
  end
  return assert(load(source, "=loaded", "t", environment or _G))
end

local name_count = 0

-- A field name that no table has had.
function tools.new_name()
  name_count = name_count + 1
  return "field" .. name_count
end

function tools.returning(value)
  return function() return value end
end

function tools.count(entries)
  local count = 0
  for _ in pairs(entries) do
    count = count + 1
  end
  return count
end

function tools.chain(length)
  local head
  for _ = 1, length do
    head = { head }
  end
  return head
end

-- A list of what `make` gives for the `count` numbers after `base`.
function tools.make_many(make, count, base)
  local made = {}
  for n = 1, count do
    made[n] = make(base + n)
  end
  return made
end

-- Grows the stack by `depth` calls, and there calls `action`, if there is one.
local function descend(depth, action, argument)
  if depth > 0 then
    return 1 + descend(depth - 1, action, argument)
  elseif action then
    action(argument)
  end
  return 0
end
tools.descend = descend

-- The collector

-- Ends every life that is over. An object with a finalizer takes two collections, and on 5.3 so does what
-- a dead coroutine's variables hold.
function tools.settle()
  for _ = 1, 3 do
    collectgarbage()
  end
end

function tools.take_steps(count)
  for _ = 1, count do
    collectgarbage("step")
  end
end

function tools.tune(pause, multiplier)
  if _VERSION == "Lua 5.5" then
    collectgarbage("param", "pause", pause)
    collectgarbage("param", "stepmul", multiplier)
  else
    collectgarbage("setpause", pause)
    collectgarbage("setstepmul", multiplier)
  end
end

-- Not every version has modes. In 5.2's generational one, the reference may lose the entries of live weak keys.
function tools.switch_to(mode)
  pcall(collectgarbage, _VERSION == "Lua 5.2" and "incremental" or mode)
end

-- Makes an object whose finalizer gives `held` to `finalize`.
function tools.on_collection(finalize, held)
  if newproxy then
    local proxy = newproxy(true)
    getmetatable(proxy).__gc = function() finalize(held) end
    return proxy
  end
  return setmetatable({ held }, { __gc = function(self) finalize(self[1]) end })
end

local revived = {}

-- A finalizer that keeps what it is given.
function tools.revive(held)
  revived[#revived + 1] = held
end

function tools.bury_the_revived()
  tools.settle()
  revived = {}
  tools.settle()
end

function tools.on_close(action)
  return setmetatable({}, { __close = action })
end

-- Coroutines

-- A coroutine that is suspended in `body(argument)`, under `depth` other calls.
function tools.spawn(body, argument, depth)
  local thread = coroutine.create(descend)
  assert(coroutine.resume(thread, depth, body, argument))
  return thread
end

-- A coroutine whose stack is full of `value`.
function tools.suspended(value)
  local thread = coroutine.create(function(...) coroutine.yield(...) end)
  coroutine.resume(thread, value, value, value, value, value, value, value, value)
  return thread
end

-- Waits for an order and carries it out. Tells whether the coroutine is to go on.
function tools.obey()
  local order, depth = coroutine.yield()
  if order == "fail" then
    error("ordered to fail", 0)
  elseif order == "descend" then
    descend(depth)
  end
  return order ~= "finish"
end

function tools.order(thread, order, depth)
  if thread and order == "close" and coroutine.close then
    print(coroutine.close(thread))
  elseif thread then
    print(coroutine.resume(thread, order, depth))
  end
end

-- Events in the middle of a loop

local now, agenda

-- Has the tick that is `delay` ticks from now call `event`.
function tools.after(delay, event)
  agenda[now + delay] = event
end

local function nothing() end

-- Every tick makes the call, so that native code expects it and stays in use when an event comes.
local function tick()
  now = now + 1
  local event = agenda[now] or nothing
  event()
end
tools.tick = tick

local function tick_for_ever()
  while true do
    tick()
    coroutine.yield()
  end
end

local function run_program(chunk)
  now, agenda = 0, {}
  tools.tick_in_coroutine = coroutine.wrap(tick_for_ever)
  for name, tool in pairs(tools) do
    _G[name] = tool
  end
  tools.switch_to("incremental")
  tools.tune(200, 200)
  collectgarbage("restart")
  tools.bury_the_revived()
  chunk()
end
