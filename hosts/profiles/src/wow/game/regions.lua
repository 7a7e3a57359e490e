-- What frames, textures and text have in common: they are shown or hidden, within a parent.
local game = ...
local _G, rawget, tonumber, type, unpack = _G, rawget, tonumber, type, unpack
local fail, run_script, state_of = game.fail, game.run_script, game.state_of

local NONE = {}
-- The game stops a frame whose OnShow and OnHide undo each other after so many of them.
local MAX_FLIPS = 12

local function should_be_visible(state)
  return state.is_shown and (not state.parent or state.parent.is_visible) or false
end

function game.start_region(state)
  state.is_shown, state.alpha, state.scale, state.width, state.height = true, 1, 1, 0, 0
  state.is_visible = should_be_visible(state)
end

local Region = game.kind("Region", "ScriptObject", {
  start = game.start_region,
  list = "regions",
  scripts = "OnShow OnHide OnEnter OnLeave OnMouseDown OnMouseUp OnMouseWheel",
  flags = [[SetMouseClickEnabled/IsMouseClickEnabled SetMouseMotionEnabled/IsMouseMotionEnabled
    EnableMouseWheel/IsMouseWheelEnabled SetIgnoreParentAlpha/IsIgnoringParentAlpha
    SetIgnoreParentScale/IsIgnoringParentScale SetCollapsesLayout/CollapsesLayout]],
  ignored = "SetPassThroughButtons",
})
Region.EnableMouseMotion = Region.SetMouseMotionEnabled

function Region:EnableMouse(...)
  Region.SetMouseClickEnabled(self, ...)
  Region.SetMouseMotionEnabled(self, ...)
end
function Region:IsMouseEnabled() return Region.IsMouseClickEnabled(self) or Region.IsMouseMotionEnabled(self) end
function Region.IsMouseOver() return false end

-- Updates all that `state` holds, and lists those that have changed in the order of their scripts.
local function spread_visibility(state, changed)
  if should_be_visible(state) == state.is_visible then return changed end
  state.is_visible = not state.is_visible
  game.updating:set(state, state.is_visible and game.has_script(state, "OnUpdate"))
  local regions, children = state.regions or NONE, state.children or NONE
  for index = 1, #regions do spread_visibility(regions[index], changed) end
  for index = 1, #children do spread_visibility(children[index], changed) end
  changed[#changed + 1] = state
  return changed
end

-- A change that its own script makes is announced when that has returned.
local function announce_visibility(state, is_visible)
  if state.is_announcing or state.is_loading or state.is_visible ~= is_visible then return end
  state.is_announcing = true
  for _ = 1, MAX_FLIPS do
    run_script(state, is_visible and "OnShow" or "OnHide")
    if state.is_visible == is_visible then break end
    is_visible = state.is_visible
  end
  state.is_announcing = false
end

local function refresh_visibility(state)
  if should_be_visible(state) == state.is_visible then return end
  local changed = spread_visibility(state, {})
  local is_visible = state.is_visible
  game.note_move()
  for index = 1, #changed do announce_visibility(changed[index], is_visible) end
end

local function set_shown(state, is_shown)
  state.is_shown = is_shown and true or false
  refresh_visibility(state)
end
Region.SetShown = set_shown
function Region:Show() set_shown(self, true) end
function Region:Hide() set_shown(self, false) end
function Region:IsShown() return self.is_shown end
function Region:IsVisible() return self.is_visible end
function Region:IsCollapsed() return Region.CollapsesLayout(self) and not self.is_visible end

function game.reparent(state, parent)
  if parent == state.parent then return end
  local ancestor = parent
  while ancestor do
    if ancestor == state then
      fail(state, "SetParent", "Cannot set a widget's parent to itself or to its descendant")
    end
    ancestor = ancestor.parent
  end
  game.release_part(state)
  game.adopt(parent, state)
  game.note_move()
  if state.level then game.follow_parent(state) end
  refresh_visibility(state)
end

function Region:SetParent(parent)
  if type(parent) == "string" then parent = rawget(_G, parent) end
  local state = state_of(parent)
  if parent ~= nil and not (state and state.kind.ancestry.frame) then
    fail(self, "SetParent", "Wrong object type for function")
  end
  game.reparent(self, state)
end

function Region:SetAlpha(alpha) self.alpha = math.min(math.max(tonumber(alpha) or 0, 0), 1) end
function Region:GetAlpha() return self.alpha end

function Region:SetScale(scale)
  scale = tonumber(scale) or 0
  if scale ~= scale or scale <= 0 then fail(self, "SetScale", "Scale must be > 0") end
  self.scale = scale
  game.note_move()
end
function Region:GetScale() return self.scale end

-- The product of `key` for a region and its ancestors, up to one for which `stop` is set.
function game.effective(state, key, stop)
  local product = 1
  while state do product, state = product * state[key], not state[stop] and state.parent end
  return product
end
function Region:GetEffectiveScale() return game.effective(self, "scale", "IsIgnoringParentScale") end

local function holds_protected(state)
  for _, child in ipairs(state.children or NONE) do
    if child.is_protected or holds_protected(child) then return true end
  end
  return false
end
function Region:IsProtected() return self.is_protected or holds_protected(self), self.is_protected or false end

function Region:CreateAnimationGroup(name, templates)
  return game.create("AnimationGroup", name, self, templates).widget
end
function Region:GetAnimationGroups() return game.widgets_of(self.groups) end

function Region:StopAnimating()
  for _, group in ipairs({ unpack(self.groups or NONE) }) do group.kind.methods.Stop(group) end
end
