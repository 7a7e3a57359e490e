-- The widgets, templates and intrinsics that XML describes.
local game = ...
local _G, error, ipairs, loadstring, pcall = _G, error, ipairs, loadstring, pcall
local rawset, setfenv, tostring, type = rawset, setfenv, tostring, type
local find, lower, rep = string.find, string.lower, string.rep
local xml, kinds, intrinsics = game.xml, game.kinds, game.intrinsics
local call, is_true = xml.call, xml.is_true

local MAX_NESTING = 100

-- Links, by their names in lower case.
local templates = {}

-- What the body of each handler may call its arguments, after `self`.
local PARAMETERS = {
  OnEvent = "event, ...", OnUpdate = "elapsed", OnClick = "button, down", PreClick = "button, down",
  PostClick = "button, down", OnDoubleClick = "button", OnMouseDown = "button", OnMouseUp = "button, upInside",
  OnDragStart = "button", OnMouseWheel = "delta", OnEnter = "motion", OnLeave = "motion", OnChar = "text",
  OnKeyDown = "key", OnKeyUp = "key", OnValueChanged = "value, userInput", OnTextChanged = "userInput",
  OnSizeChanged = "w, h", OnAttributeChanged = "name, value", OnVerticalScroll = "offset", OnMinMaxChanged = "min, max",
  OnHorizontalScroll = "offset", OnScrollRangeChanged = "xrange, yrange", OnFinished = "requested",
  OnHyperlinkClick = "link, text, button, region, left, bottom, width, height", OnCursorChanged = "x, y, w, h",
  OnHyperlinkEnter = "link, text, region, left, bottom, width, height", OnColorSelect = "r, g, b",
  OnArrowPressed = "key",
  OnLoop = "loopState", OnStop = "requested", OnTooltipAddMoney = "cost, maxcost", OnInputLanguageChanged = "language",
}

-- The elements that only hold widgets.
local GROUPS = {
  Frames = true, Layers = true, Layer = true, Animations = true, ScrollChild = true, ControlPoints = true,
}

-- The tags whose names are not those of their kinds, and the roles that some have in their parents.
local KINDS = { ButtonText = "FontString", WorldFrame = "Frame" }
local ROLES = { ButtonText = "FontString", BarTexture = "StatusBarTexture" }

-- Adds to `chain` the templates in `list`, each after those that it inherits, and the fonts as `chain.font`.
-- `miss` is told of the names that are neither.
local function add_templates(chain, list, miss)
  for name in xml.names(list) do
    local link = templates[lower(name)]
    if link and not chain[link] then
      chain[link] = true
      add_templates(chain, link.element.attributes.inherits, function(own)
        xml.miss(link.context, link.element, "template " .. own, "Couldn't find inherited node: " .. own)
      end)
      chain[#chain + 1] = link
    elseif not link and game.find_font(name) then
      chain.font = name
    elseif not link then
      chain.lacks_some = true
      miss(name)
    end
  end
end

-- The kind that a tag or CreateFrame's first argument leads to. It starts `chain` with an intrinsic's links.
local function kind_of(tag, chain)
  local link = intrinsics[lower(tag)]
  if not link then return kinds[lower(tag)] and tag or KINDS[tag] or find(tag, "Texture$") and "Texture" end
  add_templates(chain, link.element.attributes.inherits, function() end)
  chain[#chain + 1] = link
  return link.kind
end

local function handler(state, element, context)
  local attributes = element.attributes
  local name = attributes.method or attributes["function"]
  if name and name ~= "" then
    local found = attributes.method and state.widget[name] or not attributes.method and xml.find(context, name)
    if type(found) == "function" then return found end
    return xml.miss(context, element, name,
      "Unknown " .. (attributes.method and "method " or "function ") .. name .. " in element " .. element.tag)
  end
  if element.text and element.compiled == nil then
    local head = "return function(self, " .. (PARAMETERS[element.tag] or "...") .. ") " .. rep("\n", element.line - 1)
    local chunk, problem = loadstring(head .. element.text .. "\nend", context.source)
    element.compiled = chunk and setfenv(chunk, context.globals)() or game.complain(context, problem) or false
  end
  return element.compiled or nil
end

local function set_script(state, element, link)
  local name, context, attributes = state.kind.scripts[lower(element.tag)], link.context, element.attributes
  if not name then
    return xml.miss(context, element, element.tag,
      (state.name or state.kind.name) .. ": Unknown script element " .. element.tag)
  end
  local order = lower(attributes.intrinsicorder or "")
  local binding = not link.kind and game.OWN or order == "postcall" and game.AFTER or game.BEFORE
  local script, inherited = handler(state, element, context), game.get_script(state, name, binding)
  local first, second = inherited, script
  if attributes.inherit == "append" then first, second = script, inherited end
  if inherited and (attributes.inherit == "append" or attributes.inherit == "prepend") then
    script = not script and inherited or function(...) first(...) second(...) end
  end
  game.set_script(state, name, script, binding, context.taint)
end

local create

local function add_children(state, element, context)
  for _, child in ipairs(element) do
    local role = ROLES[child.tag] or find(child.tag, ".Texture$") and child.tag
    if GROUPS[child.tag] then
      add_children(state, child, context)
    elseif GROUPS[element.tag] or state.kind.ancestry.animationgroup and kinds[lower(child.tag)] then
      local made = create(child, context, state, element.tag == "Layer" and element.attributes)
      if element.tag == "ScrollChild" then call(state, "SetScrollChild", game.widget_of(made)) end
    elseif role and state.level then
      call(state, "Set" .. role, game.widget_of(create(child, context, state)))
    end
  end
end

-- The last value that the links give an attribute.
local function inherited_attribute(chain, name)
  for index = #chain, 1, -1 do
    local value = chain[index].element.attributes[name]
    if value then return value, chain[index] end
  end
end

local function join_parent(state, chain)
  local owner = state.parent and state.parent.widget
  for _, link in ipairs(owner and chain or {}) do
    local key, array = link.element.attributes.parentkey, link.element.attributes.parentarray
    if key then owner[key] = state.widget end
    if array then
      owner[array] = owner[array] or {}
      owner[array][#owner[array] + 1] = state.widget
    end
  end
end

local nesting = 0

local function build(state, chain)
  if chain.font then call(state, "SetFontObject", chain.font) end
  if chain.lacks_some then game.assume_font(state) end
  join_parent(state, chain)
  for _, link in ipairs(chain) do xml.set_fields(state, link.element, link.context) end
  for _, link in ipairs(chain) do
    for _, child in ipairs(link.element) do
      for index = 1, child.tag == "Scripts" and #child or 0 do set_script(state, child[index], link) end
    end
  end
  for _, link in ipairs(chain) do add_children(state, link.element, link.context) end
  local text = inherited_attribute(chain, "text")
  if text then xml.set_text(state, text) end
  xml.settle_anchors(state)
end

-- `prepare` is called before the links apply.
local function instantiate(kind, name, parent, chain, globals, prepare)
  local parent_name, link = inherited_attribute(chain, "parent")
  if parent_name and not parent then
    parent = game.state_of(xml.find(link.context, parent_name))
    if not parent then
      xml.miss(link.context, link.element, parent_name, "Couldn't find frame parent: " .. parent_name)
    end
  end
  local state = game.new(kind, name, parent, globals)
  state.is_loading = true
  if prepare then prepare(state) end
  if is_true(inherited_attribute(chain, "hidden")) then call(state, "Hide") end
  if nesting == MAX_NESTING then game.refuse("templates are nested too deeply") end
  nesting = nesting + 1
  local succeeded, problem = pcall(build, state, chain)
  nesting = nesting - 1
  if not succeeded then error(problem, 0) end
  game.run_script(state, "OnLoad")
  state.is_loading = false
  if state.is_visible then game.run_script(state, "OnShow") end
  return state
end

-- `layer` has the attributes of the Layer that it is in.
function create(element, context, parent, layer)
  local chain, attributes = {}, element.attributes
  local kind = kind_of(element.tag, chain)
  if not kind then xml.miss(context, element, "<" .. element.tag .. ">", "Unknown frame type: " .. element.tag) end
  add_templates(chain, attributes.inherits, function(name)
    xml.miss(context, element, "template " .. name, "Couldn't find inherited node: " .. name)
  end)
  chain[#chain + 1] = { element = element, context = context }
  local state = instantiate(kind or "Frame", attributes.name, parent, chain, context.globals, function(made)
    made.IsForbidden = context.is_forbidden or nil
    if made.name and not context.is_hidden then rawset(_G, made.name, made.widget) end
    if layer then call(made, "SetDrawLayer", layer.level and layer.level:upper(), layer.texturesublevel) end
  end)
  -- A region that XML does not place fills its parent, or sits in it where its text is justified.
  if parent and not state.anchors then
    if state.kind.ancestry.texturebase then call(state, "SetAllPoints") end
    if state.kind.ancestry.fontstring then call(state, "SetPoint", (call(state, "GetJustifyH"))) end
  end
  if element.tag == "WorldFrame" then
    state.strata = "WORLD"
    call(state, "SetAllPoints")
  end
  return state
end

local create_plain = game.create

function game.create(tag, name, parent, list, prepare)
  if not list and not intrinsics[lower(tag)] then return create_plain(tag, name, parent, nil, prepare) end
  local chain = {}
  local kind = kind_of(tag, chain)
  add_templates(chain, type(list) == "string" and list or nil, function(own)
    if not game.has_interface then return game.note("template " .. own, game.caller()) end
    local method = kinds[lower(kind)].ancestry.frame and "CreateFrame" or "Create" .. kind
    game.refuse(method .. "(): Couldn't find inherited node \"" .. own .. '"')
  end)
  return instantiate(kind, name, parent, chain, nil, prepare)
end

-- The game has a font for each alphabet, and the first is the Roman one.
local function declare_font(element, context)
  local own = element.tag == "FontFamily" and element[1] and element[1][1] or element
  local font = game.named_font(element.attributes.name)
  if own.attributes.inherits and game.find_font(own.attributes.inherits) ~= font then
    call(font, "SetFontObject", own.attributes.inherits)
  end
  xml.set_fields(font, own, context)
end

local function declare(element, context)
  local attributes = element.attributes
  if element.tag == "ScopedModifier" then
    local inner = { addon = context.addon, source = context.source, taint = context.taint, globals = context.globals }
    inner.is_hidden = is_true(attributes.hidefromglobalenv) and context.globals ~= _G
    inner.is_forbidden = context.is_forbidden or is_true(attributes.forbidden)
    for _, child in ipairs(element) do game.declare(inner, child) end
  elseif element.tag == "Font" or element.tag == "FontFamily" then
    if attributes.name then declare_font(element, context) end
  elseif is_true(attributes.intrinsic) and attributes.name then
    intrinsics[lower(attributes.name)] = {
      element = element, context = context, kind = kind_of(element.tag, {}) or "Frame",
    }
  elseif is_true(attributes.virtual) and attributes.name then
    templates[lower(attributes.name)] = { element = element, context = context }
  else
    create(element, context)
  end
end

-- Takes in a child of <Ui>.
function game.declare(context, element)
  game.call_as(context.taint, function()
    local succeeded, problem = pcall(declare, element, context)
    if not succeeded then error(context.source:sub(2) .. ":" .. element.line .. ": " .. tostring(problem), 0) end
  end)
end

-- For C_XMLUtil.
function game.find_template(name) return templates[lower(name)] end
function game.all_templates() return templates end
