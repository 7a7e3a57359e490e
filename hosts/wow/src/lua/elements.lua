-- What the attributes and the small elements of XML do to a widget. An element is a list of its children, as `xml.rs`
-- makes it. A *link* is one of the elements that describe a widget, with the context of its file.
local game = ...
local _G, ipairs, pairs, pcall = _G, ipairs, pairs, pcall
local rawget, tonumber, type, unpack = rawget, tonumber, type, unpack
local gmatch, lower, upper, state_of = string.gmatch, string.lower, string.upper, game.state_of

local xml = {}
game.xml = xml

local function is_true(text) return text ~= nil and lower(text) == "true" end
function xml.names(list) return gmatch(list or "", "[^,%s]+") end
xml.is_true = is_true

-- With the game's code, a name that is missing is a fault. Without it, the name may be the game's.
function xml.miss(context, element, name, message)
  if not game.has_interface then return game.note(name, context.source, element.line) end
  game.complain(context, context.source:sub(2) .. ":" .. element.line .. ": " .. message)
end

function xml.find(context, path)
  local value = context.globals
  for name in gmatch(path, "[^.]+") do
    if type(value) == "table" then value = value[name] else value = nil end
  end
  return value
end

-- Calls a method if the widget has it. The game ignores what does not apply.
local function call(state, method, ...)
  local body = state.kind.methods[method]
  if body then return body(state, ...) end
end
xml.call = call

local function words(text)
  local list = {}
  for word in xml.names(text) do list[#list + 1] = word end
  return unpack(list)
end

local function text_of(text)
  local global = rawget(_G, text)
  return type(global) == "string" and global or text
end

-- Attributes by how their text is read, each with its method. One with no method after it has Set and its own name.
local SETTERS = {}
for read, list in pairs({
  [is_true] = [[Movable Resizable Toplevel ClampedToScreen IgnoreParentAlpha IgnoreParentScale Desaturated HorizTile
    VertTile WordWrap NonSpaceWrap AutoFocus MultiLine Numeric Checked Reverse DrawEdge DrawSwipe DrawBling ReverseFill
    ObeyStepOnDrag FixedFrameLevel FixedFrameStrata CollapsesLayout PropagateKeyboardInput MotionScriptsWhileDisabled
    HideCountdownNumbers HyperlinksEnabled EnableMouse=EnableMouse EnableKeyboard=EnableKeyboard
    EnableMouseClicks=SetMouseClickEnabled EnableMouseMotion=SetMouseMotionEnabled ClipChildren=SetClipsChildren
    SetToFinalAlpha=SetToFinalAlpha]],
  [tonumber] = [[Alpha ID FrameLevel MaxLines Spacing Duration Order StartDelay EndDelay FromAlpha ToAlpha Degrees
    ValueStep Thickness HistoryLines Letters=SetMaxLetters Bytes=SetMaxBytes]],
  [upper] = "FrameStrata JustifyH JustifyV Orientation Looping Smoothing AlphaMode=SetBlendMode",
  [tostring] = "Atlas File=SetTexture",
  [words] = "RegisterForClicks=RegisterForClicks RegisterForDrag=RegisterForDrag",
}) do
  for name, method in gmatch(list, "(%w+)=?(%w*)") do
    SETTERS[lower(name)] = { read = read, method = method ~= "" and method or "Set" .. name }
  end
end

-- A pair of numbers, in the attributes of an element or of its one child.
local function pair_of(element)
  local attributes = (element[1] and (element[1][1] or element[1]) or element).attributes
  return tonumber(element.attributes.x or attributes.x or ""), tonumber(element.attributes.y or attributes.y or "")
end

local function insets_of(element)
  local attributes = (element[1] or element).attributes
  local function side(name) return tonumber(attributes[name] or 0) or 0 end
  return side("left"), side("right"), side("top"), side("bottom")
end

local function color_of(element, context)
  local attributes = element.attributes
  local named = attributes.color and xml.find(context, attributes.color)
  local color = type(named) == "table" and named or attributes
  return tonumber(color.r or 0), tonumber(color.g or 0), tonumber(color.b or 0), tonumber(attributes.a or color.a or 1)
end

local function typed(kind, text, context)
  if kind == "number" then return tonumber(text or "") end
  if kind == "boolean" then return is_true(text) end
  if kind == "global" then return (xml.find(context, text or "")) end
  if kind ~= "nil" then return text end
end

-- The widget that a path of keys leads to from `state`.
local function follow(state, path)
  for key in gmatch(path, "[^.]+") do
    state = state and (lower(key) == "$parent" and (state.parent or false) or state_of(state.widget[key]))
  end
  return state
end

-- Tells whether what the anchor is relative to exists yet.
local function anchor(state, element, context)
  local attributes, relative = element.attributes, state.parent
  if attributes.relativekey then
    relative = follow(state, attributes.relativekey)
    if not relative then return false end
  elseif attributes.relativeto then
    relative = lower(attributes.relativeto) == "$parent" and state.parent
      or state_of(rawget(context.globals, game.resolve_name(attributes.relativeto, state.parent))
        or rawget(_G, attributes.relativeto))
    if not relative then return false end
  end
  local x, y = pair_of(element)
  local point = attributes.point or "TOPLEFT"
  local arguments = { point, game.widget_of(relative), attributes.relativepoint or point, x or 0, y or 0 }
  local succeeded, problem = pcall(call, state, "SetPoint", unpack(arguments, 1, 5))
  if not succeeded then game.complain(context, context.source:sub(2) .. ":" .. element.line .. ": " .. problem) end
  return true
end

-- Sets the anchors that have waited for a later sibling. The rest wait for the siblings of `state`.
function xml.settle_anchors(state)
  for _, waiting in ipairs(state.waiting_anchors or {}) do
    local is_set = waiting.state.anchors == waiting.anchors and anchor(waiting.state, waiting.element, waiting.context)
    waiting.anchors = waiting.state.anchors
    if not is_set and state.parent and state.parent.is_loading then xml.postpone(state.parent, waiting) end
  end
  state.waiting_anchors = nil
end

function xml.postpone(holder, waiting)
  holder.waiting_anchors = holder.waiting_anchors or {}
  holder.waiting_anchors[#holder.waiting_anchors + 1] = waiting
end

local ELEMENTS = {}

function ELEMENTS.Anchors(state, element, context)
  for _, child in ipairs(element) do
    if not anchor(state, child, context) then
      state.anchors = state.anchors or {}
      xml.postpone(state, { state = state, element = child, context = context, anchors = state.anchors })
    end
  end
end

function ELEMENTS.Size(state, element)
  local width, height = pair_of(element)
  if width then call(state, "SetWidth", width) end
  if height then call(state, "SetHeight", height) end
end

function ELEMENTS.KeyValues(state, element, context)
  for _, pair in ipairs(element) do
    local key = typed(pair.attributes.keytype, pair.attributes.key, context)
    if key ~= nil then state.widget[key] = typed(pair.attributes.type, pair.attributes.value, context) end
  end
end

function ELEMENTS.Attributes(state, element, context)
  for _, pair in ipairs(element) do
    call(state, "SetAttributeNoHandler", pair.attributes.name,
      (typed(pair.attributes.type, pair.attributes.value, context)))
  end
end

function ELEMENTS.Color(state, element, context)
  call(state, state.kind.methods.SetTextColor and "SetTextColor" or "SetVertexColor", color_of(element, context))
end

function ELEMENTS.TexCoords(state, element)
  local function edge(name, default) return tonumber(element.attributes[name] or default) end
  call(state, "SetTexCoord", edge("left", 0), edge("right", 1), edge("top", 0), edge("bottom", 1))
end

function ELEMENTS.Shadow(state, element, context)
  if element.attributes.x then call(state, "SetShadowOffset", pair_of(element)) end
  for _, child in ipairs(element) do
    if child.tag == "Color" then call(state, "SetShadowColor", color_of(child, context)) end
    if child.tag == "Offset" then call(state, "SetShadowOffset", pair_of(child)) end
  end
end

function ELEMENTS.FontHeight(state, element)
  local file, _, flags = call(state, "GetFont")
  call(state, "SetFont", file, (element[1] or element).attributes.val, flags)
end

function ELEMENTS.BarColor(state, element, context) call(state, "SetStatusBarColor", color_of(element, context)) end
function ELEMENTS.HitRectInsets(state, element) call(state, "SetHitRectInsets", insets_of(element)) end
function ELEMENTS.TextInsets(state, element) call(state, "SetTextInsets", insets_of(element)) end
function ELEMENTS.PushedTextOffset(state, element) call(state, "SetPushedTextOffset", pair_of(element)) end

for _, name in ipairs({ "NormalFont", "HighlightFont", "DisabledFont" }) do
  ELEMENTS[name] = function(state, element) call(state, "Set" .. name .. "Object", element.attributes.style) end
end

-- A FontString directly within a frame that has a font describes that font.
function ELEMENTS.FontString(state, element)
  if state.level and state.kind.methods.GetFont then call(state, "SetFontObject", element.attributes.inherits) end
end

-- The fields come first, since all else may use them.
function xml.set_fields(state, element, context)
  local attributes, widget = element.attributes, state.widget
  for name in xml.names(attributes.securemixin and attributes.securemixin .. " " .. (attributes.mixin or "")
    or attributes.mixin) do
    local mixin = xml.find(context, name)
    if type(mixin) ~= "table" then xml.miss(context, element, name, "Unknown mixin " .. name) end
    for key, value in pairs(type(mixin) == "table" and mixin or {}) do widget[key] = value end
  end
  for name, text in pairs(attributes) do
    local setter = SETTERS[name]
    if setter then call(state, setter.method, setter.read(text)) end
  end
  if attributes.scale and state.scale then call(state, "SetScale", attributes.scale) end
  if attributes.protected then state.is_protected = is_true(attributes.protected) end
  if is_true(attributes.useparentlevel) and state.parent then call(state, "SetFrameLevel", state.parent.level) end
  if is_true(attributes.setallpoints) then call(state, "SetAllPoints") end
  if attributes.maxvalue then call(state, "SetMinMaxValues", attributes.minvalue, attributes.maxvalue) end
  if attributes.defaultvalue then call(state, "SetValue", attributes.defaultvalue) end
  if attributes.font and game.find_font(attributes.font) then
    call(state, "SetFontObject", attributes.font)
  elseif attributes.font then
    call(state, "SetFont", attributes.font, attributes.height, attributes.outline and "OUTLINE")
  elseif attributes.height then
    local file, _, flags = call(state, "GetFont")
    call(state, "SetFont", file, attributes.height, flags)
  end
  for _, child in ipairs(element) do
    if ELEMENTS[child.tag] then ELEMENTS[child.tag](state, child, context) end
  end
end

function xml.set_text(state, text)
  if state.kind.ancestry.fontstring then
    game.set_text(state, text_of(text))
  else
    call(state, "SetText", text_of(text))
  end
end
