-- What the game has and does not document: its older functions, its texts, and some constants and colours. Their names
-- come from the code that uses them. See `names/mod.rs`.
local game = ...
local _G, ipairs, next, pairs, rawget, rawset, tonumber, type = _G, ipairs, next, pairs, rawget, rawset, tonumber, type
local find, lower, match, sub = string.find, string.lower, string.match, string.sub

local NONE = {}

-- The functions that this version has, although its own code need not use them.
game.legacy = {}

-- The values of constants and the texts that matter, by their names.
game.constants = {}

local function is_capitals(name) return find(name, "^%u[%u%d_]+$") end

local MAX_RESULTS = 24
local TYPES = { Table = "table", Number = "number", Text = "string" }

-- Such a function has the results that the game's code cannot do without, and the one that its name suggests.
local function declaration_for(path, demands)
  local name, returns, count = match(path, "[^.]*$"), {}, 0
  for index = 1, MAX_RESULTS do
    local demanded = TYPES[demands[path .. " " .. index] or ""]
    returns[index] = { Name = "result", Type = demanded or "bool", Nilable = not demanded }
    count = demanded and index or count
  end
  local counts = find(name, "GetNum%u") or find(name, "Count$")
  local asks = find(name, "^Is%u") or find(name, "^Has%u") or find(name, "^Can%u")
  if counts or asks then
    returns[1], count = { Name = "result", Type = counts and "number" or "bool" }, math.max(count, 1)
  end
  for index = count + 1, MAX_RESULTS do returns[index] = nil end
  return { Returns = returns }
end

-- Each function of a namespace by its own name, unless several have that.
local function namesakes()
  local paths = {}
  for path in pairs(game.declarations) do
    local name = match(path, "%.(.*)")
    if name then paths[name] = paths[name] == nil and path end
  end
  return paths
end

-- A text stands for itself: `QUEST_LOG` is "Quest log".
function game.text_for(name)
  if find(name, "^SLASH_") or find(name, "^EMOTE%d+_CMD") then
    return "/" .. lower(name):gsub("^slash_", ""):gsub("_", ""):gsub("1$", "")
  end
  return game.constants[name] or sub(name, 1, 1) .. lower(sub(name, 2)):gsub("_", " ")
end

local colors, serials, indexed = {}, {}, {}

-- The members of one enumeration differ, and count from 1.
local function next_number(family)
  serials[family] = (serials[family] or 0) + 1
  return serials[family]
end

local function add_constant(name)
  if game.constants[name] ~= nil then return rawset(_G, name, game.constants[name]) end
  -- The label of a setting may be named like a colour.
  local is_label = find(name, "^OPTION_") or find(name, "^COMPACT_") or find(name, "^HUD_")
  local color = match(name, "^(.*_COLOR)_CODE$")
    or (indexed[name] and find(name, "COLOR") or find(name, "_COLOR$") and not is_label) and name
  if color then
    colors[color] = true
  elseif find(name, "^LE_") then
    rawset(_G, name, next_number(match(name, "^LE_%u+_?%u*")))
  elseif find(name, "^NUM_LE_") then
    rawset(_G, name, 1)
  else
    rawset(_G, name, game.text_for(name))
  end
end

local function add_member(path)
  local root, group, member = match(path, "^(%a+)%.([%w_]+)%.?([%w_]*)$")
  if root ~= "Enum" and root ~= "Constants" then return end
  local groups = game.namespaces[root]
  groups[group] = groups[group] or {}
  if member ~= "" and groups[group][member] == nil then
    groups[group][member] = root == "Enum" and 1000 + next_number(group) or 1
  end
end

-- The game's code makes a global of each of these.
game.answers["C_UIColor.GetColors"] = function()
  local list = {}
  for name in pairs(colors) do
    local r, g, b = game.color_for(name)
    list[#list + 1] = { baseTag = name, color = game.types.with_mixin({ r = r, g = g, b = b, a = 1 }, "ColorMixin") }
  end
  return list
end

local prefixes = {}

-- Slash commands and emotes are counted until one is missing.
local function is_prefix_of_texts(prefix)
  return is_capitals(prefix) and #prefix > 3 and not find(prefix, "^SLASH") and not find(prefix, "^EMOTE")
end

-- The texts whose names are put together as the code runs.
function game.late_global(name)
  if not is_capitals(name) then return end
  local is_text = find(name, "^EMOTE%d+_CMD1$")
  for length = 4, tonumber(match(name, "%d+") or 0) <= 20 and #name - 1 or 0 do
    is_text = is_text or prefixes[sub(name, 1, length)]
  end
  if not is_text then return end
  game.call_as(nil, rawset, _G, name, game.text_for(name))
  return rawget(_G, name)
end

local function add_functions(own)
  local twins = namesakes()
  local function add(path)
    local declared = game.declarations[path] or not find(path, "%.") and game.declarations[twins[path] or ""]
    local namespace, name = match(twins[path] or "", "(.*)%.(.*)")
    if namespace and not game.api[path] then
      game.answers[path] = game.answers[path] or game.answers[twins[path]] or (game.api[namespace] or NONE)[name]
    end
    game.publish_function(path, {
      Returns = (declared or declaration_for(path, own.results)).Returns,
      MayReturnNothing = declared and declared.MayReturnNothing,
    })
  end
  for _, path in ipairs(own.called) do
    local root, rest = match(path, "^([^.]*)%.?(.*)")
    local owner = rawget(_G, root)
    local is_new = rest == "" and owner == nil
      or not find(rest, "%.") and (game.namespaces[root] or owner == nil) and not is_capitals(root)
    if is_new and not game.declarations[path] and find(root, "^%u")
      or game.answers[path] and not game.declarations[path] then
      add(path)
    end
  end
  for _, path in ipairs(own.read) do
    if game.answers[path] and not game.declarations[path] then add(path) end
  end
  for _, path in ipairs(game.legacy) do
    if not own.defined[path] and not game.declarations[path] then add(path) end
  end
end

-- `own` has the names of the game's code and `others` those of the add-ons, which save the variables in `saved`.
function game.infer_names(own, others, saved)
  add_functions(own)
  game.publish_documented()
  -- What is left of a documented namespace is not in this version.
  for name, member in pairs(game.api) do
    if type(member) == "table" and game.namespaces[name] and next(game.namespaces[name]) then game.api[name] = nil end
  end
  for _, event in ipairs(own.events) do game.events[event] = true end
  for _, name in ipairs(own.indexed) do indexed[name] = true end
  for _, name in ipairs(saved) do others.defined[name] = true end
  for _, name in ipairs(own.read) do
    if is_capitals(name) and rawget(_G, name) == nil then add_constant(name) else add_member(name) end
  end
  for name, value in pairs(game.constants) do
    if not own.defined[name] then rawset(_G, name, value) end
  end
  -- An add-on may use a text that the game's own code does not. Numbers are left out, since versions remove those.
  for _, name in ipairs(others.read) do
    local is_text = is_capitals(name)
      and not (find(name, "^LE_") or find(name, "^NUM_") or find(name, "^MAX_") or find(name, "^WOW_PROJECT"))
    if is_text and rawget(_G, name) == nil and not (own.defined[name] or others.defined[name]) then
      add_constant(name)
    end
  end
  for _, names in ipairs({ own, others }) do
    for _, prefix in ipairs(names.prefixes) do prefixes[prefix] = is_prefix_of_texts(prefix) end
  end
  game.publish()
  game.prepare_secure_globals()
end
