-- Frames: their events, attributes and levels, and what they make.
local game = ...
local ipairs, next, pairs, select, tonumber, tostring, type = ipairs, next, pairs, select, tonumber, tostring, type
local lower, upper, fail, refuse, state_of = string.lower, string.upper, game.fail, game.refuse, game.state_of

local NONE = {}
local MAX_LEVEL = 10000
local STRATA = {}
for name in ("BACKGROUND LOW MEDIUM HIGH DIALOG FULLSCREEN FULLSCREEN_DIALOG TOOLTIP BLIZZARD PARENT"):gmatch("%S+") do
  STRATA[name] = true
end

-- All frames, in the order in which they were made.
local frames = {}

function game.start_frame(state)
  game.start_region(state)
  state.level = state.parent and state.parent.level + 1 or 0
  state.strata = state.parent and state.parent.strata or "MEDIUM"
  frames[#frames + 1], state.number = state, #frames + 1
end

local Frame = game.kind("Frame", "Region", {
  start = game.start_frame,
  list = "children",
  scripts = [[OnEvent OnUpdate OnAttributeChanged OnSizeChanged OnChar OnKeyDown OnKeyUp OnEnable OnDisable OnDragStart
    OnDragStop OnReceiveDrag OnGamePadButtonDown OnGamePadButtonUp OnGamePadStick OnHyperlinkClick OnHyperlinkEnter
    OnHyperlinkLeave]],
  values = "ID=0 HitRectInsets=0,0,0,0 ClampRectInsets=0,0,0,0 ResizeBounds=0,0,0,0",
  flags = [[SetMovable/IsMovable SetResizable/IsResizable SetToplevel/IsToplevel SetUserPlaced/IsUserPlaced
    SetClampedToScreen/IsClampedToScreen EnableKeyboard/IsKeyboardEnabled SetClipsChildren/DoesClipChildren
    SetFixedFrameStrata/HasFixedFrameStrata SetFixedFrameLevel/HasFixedFrameLevel
    SetPropagateKeyboardInput/GetPropagateKeyboardInput]],
  ignored = [[RegisterForDrag StartMoving StartSizing StopMovingOrSizing Raise Lower SetDontSavePosition
    SetHyperlinksEnabled EnableGamePadButton SetFlattensRenderLayers]],
})

-- Gives a frame and all within it the level and the strata that follow from its parent's.
local function follow_parent(state)
  local parent = state.parent
  if not state.HasFixedFrameLevel then state.level = parent and math.min(parent.level + 1, MAX_LEVEL) or 0 end
  if not state.HasFixedFrameStrata and parent then state.strata = parent.strata end
  for _, child in ipairs(state.children or NONE) do follow_parent(child) end
end
game.follow_parent = follow_parent

local function pass_down(state, key, value, is_fixed, step)
  state[key] = value
  for _, child in ipairs(state.children or NONE) do
    if not child[is_fixed] then pass_down(child, key, step(value), is_fixed, step) end
  end
end

local function next_level(level) return math.min(level + 1, MAX_LEVEL) end
function Frame:GetFrameLevel() return self.level end

function Frame:SetFrameLevel(level)
  pass_down(self, "level", math.min(math.max(math.floor(tonumber(level) or 0), 0), MAX_LEVEL), "HasFixedFrameLevel",
    next_level)
end
function Frame:GetFrameStrata() return self.strata end

function Frame:SetFrameStrata(given)
  local strata = upper(tostring(given))
  if not STRATA[strata] then fail(self, "SetFrameStrata", "Unknown strata " .. tostring(given)) end
  if strata == "PARENT" then strata = self.parent and self.parent.strata or "MEDIUM" end
  pass_down(self, "strata", strata, "HasFixedFrameStrata", tostring)
end

function Frame:GetEffectiveAlpha() return game.effective(self, "alpha", "IsIgnoringParentAlpha") end

-- `game.events` has all that exist, once the game's documentation has been read.
local function known_event(frame, method, verb, event)
  if type(event) ~= "string" then fail(frame, method, 'Usage: ("event")') end
  event = upper(event)
  if game.events and not game.events[event] then
    fail(frame, method, "Attempt to " .. verb .. ' unknown event "' .. event .. '"')
  end
  return event
end

local function register(frame, event, units)
  frame.events, frame.units = frame.events or {}, frame.units or {}
  local is_new = not frame.events[event]
  frame.events[event], frame.units[event] = true, units
  game.listen(frame, event, true)
  return is_new
end

local function unregister(frame, event)
  local was_registered = frame.events and frame.events[event] or false
  if was_registered then
    frame.events[event] = nil
    game.listen(frame, event, false)
  end
  return was_registered
end

function Frame:RegisterEvent(event) return register(self, known_event(self, "RegisterEvent", "register", event)) end
function Frame:UnregisterEvent(event)
  return unregister(self, known_event(self, "UnregisterEvent", "unregister", event))
end

function Frame:RegisterUnitEvent(event, ...)
  local units = {}
  for _, unit in pairs({ ... }) do units[unit] = true end
  return register(self, known_event(self, "RegisterUnitEvent", "register", event), ... and units)
end

function Frame:RegisterAllEvents()
  self.has_all_events = true
  game.listen(self, nil, true)
end

function Frame:UnregisterAllEvents()
  for event in pairs(self.events or NONE) do unregister(self, event) end
  self.has_all_events = false
  game.listen(self, nil, false)
end

function Frame:IsEventRegistered(event)
  event = upper(tostring(event))
  if not (self.events and self.events[event]) then return false, nil end
  return true, (next(self.units[event] or NONE))
end

local function set_attribute(frame, name, value)
  if type(name) ~= "string" and type(name) ~= "number" then fail(frame, "SetAttribute", 'Usage: ("name", value)') end
  frame.attributes = frame.attributes or {}
  frame.attributes[lower(name)] = value
end
Frame.SetAttributeNoHandler = set_attribute

function Frame:SetAttribute(name, value)
  set_attribute(self, name, value)
  game.run_script(self, "OnAttributeChanged", lower(name), value)
end

-- `GetAttribute(prefix, name, suffix)` also finds one that has a star for either of the outer parts.
function Frame:GetAttribute(...)
  local attributes, prefix, name, suffix = self.attributes or NONE, ...
  if select("#", ...) < 3 or name == nil then
    if type(prefix) ~= "string" and type(prefix) ~= "number" then refuse('Arguments: ("name")') end
    return attributes[lower(prefix)]
  end
  prefix, name, suffix = lower(prefix or ""), lower(name), lower(suffix or "")
  for _, key in ipairs({ prefix .. name .. suffix, "*" .. name .. suffix, prefix .. name .. "*",
    "*" .. name .. "*" }) do
    if attributes[key] ~= nil then return attributes[key] end
  end
  return attributes[name]
end

for _, kind in pairs({ "Texture", "MaskTexture", "Line", "FontString" }) do
  Frame["Create" .. kind] = function(self, name, layer, templates, sublevel)
    local function prepare(region) region.kind.methods.SetDrawLayer(region, layer and upper(layer), sublevel) end
    return game.create(kind, name, self, templates, prepare).widget
  end
end

function Frame:GetChildren() return game.widgets_of(self.children) end
function Frame:GetRegions() return game.widgets_of(self.regions) end
function Frame:GetNumChildren() return #(self.children or NONE) end
function Frame:GetNumRegions() return #(self.regions or NONE) end

-- The kinds of frame that XML has defined, by their names in lower case.
game.intrinsics = {}

function game.api.CreateFrame(kind, name, parent, templates, id)
  local key = lower(tostring(kind))
  if not (game.intrinsics[key] or game.kinds[key] and game.kinds[key].ancestry.frame) then
    refuse("CreateFrame: Unknown frame type '" .. tostring(kind) .. "'")
  end
  local owner = state_of(parent)
  if type(parent) == "table" and not (owner and owner.level) then
    refuse("CreateFrame: Wrong object type for function")
  end
  local function prepare(frame) if tonumber(id or "") then Frame.SetID(frame, id) end end
  return game.create(kind, name, owner, templates, prepare).widget
end

function game.api.EnumerateFrames(last)
  local number = (state_of(last) or NONE).number or 0
  repeat number = number + 1 until not (frames[number] and frames[number].IsForbidden)
  return game.widget_of(frames[number])
end
function game.api.GetNumFrames() return #frames end
