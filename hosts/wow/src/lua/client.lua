-- What the game's own code needs of the client beneath it: environments, settings, key bindings, fonts and the like.
local game = ...
local _G, getfenv, pairs, rawget, select = _G, getfenv, pairs, rawget, select
local setfenv, setmetatable, tonumber, tostring, type = setfenv, setmetatable, tonumber, tostring, type
local find, lower, answers = string.find, string.lower, game.answers
local api, constants, types = game.api, game.constants, game.types

-- The secure globals keep the client's functions, some of which the game's code removes from the others.
function game.prepare_secure_globals()
  game.secure_globals = setmetatable({}, { __index = _G })
  for name, value in pairs(_G) do
    if type(value) == "function" or game.namespaces[name] then game.secure_globals[name] = value end
  end
end

function answers.GetCurrentEnvironment() return getfenv(game.calling_function()) end
function answers.GetGlobalEnvironment() return _G end
function answers.IsInGlobalEnvironment() return getfenv(game.calling_function()) == _G end
function answers.SwapToGlobalEnvironment() setfenv(game.calling_function(), _G) end
function answers.CreateSecureDelegate(body) return function(...) return _G.securecallfunction(body, ...) end end
answers["C_AddOns.GetAddOnLocalTable"] = game.private_table
answers["C_FunctionContainers.CreateCallback"] = game.new_handle

-- The game's own handler would show an error in a window, and the report would miss it.
local set_error_handler = _G.seterrorhandler
_G.seterrorhandler = game.native(function(handler)
  if not game.own_sources[game.caller() or ""] then set_error_handler(handler) end
end, "f", function() return "Usage: seterrorhandler(errfunc)" end)

for _, name in pairs({ "canaccessvalue", "canaccesstable", "canaccessallvalues", "canaccesssecrets" }) do
  answers[name] = function() return true end
end
for _, name in pairs({ "secretwrap", "secretunwrap", "scrubsecretvalues" }) do
  answers[name] = function(...) return ... end
end

function answers.Mixin(object, ...)
  for index = 1, select("#", ...) do
    for key, value in pairs((select(index, ...))) do object[key] = value end
  end
  return object
end
function answers.CreateFromMixins(...) return answers.Mixin({}, ...) end

-- The documentation does not list the settings, so each exists and starts as "0", but for these.
local settings, defaults = {}, {
  loaddeprecationfallbacks = "1", uiscale = "1", portal = "US", textlocale = game.locale, audiolocale = game.locale,
  chatstyle = "im",
  showtimestamps = "none", nameplatemaxdistance = "40", nameplateglobalscale = "1", nameplatehorizontalscale = "1",
  nameplateverticalscale = "1", nameplateselectedscale = "1", sound_mastervolume = "1", spellqueuewindow = "400",
  statustextdisplay = "NONE", userfontscale = "1", whispermode = "inline", cameradistancemaxzoomfactor = "1.9",
}
local function default_of(name) return defaults[lower(name)] or "0" end
local function setting(name) return settings[lower(name)] or default_of(name) end
answers["C_CVar.GetCVar"], answers["C_CVar.GetCVarDefault"] = setting, default_of
answers["C_CVar.GetCVarBool"] = function(name) return setting(name) ~= "0" end
answers["C_CVar.GetCVarInfo"] = function(name)
  return setting(name), default_of(name), false, false, false, false, false
end
answers["C_CVar.RegisterCVar"] = function(name, value) defaults[lower(name)] = value end
answers["C_CVar.SetCVar"] = function(name, value)
  settings[lower(name)] = tostring(value or "0")
  return true
end

local bindings = {}
function answers.SetBinding(key, action)
  bindings[key] = action
  return true
end
function answers.GetBindingAction(key) return bindings[key] or "" end
function answers.GetBindingText(key) return key or "" end
function answers.GetCurrentBindingSet() return 1 end
function answers.GetModifiedClick() return "SHIFT" end

function answers.GetBindingKey(action)
  for key, own in pairs(bindings) do
    if own == action then return key end
  end
end

-- Every condition of a macro is false, but for its negation.
function answers.SecureCmdOptionParse(options)
  for clause in (options .. ";"):gmatch("([^;]*);") do
    local holds = not find(clause, "^%s*%[")
    for conditions in clause:gmatch("%[(.-)%]") do
      local all_hold = true
      for word in conditions:gmatch("[^,%s]+") do
        all_hold = all_hold and find(word, "^no") or find(word, "^@") and all_hold
      end
      holds = holds or all_hold
    end
    if holds then return (clause:gsub("%b[]", ""):match("^%s*(.-)%s*$")) end
  end
end

answers["C_EventUtils.IsEventValid"] = function(event) return game.events[event] or false end
answers["C_Widget.IsWidget"] = function(value) return game.state_of(value) ~= nil end
answers["C_Widget.IsFrameWidget"] = function(value) return (game.state_of(value) or {}).level ~= nil end
answers["C_Widget.IsRenderableWidget"] = function(value) return (game.state_of(value) or {}).alpha ~= nil end
function answers.GetClickFrame(name) return (rawget(_G, name)) end
function answers.GetFramesRegisteredForEvent() end

-- The last value that a template, or one that it inherits, gives a side.
local function template_size(link, side)
  for _, child in pairs(link.element) do
    if type(child) == "table" and child.tag == "Size" then
      return tonumber((child[1] or child).attributes[side] or 0)
    end
  end
  for name in game.xml.names(link.element.attributes.inherits) do
    local size = game.find_template(name) and game.find_template(name) ~= link
      and template_size(game.find_template(name), side)
    if size and size > 0 then return size end
  end
  return 0
end

answers["C_XMLUtil.GetTemplateInfo"] = function(name)
  local link = game.find_template(name)
  if not link then return end
  local info = {
    type = link.element.tag, keyValues = {}, inherits = link.element.attributes.inherits, sourceLocation = "",
  }
  info.width, info.height = template_size(link, "x"), template_size(link, "y")
  return info
end

answers["C_Texture.GetAtlasInfo"] = function(name)
  return types.record("AtlasInfo", {
    elementName = name, width = 32, height = 32, rightTexCoord = 1, bottomTexCoord = 1, file = 1,
  })
end

local epoch = api.GetServerTime
local function calendar_time(seconds)
  local now = _G.date("!*t", seconds)
  return {
    monthDay = now.day, month = now.month, weekday = now.wday, year = now.year, hour = now.hour, minute = now.min,
  }
end
answers["C_DateAndTime.GetCurrentCalendarTime"] = function() return calendar_time(epoch()) end
answers["C_DateAndTime.GetCalendarTimeFromEpoch"] = function(microseconds) return calendar_time(microseconds / 1e6) end
answers["C_DateAndTime.GetServerTimeLocal"] = epoch
answers["C_DateAndTime.GetSecondsUntilDailyReset"] = function() return 3600 end
answers["C_DateAndTime.GetSecondsUntilWeeklyReset"] = function() return 86400 end
answers["C_Calendar.GetMonthInfo"] = function()
  local now = calendar_time(epoch())
  return { month = now.month, year = now.year, numDays = 30, firstWeekday = 1 }
end
function answers.GetGameTime() return calendar_time(epoch()).hour, calendar_time(epoch()).minute end
answers.GetTimePreciseSec, answers.GetSessionTime = game.now, game.now
function answers.GetTickTime() return 1 / 60 end
function answers.GetQuestResetTime() return 3600 end

function answers.GetText(name) return rawget(_G, name) or game.text_for(name) end
function answers.BreakUpLargeNumbers(number) return tostring(number) end
answers.AbbreviateNumbers, answers.AbbreviateLargeNumbers = answers.BreakUpLargeNumbers, answers.BreakUpLargeNumbers
function answers.IsWindowsClient() return true end
function answers.IsPublicBuild() return true end
function answers.GetNetStats() return 0, 0, 50, 50 end
function answers.GetAddOnMemoryUsage() return 0 end
function answers.GetAddOnCPUUsage() return 0 end
function answers.GetCursorPosition() return 0, 0 end
function answers.GetDefaultScale() return 1 end
function answers.GetAvailableLocales() return game.locale end
function answers.GetMouseFoci() return {} end
function answers.GetAutoCompleteRealms() return {} end
function answers.GetAutoCompleteResults() return {} end
function answers.GetDefaultLanguage() return "Common", 7 end
function answers.GetChatTypeIndex() return 1 end

function answers.GetChatWindowInfo(number)
  return number == 1 and "General" or number == 2 and "Combat Log" or "", 14, 0, 0, 0, 0.25, number == 1, true,
    number <= 2 and number or nil, false
end
function answers.GetChatWindowMessages(number) if number == 1 then return "SYSTEM", "SAY" end end

local QUALITIES = { [0] = "9d9d9d", "ffffff", "1eff00", "0070dd", "a335ee", "ff8000", "e6cc80", "00ccff", "00ccff" }
local function rgb(hex)
  return tonumber(hex:sub(1, 2), 16) / 255, tonumber(hex:sub(3, 4), 16) / 255, tonumber(hex:sub(5, 6), 16) / 255
end

answers["C_Item.GetItemQualityColor"] = function(quality)
  local hex = QUALITIES[quality] or QUALITIES[1]
  local r, g, b = rgb(hex)
  return r, g, b, "ff" .. hex
end
answers.GetItemQualityColor = answers["C_Item.GetItemQualityColor"]

game.rgb = rgb

local COLORS = {
  NORMAL = "ffd200", RED = "ff2020", GREEN = "20ff20", GRAY = "808080", DISABLED = "808080", YELLOW = "ffff00",
  ORANGE = "ff7f3f",
}
function game.color_for(name) return rgb(COLORS[name:match("^%u+")] or "ffffff") end

local EXPANSIONS = [[CLASSIC BURNING_CRUSADE WRATH_OF_THE_LICH_KING CATACLYSM MISTS_OF_PANDARIA WARLORDS_OF_DRAENOR
  LEGION BATTLE_FOR_AZEROTH SHADOWLANDS DRAGONFLIGHT WAR_WITHIN MIDNIGHT]]
game.expansion = math.floor(game.interface / 10000) - 1
local number = 0
for name in EXPANSIONS:gmatch("%S+") do constants["LE_EXPANSION_" .. name], number = number, number + 1 end
constants.LE_EXPANSION_LEVEL_CURRENT = game.expansion
constants.LE_EXPANSION_LEVEL_PREVIOUS = math.max(game.expansion - 1, 0)
constants.LE_PARTY_CATEGORY_HOME, constants.LE_PARTY_CATEGORY_INSTANCE = 1, 2
constants.SLASH_SCRIPT1, constants.SLASH_SCRIPT2 = "/script", "/run"
constants.FONT_COLOR_CODE_CLOSE, constants.LARGE_NUMBER_SEPERATOR, constants.DECIMAL_SEPERATOR = "|r", ",", "."
for name in ([[GetExpansionLevel GetAccountExpansionLevel GetServerExpansionLevel GetClientDisplayExpansionLevel
  GetMaximumExpansionLevel GetClassicExpansionLevel]]):gmatch("%S+") do
  answers[name] = function() return game.expansion end
end
function answers.ClassicExpansionAtLeast(level) return game.expansion >= level end
function answers.ClassicExpansionAtMost(level) return game.expansion <= level end

function answers.GetFontInfo(font)
  local state = game.find_font(font)
  return state and { height = select(2, state.kind.methods.GetFont(state)), outline = "", fontObject = state.widget }
end
