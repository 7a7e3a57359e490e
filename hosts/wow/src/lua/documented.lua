-- The functions, events, enumerations and widget methods that the game's generated documentation declares.
local game = ...
local _G, ipairs, pairs, rawget, select = _G, ipairs, pairs, rawget, select
local setfenv, setmetatable, type, unpack = setfenv, setmetatable, type, unpack
local find, lower, match, native, types = string.find, string.lower, string.match, game.native, game.types

local NONE = {}

-- Bodies for the functions that this game may have, by their full names. One that it lacks stays nil.
game.answers = {}

-- The declaration of each function, by its full name.
game.declarations = {}

local Enum, Constants = game.published_namespace("Enum"), game.published_namespace("Constants")
local systems = {}

-- A constant may be defined by one of a later file, or by one that is not documented at all.
local function add_tables(system)
  for _, declared in ipairs(system.Tables or NONE) do
    if declared.Type == "Structure" then
      types.structures[declared.Name] = declared
    elseif declared.Type == "Enumeration" then
      types.enumerations[declared.Name], Enum[declared.Name] = declared, {}
      for _, field in ipairs(declared.Fields or NONE) do Enum[declared.Name][field.Name] = field.EnumValue end
      Enum[declared.Name .. "Meta"] = {
        MinValue = declared.MinValue, MaxValue = declared.MaxValue, NumValues = declared.NumValues,
      }
    elseif declared.Type == "Constants" then
      Constants[declared.Name] = Constants[declared.Name] or {}
      for _, value in ipairs(declared.Values or NONE) do
        local is_known = value.Value ~= nil and type(value.Value) ~= "table"
        Constants[declared.Name][value.Name] = is_known and value.Value or types.plain_value(value) or 0
      end
    end
  end
end

-- Runs a file of the documentation, and tells whether it has used a value that is not known yet.
local function run(chunk, take)
  local has_guessed, unknown = false, {}
  local function guess()
    has_guessed = true
    return unknown
  end
  setmetatable(unknown, { __index = guess, __add = guess, __sub = guess, __mul = guess, __div = guess, __unm = guess })
  local function forgiving(known)
    return setmetatable({}, { __index = function(_, key)
      local value = known[key]
      return type(value) == "table" and forgiving(value) or value or guess()
    end })
  end
  local globals = setmetatable({ APIDocumentation = { AddDocumentationTable = take } },
    { __index = forgiving({ Enum = Enum, Constants = Constants }) })
  setfenv(chunk, globals)()
  return has_guessed
end

function game.read_documentation(chunks)
  local unsure = {}
  for _, chunk in ipairs(chunks) do
    unsure[#unsure + 1] = run(chunk, function(_, system)
      systems[#systems + 1] = system
      add_tables(system)
    end) and chunk or nil
  end
  for _ = 1, 2 do
    for _, chunk in ipairs(unsure) do run(chunk, function(_, system) add_tables(system) end) end
  end
  game.events = {}
  for _, system in ipairs(systems) do
    for _, event in ipairs(system.Events or NONE) do game.events[event.LiteralName] = true end
    for _, declaration in ipairs(system.Type ~= "ScriptObject" and system.Functions or NONE) do
      game.declarations[(system.Namespace and system.Namespace .. "." or "") .. declaration.Name] = declaration
    end
  end
end

-- No list of the character's is this long, so a loop that counts until it gets nothing ends.
local MAX_INDEX = 40

-- A body that gives plain values of the documented types.
local function plain_body(declaration)
  local returns, first = declaration.Returns or NONE, (declaration.Arguments or NONE)[1]
  local takes_index = first and (first.Type == "luaIndex" or find(first.Name, "[iI]ndex$"))
  return function(index)
    if takes_index and type(index) == "number" and index > MAX_INDEX or declaration.MayReturnNothing and first then
      return
    end
    local values, count = {}, 0
    while returns[count + 1] and not returns[count + 1].StrideIndex do
      count = count + 1
      values[count] = types.plain_value(returns[count])
    end
    return unpack(values, 1, count)
  end
end
game.plain_body = plain_body

-- The game's own code is given what the simulation has made up, so its arguments are not held against it.
local function usage_of(callee, declaration)
  return function(slot)
    if slot == 1 and find(callee, "^self:") then return "Wrong object type for function" end
    if not game.own_sources[game.caller() or ""] then return types.usage(callee, declaration) end
  end
end

-- Their documentation gives only one of the forms that they take.
local FREE_FORM = game.set_of([[SetPoint SetAllPoints SetScript HookScript GetScript HasScript GetAttribute SetAttribute
  SetAttributeNoHandler SetTexCoord SetFormattedText RegisterEvent UnregisterEvent RegisterUnitEvent
  SetText SetFontObject SetNormalFontObject SetHighlightFontObject SetDisabledFontObject CreateAnimation
  SetEdgeTexture SetSwipeTexture SetBlingTexture]])

-- Has a getter give what its setter was given, where the documentation has them agree.
local function pair_up(methods, declarations, getter)
  local property = match(getter.Name, "^Get(.+)") or match(getter.Name, "^Is(.+)") or match(getter.Name, "^Has(.+)")
    or match(getter.Name, "^Can(.+)")
  local setter = property
    and (declarations["Set" .. property] or declarations["Enable" .. property:gsub("Enabled$", "")])
  local arguments, returns = setter and setter.Arguments or NONE, getter.Returns or NONE
  if not (arguments[1] and returns[1] and arguments[1].Type == returns[1].Type) or (getter.Arguments or NONE)[1] then
    return
  end
  if methods[setter.Name] and methods[setter.Name] ~= game.ignore then return end
  local plain = plain_body(getter)
  methods[setter.Name] = function(self, ...)
    local values = { plain() }
    for index = 1, #arguments do
      local value = select(index, ...)
      if value == nil then value = arguments[index].Default end
      if value ~= nil or arguments[index].Nilable then values[index] = value end
    end
    self[setter] = values
  end
  methods[getter.Name] = function(self)
    if self[setter] then return unpack(self[setter], 1, #returns) end
    return plain()
  end
end

local function by_name(system)
  local declarations = {}
  for _, declaration in ipairs(system.Functions or NONE) do declarations[declaration.Name] = declaration end
  return declarations
end

local function add_bodies(methods, declarations)
  for name, declaration in pairs(declarations) do
    if not methods[name] then pair_up(methods, declarations, declaration) end
  end
  for name, declaration in pairs(declarations) do methods[name] = methods[name] or plain_body(declaration) end
end

-- The kinds that the documentation has under other names.
local KINDS = {}
for documented, kinds in ([[
  FrameScriptObject=Object ScriptRegion=Region ScriptRegionResizing=Region AnimatableObject=Region Region=LayeredRegion
  Anim=Animation AnimGroup=AnimationGroup Checkbox=CheckButton HTML=SimpleHTML Movie=MovieFrame Tooltip=GameTooltip
  MinimapFrame=Minimap CharacterModelBase=PlayerModel TabardModelBase=TabardModel ModelSceneFrame=ModelScene
  ModelSceneFrameActor=Actor ModelSceneFrameActorBase=Actor QuestPOI=QuestPOIFrame ScenarioPOI=ScenarioPOIFrame
  ArchaeologyDigsite=ArchaeologyDigSiteFrame Blob=QuestPOIFrame,ScenarioPOIFrame,ArchaeologyDigSiteFrame
  AnimScaleLine=LineScale AnimTranslationLine=LineTranslation]]):gmatch("(%w+)=(%S+)") do
  KINDS[documented] = lower(kinds)
end

local function publish_methods(system)
  local name, declarations = system.Name:gsub("^FrameAPI", ""):gsub("^Simple", ""):gsub("API$", ""), by_name(system)
  local owners, natives = KINDS[name] or lower(name):gsub("^anim", ""), {}
  for owner in owners:gmatch("[^,]+") do
    for _, kind in pairs(game.kinds) do
      if kind.ancestry[owner] then
        add_bodies(kind.methods, declarations)
        for method, declaration in pairs(declarations) do
          local signature = "w" .. (FREE_FORM[method] and "" or types.signature(declaration))
          local body = kind.methods[method]
          natives[method] = natives[method] or {}
          natives[method][body] = natives[method][body]
            or native(body, signature, usage_of("self:" .. method, declaration), game.states)
          -- A kind's own declaration of a method has the last word.
          if lower(kind.name) == owner or not kind.published[method] then
            kind.published[method] = natives[method][body]
          end
        end
      end
    end
  end
  if game.kinds[owners:match("[^,]+") or ""] then return end
  -- It is a class of objects that are no widgets. One whose name ends in Base has the methods that others share.
  local methods = {}
  add_bodies(methods, declarations)
  types.classes[name] = { __index = methods }
end

-- Gives scripts a function under its full name, with the simulation's own body if there is one.
function game.publish_function(path, declaration)
  local namespace, name = match(path, "^(.*)%.(.*)")
  local declared = namespace and (game.api[namespace] or NONE) or game.api
  name = name or path
  local body = game.answers[path] or declared[name] or plain_body(declaration)
  local owner = namespace and (rawget(_G, namespace) or game.published_namespace(namespace)) or _G
  declared[name] = nil
  -- The libraries have some that are documented too.
  if rawget(owner, name) then return end
  owner[name] = native(body, types.signature(declaration), usage_of(path, declaration))
end

function game.publish_documented()
  for _, system in ipairs(systems) do
    if system.Type == "ScriptObject" then publish_methods(system) end
  end
  for name, class in pairs(types.classes) do
    setmetatable(class.__index, types.classes[name:gsub("Color", "") .. "Base"])
  end
  for path, declaration in pairs(game.declarations) do game.publish_function(path, declaration) end
end
