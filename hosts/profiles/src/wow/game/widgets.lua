-- What all widgets have: a kind, a name and a parent.
--
-- Scripts hold a widget's table, whose key 0 leads to its private state. A method here gets that state as `self`.
local game = ...
local _G, newproxy, pairs, rawget, rawset, select = _G, newproxy, pairs, rawget, rawset, select
local setmetatable, tonumber, tostring, type, unpack = setmetatable, tonumber, tostring, type, unpack
local gsub, lower, refuse = string.gsub, string.lower, game.refuse

-- The game never frees a widget either.
local states, kinds = {}, {}
game.states, game.kinds = states, kinds

local function state_of(value) return type(value) == "table" and states[rawget(value, 0) or false] or nil end
local function widget_of(state) return state and state.widget end
game.state_of, game.widget_of = state_of, widget_of

-- The widgets of a list of states.
function game.widgets_of(list)
  local widgets = {}
  for index = 1, list and #list or 0 do widgets[index] = list[index].widget end
  return unpack(widgets)
end

-- Raises the error of a method.
function game.fail(state, method, problem)
  refuse((state.name or state.kind.name) .. ":" .. method .. "(): " .. problem)
end

local function ignore() end
game.ignore = ignore

-- Each `Name` or `Name=default,default` gives SetName, and a getter that returns what was set.
function game.keep(methods, words)
  for name, listed in words:gmatch("(%w+)=?(%S*)") do
    local default = { count = 0 }
    for text in listed:gmatch("[^,]+") do
      default.count = default.count + 1
      default[default.count] = tonumber(text) or text
    end
    default.count = math.max(default.count, 1)
    methods["Set" .. name] = function(self, ...)
      local values = { count = math.max(select("#", ...), default.count), ... }
      for index = 1, default.count do
        local value = values[index]
        if value == nil then value = default[index] end
        values[index] = type(default[index]) == "number" and tonumber(value) or value
      end
      self[name] = values
    end
    methods["Get" .. name] = function(self)
      local values = self[name] or default
      return unpack(values, 1, values.count)
    end
  end
end

-- `Setter/Getter` keeps a truth, which starts as true if `=true` follows. Without an argument it is set to true.
local function add_flag(methods, setter, getter, default)
  methods[setter] = function(self, ...) self[getter] = (... or select("#", ...) == 0) and true or false end
  methods[getter] = function(self)
    if self[getter] == nil then return default == "true" end
    return self[getter]
  end
end

local function copy(original)
  local result = {}
  for key, value in pairs(original or {}) do result[key] = value end
  return result
end

-- Declares a kind, and returns its methods for more to be added. Its base must be complete.
function game.kind(name, base, members)
  base = base and kinds[lower(base)] or {}
  local kind = {
    name = name, methods = copy(base.methods), ancestry = copy(base.ancestry), scripts = copy(base.scripts),
  }
  kind.ancestry[lower(name)], kind.published = true, {}
  kind.metatable = { __index = kind.published }
  -- Which of its parent's lists it is in.
  kind.list = members.list or base.list
  kind.start = members.start or base.start
  game.keep(kind.methods, members.values or "")
  for setter, getter, default in (members.flags or ""):gmatch("(%w+)/(%w+)=?(%a*)") do
    add_flag(kind.methods, setter, getter, default)
  end
  for word in (members.ignored or ""):gmatch("%S+") do kind.methods[word] = ignore end
  for word in (members.scripts or ""):gmatch("%S+") do kind.scripts[lower(word)] = word end
  kinds[lower(name)] = kind
  return kind.methods
end

-- As in the game, the last of the former siblings takes its place.
function game.adopt(parent, child)
  local name, former = child.kind.list, child.parent
  if former and name then
    local siblings = former[name]
    local last = siblings[#siblings]
    siblings[child.place], last.place = last, child.place
    siblings[#siblings] = nil
  end
  child.parent = parent
  if parent and name then
    parent[name] = parent[name] or {}
    child.place = #parent[name] + 1
    parent[name][child.place] = child
  end
end

-- `name`, with the name of the nearest of `parent` and its ancestors that has one in the place of a leading `$parent`.
function game.resolve_name(name, parent)
  return (gsub(name, "^%$[Pp][Aa][Rr][Ee][Nn][Tt]", function()
    while parent and not parent.name do parent = parent.parent end
    return parent and parent.name or "Top"
  end))
end

-- Makes a widget, and gives its state. Its name goes into `globals`.
function game.new(kind, name, parent, globals)
  kind = kinds[lower(kind)]
  name = (type(name) == "string" or type(name) == "number") and name ~= "" and game.resolve_name(name, parent) or nil
  local handle = newproxy()
  local state = { kind = kind, name = name, widget = setmetatable({ [0] = handle }, kind.metatable), scripts = {} }
  states[handle] = state
  game.adopt(parent, state)
  if kind.start then kind.start(state) end
  if name then rawset(globals or _G, name, state.widget) end
  return state
end

-- Makes a widget for a script. Whoever loads XML replaces this with one that knows templates.
function game.create(kind, name, parent, templates, prepare)
  local state = game.new(kind, name, parent)
  if prepare then prepare(state) end
  if templates then game.assume_font(state) end
  return state
end

local Object = game.kind("Object", nil, { flags = "SetForbidden/IsForbidden" })
function Object:GetName() return self.name end
function Object:GetParent() return widget_of(self.parent) end
function Object:GetObjectType() return self.kind.name end
function Object:IsObjectType(name) return self.kind.ancestry[lower(name)] or false end

local function parent_key(state)
  for key, value in pairs(state.parent and state.parent.widget or {}) do
    if value == state.widget and type(key) == "string" then return key end
  end
  return nil
end
Object.GetParentKey = parent_key

function Object:ClearParentKey()
  while parent_key(self) do rawset(self.parent.widget, parent_key(self), nil) end
end

function Object:SetParentKey(key, clears_others)
  if clears_others then Object.ClearParentKey(self) end
  if self.parent then self.parent.widget[key] = self.widget end
end

-- What the game shows in place of a name.
function game.address(state) return (gsub(tostring(rawget(state.widget, 0)), "^%a+: 0?x?0*", "")) end

function Object:GetDebugName()
  if self.name then return self.name end
  local own = parent_key(self) or game.address(self)
  return self.parent and Object.GetDebugName(self.parent) .. "." .. own or own
end

local function metatable_getter(name)
  game.api["Get" .. name .. "Metatable"] = function() return kinds[lower(name)].metatable end
end
for name in ("Frame Button EditBox FontString Texture"):gmatch("%S+") do metatable_getter(name) end
