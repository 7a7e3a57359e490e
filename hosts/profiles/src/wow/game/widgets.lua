-- What all widgets have: a kind, a name, a parent, scripts and visibility. Nothing is drawn or laid out.
local game = ...
local _G, error, newproxy, pairs, rawset, select = _G, error, newproxy, pairs, rawset, select
local setmetatable, type, unpack = setmetatable, type, unpack
local lower, remove, securecall = string.lower, table.remove, _G.securecallfunction

-- The game never frees a widget either.
local states, kinds = {}, {}
game.states, game.kinds = states, kinds

local function ignore() end

-- `Name` or `Name=default,default` gives SetName, and a getter that returns what was set.
local function add_value(methods, word)
  local name, listed = word:match("^(%w+)=?(.*)")
  local default = { count = 0 }
  for text in listed:gmatch("[^,]+") do
    default.count = default.count + 1
    default[default.count] = tonumber(text) or text
  end
  default.count = math.max(default.count, 1)
  methods["Set" .. name] = function(self, ...) states[self][name] = { count = select("#", ...), ... } end
  methods["Get" .. name] = function(self)
    local values = states[self][name] or default
    return unpack(values, 1, values.count)
  end
end

-- `Setter/Getter` keeps a truth, which starts as true if `=true` follows.
local function add_flag(methods, word)
  local setter, getter, default = word:match("^(%w+)/(%w+)=?(.*)")
  methods[setter] = function(self, truth) states[self][getter] = truth and true or false end
  methods[getter] = function(self)
    if states[self][getter] == nil then return default == "true" end
    return states[self][getter]
  end
end

-- Declares a kind, and returns its methods for more to be added. Its base must be complete.
function game.kind(name, base, members)
  local methods, ancestry = {}, { [lower(name)] = true }
  if base then
    for key, method in pairs(kinds[lower(base)].methods) do methods[key] = method end
    for ancestor in pairs(kinds[lower(base)].ancestry) do ancestry[ancestor] = true end
  end
  for word in (members.values or ""):gmatch("%S+") do add_value(methods, word) end
  for word in (members.flags or ""):gmatch("%S+") do add_flag(methods, word) end
  for word in (members.ignored or ""):gmatch("%S+") do methods[word] = ignore end
  kinds[lower(name)] = { name = name, methods = methods, ancestry = ancestry, metatable = { __index = methods } }
  return methods
end

local function run_script(widget, name, ...)
  local script = states[widget].scripts[name]
  if script then securecall(script, widget, ...) end
end
game.run_script = run_script

local function refresh_visibility(widget)
  local state = states[widget]
  local parent = states[state.parent]
  local is_visible = state.is_shown and (not parent or parent.is_visible)
  if is_visible == state.is_visible then return end
  state.is_visible = is_visible
  game.updating:set(widget, is_visible and state.scripts.OnUpdate)
  local children = { unpack(state.children) }
  for index = 1, #children do refresh_visibility(children[index]) end
  run_script(widget, is_visible and "OnShow" or "OnHide")
end

local function adopt(parent, widget)
  local state = states[widget]
  local siblings = states[state.parent] and states[state.parent].children or {}
  for index = #siblings, 1, -1 do
    if siblings[index] == widget then remove(siblings, index) break end
  end
  state.parent = parent
  if states[parent] then states[parent].children[#states[parent].children + 1] = widget end
end

local function name_for_children(widget)
  while states[widget] and not states[widget].name do widget = states[widget].parent end
  return states[widget] and states[widget].name or "Top"
end

-- `element` is the XML that describes it, if any does.
function game.new(kind, name, parent, templates, element)
  kind = kinds[lower(kind)]
  name = name and name:gsub("^%$[Pp]arent", function() return name_for_children(parent) end)
  local widget = setmetatable({ [0] = newproxy() }, kind.metatable)
  local is_visible = not states[parent] or states[parent].is_visible
  states[widget] = { kind = kind, name = name, children = {}, scripts = {}, is_shown = true, is_visible = is_visible }
  adopt(parent, widget)
  if name and name ~= "" then rawset(_G, name, widget) end
  if game.inherit and (templates or element) then game.inherit(widget, templates, element) end
  return widget
end

local Object = game.kind("Object", nil, { ignored = "SetForbidden" })
function Object:GetName() return states[self].name end
function Object:GetDebugName() return states[self].name or "" end
function Object:GetParent() return states[self].parent end
function Object:GetObjectType() return states[self].kind.name end
function Object:IsObjectType(name) return states[self].kind.ancestry[lower(name)] or false end
function Object.IsForbidden() return false end

local function set_script(widget, name, script)
  states[widget].scripts[name] = script
  if name == "OnUpdate" then game.updating:set(widget, script and states[widget].is_visible) end
end

function Object:SetScript(name, script)
  if type(name) ~= "string" or script ~= nil and type(script) ~= "function" then
    error('Usage: widget:SetScript("scriptType", function)', 2)
  end
  set_script(self, name, script)
end

function Object:HookScript(name, hook)
  if type(hook) ~= "function" then error('Usage: widget:HookScript("scriptType", function)', 2) end
  local original = states[self].scripts[name]
  set_script(self, name, not original and hook or function(...)
    original(...)
    securecall(hook, ...)
  end)
end

function Object:GetScript(name) return states[self].scripts[name] end
function Object.HasScript(_, name) return name:find("^On%u") ~= nil or name == "PreClick" or name == "PostClick" end

local Region = game.kind("Region", "Object", {
  values = "Alpha=1 Scale=1 Width=0 Height=0 DrawLayer=ARTWORK,0 VertexColor=1,1,1,1",
  flags = "EnableMouse/IsMouseEnabled EnableMouseWheel/IsMouseWheelEnabled",
  ignored = [[SetAllPoints SetIgnoreParentAlpha SetIgnoreParentScale SetMouseClickEnabled SetMouseMotionEnabled
    StopAnimating SetPassThroughButtons]],
})

local function set_shown(widget, is_shown)
  states[widget].is_shown = is_shown and true or false
  refresh_visibility(widget)
end
Region.SetShown = set_shown
function Region:Show() set_shown(self, true) end
function Region:Hide() set_shown(self, false) end
function Region:IsShown() return states[self].is_shown end
function Region:IsVisible() return states[self].is_visible end

function Region:SetParent(parent)
  if type(parent) == "string" then parent = _G[parent] end
  local ancestor = parent
  while states[ancestor] do
    if ancestor == self then error("Cannot set a widget's parent to itself or to its descendant", 2) end
    ancestor = states[ancestor].parent
  end
  adopt(parent, self)
  refresh_visibility(self)
end

local set_width, set_height = Region.SetWidth, Region.SetHeight
local get_width, get_height = Region.GetWidth, Region.GetHeight
function Region:GetSize() return get_width(self), get_height(self) end
function Region:SetSize(width, height)
  set_width(self, width)
  set_height(self, height)
end

function Region:SetPoint(point, ...)
  local relative, relative_point, x, y = ...
  if type(relative) == "number" then
    relative, relative_point, x, y = nil, nil, ...
  elseif type(relative_point) == "number" then
    relative_point, x, y = nil, select(2, ...)
  end
  local points, place = states[self].points or {}, 1
  while points[place] and points[place][1] ~= point do place = place + 1 end
  points[place] = { point, relative or states[self].parent, relative_point or point, x or 0, y or 0 }
  states[self].points = points
end

function Region:GetPoint(index)
  local point = states[self].points and states[self].points[index or 1]
  if point then return unpack(point, 1, 5) end
end

function Region:GetNumPoints() return #(states[self].points or "") end
function Region:ClearAllPoints() states[self].points = nil end
function Region.GetEffectiveScale() return 1 end
function Region.GetCenter() return 0, 0 end
function Region.IsMouseOver() return false end
function Region.IsProtected() return false, false end
for _, edge in pairs({ "Left", "Right", "Top", "Bottom" }) do Region["Get" .. edge] = function() return 0 end end
function Region:CreateAnimationGroup(name, templates) return game.new("AnimationGroup", name, self, templates) end
