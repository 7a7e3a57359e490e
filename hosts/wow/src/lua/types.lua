-- The types of the game's documentation: which arguments each takes, and a plain value of each.
local game = ...
local _G, ipairs, pairs, rawget, setmetatable, type = _G, ipairs, pairs, rawget, setmetatable, type
local concat, find, upper = table.concat, string.find, string.upper

local types = { structures = {}, enumerations = {}, classes = {} }
game.types = types

local function set_of(words)
  local set = {}
  for word in words:gmatch("%S+") do set[word] = true end
  return set
end
game.set_of = set_of

local NUMBERS = set_of([[number luaIndex uiUnit uiFontHeight SingleColorValue normalizedValue size time_t
  DurationSeconds FrameTime]])
local STRINGS = set_of("string cstring stringView")
-- Arguments of these types may come in other forms too.
local OTHER_NUMBERS = set_of([[fileID BigUInteger BigInteger WOWMONEY FileAsset TextureAsset ModelAsset SoundHandle
  DurationSecondsDouble DurationSecondsPrimitive DurationMillisecondsPrimitive LuaCurveEvaluatedResult uiRect
  CalendarEventID NotificationDbId EncounterTimelineEventID WeeklyRewardChestThresholdType]])
local OTHER_STRINGS = set_of("WOWGUID textureKit textureAtlas ClubId ClubStreamId ClubInvitationId UnitToken TBFFlags")

local function letter_of(argument)
  local name = argument.Type
  if argument.StrideIndex then return "." end
  local letter = (NUMBERS[name] or types.enumerations[name]) and "n" or STRINGS[name] and "s"
    or (name == "table" or types.structures[name]) and "t" or name == "luaFunction" and "f"
      or find(name, "^UnitToken") and "S" or "."
  return (argument.Nilable or argument.Default ~= nil) and upper(letter) or letter
end

-- As `game.native` takes it.
function types.signature(declaration)
  local letters = {}
  for index, argument in ipairs(declaration.Arguments or {}) do letters[index] = letter_of(argument) end
  return concat(letters)
end

-- As the game words it, such as `local a, b = C_Thing.Get(id [, name])`.
function types.usage(callee, declaration)
  local results, required, optional = {}, {}, {}
  for index, result in ipairs(declaration.Returns or {}) do results[index] = result.Name end
  for _, argument in ipairs(declaration.Arguments or {}) do
    local list = (argument.Nilable or argument.Default ~= nil or optional[1]) and optional or required
    -- The parts of a colour count as one.
    list[#list + 1] = not find(argument.Name, "[cC]olor[GB]$") and argument.Name:gsub("([cC]olor)R$", "%1") or nil
  end
  local extra = optional[1] and (required[1] and " [, " or "[") .. concat(optional, ", ") .. "]" or ""
  local start = results[1] and "local " .. concat(results, ", ") .. " = " or ""
  return "Usage: " .. start .. callee .. "(" .. concat(required, ", ") .. extra .. ")"
end

local SHAPES = {
  table = {}, vector2 = { x = 0, y = 0 }, vector3 = { x = 0, y = 0, z = 0 }, colorRGB = { r = 1, g = 1, b = 1 },
  colorRGBA = { r = 1, g = 1, b = 1, a = 1 },
}

local function with_mixin(object, name)
  local mixin = name and rawget(_G, name)
  for key, value in pairs(type(mixin) == "table" and mixin or {}) do object[key] = value end
  return object
end
types.with_mixin = with_mixin

-- What a result or a field is for a character who has done nothing: zero, false, empty, or nil where that is allowed.
local function plain_value(field, depth)
  local name = field.Type
  if field.Default ~= nil and name == "bool" then return field.Default end
  if field.Nilable or depth > 8 then return nil end
  if name == "bool" then return false end
  if NUMBERS[name] or OTHER_NUMBERS[name] then
    return (name == "luaIndex" or find(field.Name, "[sS]cale$")) and 1 or 0
  end
  if STRINGS[name] or OTHER_STRINGS[name] or find(name, "^kstring") then return "" end
  if types.enumerations[name] then return types.enumerations[name].MinValue or 0 end
  if types.classes[name] then return setmetatable({}, types.classes[name]) end
  if not (SHAPES[name] or types.structures[name] or field.Mixin) then return nil end
  local object = {}
  for key, value in pairs(SHAPES[name] or {}) do object[key] = value end
  for _, own in ipairs(types.structures[name] and types.structures[name].Fields or {}) do
    object[own.Name] = plain_value(own, depth + 1)
  end
  return with_mixin(object, name ~= "table" and field.Mixin)
end

function types.plain_value(field) return (plain_value(field, 0)) end

-- A structure of that name, with `given` in the place of its plain fields.
function types.record(name, given)
  local object = plain_value({ Name = name, Type = name }, 0) or {}
  for key, value in pairs(given) do object[key] = value end
  return object
end
