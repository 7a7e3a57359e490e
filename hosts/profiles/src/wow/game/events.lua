-- Events, and who gets them.
local game = ...
local select, setmetatable, unpack = select, setmetatable, unpack

-- A set that keeps its order, and whose list of members is not disturbed by changes while it is walked.
local Roster = {}
Roster.__index = Roster

function game.roster() return setmetatable({ members = {}, has = {} }, Roster) end

function Roster:set(member, is_in)
  if is_in and not self.has[member] then
    -- `has` is false for one that has left, and is still among the members.
    if self.has[member] == nil then self.members[#self.members + 1] = member end
    self.has[member] = true
  elseif not is_in and self.has[member] then
    self.has[member], self.is_stale = false, true
  end
end

-- The list and its length. It only ever grows at its end, so that much of it stays as it is.
function Roster:snapshot()
  if self.is_stale then
    local members = {}
    for index = 1, #self.members do
      local member = self.members[index]
      if self.has[member] then members[#members + 1] = member else self.has[member] = nil end
    end
    self.members, self.is_stale = members, false
  end
  return self.members, #self.members
end

local ALL = {}
local listeners = { [ALL] = game.roster() }
game.updating = game.roster()

-- Adds or removes a frame among those that get `event`, or with no event among those that get all.
function game.listen(frame, event, is_listening)
  listeners[event or ALL] = listeners[event or ALL] or game.roster()
  listeners[event or ALL]:set(frame, is_listening)
end

local is_logged_in = false
function game.api.IsLoggedIn() return is_logged_in end

local function deliver(event, ...)
  is_logged_in = is_logged_in or event == "PLAYER_LOGIN"
  local everyone, everyone_count = listeners[ALL]:snapshot()
  if listeners[event] then
    local frames, count = listeners[event]:snapshot()
    for index = 1, count do
      local frame = frames[index]
      local units = frame.units[event]
      if not frame.has_all_events and (not units or units[(...) or false]) then
        game.run_script(frame, "OnEvent", event, ...)
      end
    end
  end
  for index = 1, everyone_count do game.run_script(everyone[index], "OnEvent", event, ...) end
end

-- An event comes from the game, so it does not carry the taint of what has caused it.
local function fire(...) game.call_as(nil, deliver, ...) end
game.fire, game.driver.FireEvent = fire, fire

local queue = {}

function game.driver.QueueEvent(...) queue[#queue + 1] = { count = select("#", ...), ... } end
game.queue = game.driver.QueueEvent

function game.has_queue() return queue[1] ~= nil end

function game.run_queue()
  if not queue[1] then return end
  local events = queue
  queue = {}
  for index = 1, #events do fire(unpack(events[index], 1, events[index].count)) end
end
