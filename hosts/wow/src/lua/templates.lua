-- The widgets and templates that XML describes. An element is a list of its children, as `xml.rs` makes it.
local game = ...
local _G, assert, error, ipairs, loadstring, pairs, rawget = _G, assert, error, ipairs, loadstring, pairs, rawget
local tonumber, type, find, gmatch, lower, rep = tonumber, type, string.find, string.gmatch, string.lower, string.rep

local templates = {}

-- What the body of each handler may call its arguments, after `self`.
local PARAMETERS = {
  OnEvent = "event, ...", OnUpdate = "elapsed", OnClick = "button, down", PreClick = "button, down",
  PostClick = "button, down", OnDoubleClick = "button", OnMouseDown = "button", OnMouseUp = "button, upInside",
  OnDragStart = "button", OnMouseWheel = "delta", OnEnter = "motion", OnLeave = "motion", OnChar = "text",
  OnKeyDown = "key", OnKeyUp = "key", OnValueChanged = "value, userInput", OnTextChanged = "userInput",
  OnSizeChanged = "w, h", OnAttributeChanged = "name, value", OnVerticalScroll = "offset",
  OnHorizontalScroll = "offset", OnScrollRangeChanged = "xrange, yrange", OnFinished = "requested",
  OnHyperlinkClick = "link, text, button",
}

-- The elements that only hold widgets.
local GROUPS = { Frames = true, Layers = true, Layer = true, Animations = true, ScrollChild = true }

local function is_true(text) return text and lower(text) == "true" end
local function names(list) return gmatch(list or "", "[^,%s]+") end

local function look_up(path, element)
  local value = _G
  for name in gmatch(path, "[^.]+") do
    if type(value) == "table" then value = rawget(value, name) else value = nil end
  end
  if value == nil then game.note(path, element.source, element.line) end
  return value
end

-- Adds to `chain` the templates in `list`, each after those that it inherits.
local function add_templates(chain, list, source, line)
  for name in names(list) do
    local template = templates[lower(name)]
    if template and chain[template] == nil then
      chain[template] = true
      add_templates(chain, template.attributes.inherits, template.source, template.line)
      chain[#chain + 1] = template
    elseif not template and not game.states[rawget(_G, name)] then
      game.note("template " .. name, source, line)
    end
  end
end

local function key_value(element)
  local kind, value = element.attributes.type, element.attributes.value
  if kind == "number" then return tonumber(value) end
  if kind == "boolean" then return is_true(value) end
  if kind == "global" then return look_up(value, element) end
  if kind ~= "nil" then return value end
end

local function set_fields(widget, element)
  local attributes, state = element.attributes, game.states[widget]
  local methods = state.kind.methods
  for name in names((attributes.mixin or "") .. " " .. (attributes.securemixin or "")) do
    for key, value in pairs(look_up(name, element) or {}) do widget[key] = value end
  end
  if attributes.hidden and state.kind.ancestry.region then methods.SetShown(widget, not is_true(attributes.hidden)) end
  if attributes.id and state.kind.ancestry.frame then methods.SetID(widget, tonumber(attributes.id)) end
  if attributes.text and rawget(methods, "SetText") then
    methods.SetText(widget, rawget(_G, attributes.text) or attributes.text)
  end
  if attributes.parentkey and state.parent then state.parent[attributes.parentkey] = widget end
  if attributes.parentarray and state.parent then
    local list = rawget(state.parent, attributes.parentarray) or {}
    state.parent[attributes.parentarray], list[#list + 1] = list, widget
  end
  for _, child in ipairs(element) do
    if child.tag == "Size" and state.kind.ancestry.region then
      local size = (child[1] or child).attributes
      local width, height = methods.GetSize(widget)
      methods.SetSize(widget, tonumber(size.x) or width, tonumber(size.y) or height)
    elseif child.tag == "KeyValues" then
      for _, pair in ipairs(child) do
        local key = pair.attributes.key
        widget[pair.attributes.keytype == "number" and tonumber(key) or key] = key_value(pair)
      end
    end
  end
end

local function handler(widget, element)
  if element.attributes.method then return widget[element.attributes.method] end
  if element.attributes["function"] then return look_up(element.attributes["function"], element) end
  if not element.compiled and find(element.text, "%S") then
    local head = "return function(self, " .. (PARAMETERS[element.tag] or "...") .. ") " .. rep("\n", element.line - 1)
    local chunk, problem = loadstring(head .. element.text .. "\nend", element.source)
    element.compiled = chunk and chunk() or error(problem, 0)
  end
  return element.compiled
end

local function set_script(widget, element)
  local state = game.states[widget]
  local script, inherited, order = handler(widget, element), state.scripts[element.tag], element.attributes.inherit
  local first, second = inherited, script
  if order == "append" then first, second = script, inherited end
  if script and inherited and (order == "append" or order == "prepend") then
    script = function(...) first(...) second(...) end
  end
  state.kind.methods.SetScript(widget, element.tag, script)
end

local function create(element, parent)
  local tag, attributes = element.tag, element.attributes
  local kind = game.kinds[lower(tag)] and tag or find(tag, "Texture$") and "Texture"
    or tag == "ButtonText" and "FontString"
  local intrinsic = not kind and templates[lower(tag)]
  if not (kind or intrinsic) then game.note("<" .. tag .. ">", element.source, element.line) end
  parent = attributes.parent and look_up(attributes.parent, element) or parent
  local inherited = (intrinsic and tag or "") .. " " .. (attributes.inherits or "")
  return game.new(kind or intrinsic and intrinsic.tag or "Frame", attributes.name, parent, inherited, element)
end

local function add_children(widget, element)
  local methods = game.states[widget].kind.methods
  for _, child in ipairs(element) do
    local part = child.tag == "ButtonText" and "FontString" or child.tag == "BarTexture" and "StatusBarTexture"
      or find(child.tag, ".Texture$") and child.tag
    if GROUPS[child.tag] then
      add_children(widget, child)
    elseif GROUPS[element.tag] then
      local made = create(child, widget)
      if element.tag == "ScrollChild" then widget:SetScrollChild(made) end
    elseif part and rawget(methods, "Set" .. part) then
      methods["Set" .. part](widget, create(child, widget))
    elseif child.tag == "Scripts" then
      for _, script in ipairs(child) do _G.securecallfunction(set_script, widget, script) end
    end
  end
end

local MAX_NESTING = 100

function game.inherit(widget, inherited, element)
  local chain, depth, ancestor = {}, 0, widget
  if element then
    add_templates(chain, inherited, element.source, element.line)
    chain[#chain + 1] = element
  else
    add_templates(chain, inherited, game.position(4))
  end
  while game.states[ancestor] do depth, ancestor = depth + 1, game.states[ancestor].parent end
  assert(depth <= MAX_NESTING, "templates are nested too deeply")
  for _, link in ipairs(chain) do set_fields(widget, link) end
  for _, link in ipairs(chain) do add_children(widget, link) end
  game.run_script(widget, "OnLoad")
  if game.states[widget].is_visible then game.run_script(widget, "OnShow") end
end

local function set_source(element, source)
  element.source = source
  for _, child in ipairs(element) do set_source(child, source) end
end

-- Takes in a child of <Ui>.
function game.declare(element, source)
  set_source(element, source)
  local attributes = element.attributes
  if element.tag == "Font" or element.tag == "FontFamily" then
    game.new("Font", attributes.name)
  elseif (is_true(attributes.virtual) or is_true(attributes.intrinsic)) and attributes.name then
    templates[lower(attributes.name)] = element
  else
    create(element)
  end
end
