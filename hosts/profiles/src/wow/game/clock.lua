-- The virtual clock, and timers. Time is kept in whole microseconds, so that it adds up exactly.
local game = ...
local setmetatable, tonumber, type = setmetatable, tonumber, type
local api, call_as, refuse = game.api, game.call_as, game.refuse
local ceil, floor, max, min = math.ceil, math.floor, math.max, math.min

local SECOND, FRAME_RATE, LONGEST = 1e6, 60, 1e9
local now = 1000 * SECOND
local epoch = (os and os.time() or 0) - now / SECOND

local function seconds_now() return now / SECOND end
game.now, api.GetTime = seconds_now, seconds_now
function api.GetServerTime() return floor(epoch + now / SECOND) end
function api.GetFramerate() return FRAME_RATE end

-- A binary heap, by when each timer is due and then by when it was set.
local timers, serial = {}, 0

local function precedes(a, b) return a.due < b.due or a.due == b.due and a.serial < b.serial end

local function schedule(timer, due)
  serial = serial + 1
  timer.due, timer.serial = due, serial
  local place = #timers + 1
  while place > 1 and precedes(timer, timers[floor(place / 2)]) do
    timers[place], place = timers[floor(place / 2)], floor(place / 2)
  end
  timers[place] = timer
end

local function take_first()
  local first, last = timers[1], timers[#timers]
  timers[#timers] = nil
  local place, count = 1, #timers
  while place * 2 <= count do
    local child = place * 2
    if child < count and precedes(timers[child + 1], timers[child]) then child = child + 1 end
    if not precedes(timers[child], last) then break end
    timers[place], place = timers[child], child
  end
  if count > 0 then timers[place] = last end
  return first
end

local function microseconds(seconds, usage)
  seconds = tonumber(seconds or "")
  if not (seconds and seconds >= 0 and seconds <= LONGEST) then refuse("Usage: " .. usage) end
  return floor(seconds * SECOND + 0.5)
end

-- For the simulation's own timers.
function game.after(seconds, callback)
  schedule({ callback = callback }, now + floor(min(max(seconds, 0), LONGEST) * SECOND + 0.5))
end

local cancelled, callbacks = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" })
local Handle = { __index = {} }
function Handle.__index:Cancel() cancelled[self] = true end
function Handle.__index:IsCancelled() return cancelled[self] or false end
function Handle.__index:Invoke(...) if not cancelled[self] then callbacks[self](...) end end

-- A function that can be cancelled.
function game.new_handle(callback)
  local handle = setmetatable({}, Handle)
  callbacks[handle] = callback
  return handle
end

local function define(name, parameters, has_handle, fixed_count)
  local usage = "C_Timer." .. name .. parameters
  game.namespace("C_Timer")[name] = function(seconds, callback, count)
    local period = microseconds(seconds, usage)
    if type(callback) ~= "function" and not callbacks[callback] then refuse("Usage: " .. usage) end
    local handle = callbacks[callback] and callback or has_handle and game.new_handle(callback) or nil
    local timer = { callback = callbacks[callback] or callback, period = period, left = fixed_count or count }
    timer.handle, timer.taint = handle, game.taint()
    schedule(timer, now + period)
    if has_handle then return handle end
  end
end
define("After", "(seconds, callback)", false, 1)
define("NewTimer", "(seconds, callback)", true, 1)
define("NewTicker", "(seconds, callback [, iterations])", true)

local function run_timers()
  -- One that is set during this tick waits for the next.
  local last_serial = serial
  while timers[1] and timers[1].due <= now and timers[1].serial <= last_serial do
    local timer = take_first()
    if not timer.handle then
      call_as(timer.taint, timer.callback)
    elseif not cancelled[timer.handle] then
      timer.left = timer.left and timer.left - 1
      if timer.left ~= 0 then schedule(timer, max(timer.due + timer.period, now)) end
      call_as(timer.taint, timer.callback, timer.handle)
    end
  end
end

local function tick(time)
  local elapsed = (time - now) / SECOND
  now = max(now, time)
  game.run_queue()
  run_timers()
  local frames, count = game.updating:snapshot()
  for index = 1, count do
    if game.updating.has[frames[index]] then game.run_script(frames[index], "OnUpdate", elapsed) end
  end
  game.announce_sizes()
end

local function advance(seconds, step)
  local usage = "Moonphase.AdvanceTime(seconds [, step])"
  local start, length = now, microseconds(seconds, usage)
  step = step and max(microseconds(step, usage), 1) or SECOND / FRAME_RATE
  local ticks, number = max(ceil(length / step - 1e-9), 1), 0
  while number < ticks do
    number = number + 1
    local _, updating = game.updating:snapshot()
    if updating == 0 and not game.has_queue() and not game.has_moved() then
      -- Nothing can see the ticks before the next timer's.
      number = max(number, min(timers[1] and floor((timers[1].due - start) / step) or ticks, ticks))
    end
    call_as(nil, tick, start + min(floor(number * step + 0.5), length))
  end
end
game.driver.AdvanceTime = game.native(advance)
