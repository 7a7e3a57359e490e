-- Which game this is, and who plays it.
local game = ...
local _G, api, lower, pairs, type = _G, game.api, string.lower, pairs, type

local projects = {
  Standard = { "MAINLINE", 1 }, Vanilla = { "CLASSIC", 2 }, TBC = { "BURNING_CRUSADE_CLASSIC", 5 },
  Wrath = { "WRATH_CLASSIC", 11 }, Cata = { "CATACLYSM_CLASSIC", 14 }, Mists = { "MISTS_CLASSIC", 19 },
}
for _, project in pairs(projects) do _G["WOW_PROJECT_" .. project[1]] = project[2] end
_G.WOW_PROJECT_ID = (projects[game.game_type] or projects.Standard)[2]

local interface = game.interface
local version = ("%d.%d.%d"):format(interface / 10000, interface / 100 % 100, interface % 100)
function api.GetBuildInfo() return version, "99999", "Jan 1 2000", interface, "", "Release " end
function api.GetLocale() return game.locale end
function api.GetCurrentRegion() return game.region end
function api.GetCurrentRegionName() return ({ "US", "KR", "EU", "TW", "CN" })[game.region] end
function api.GetRealmName() return game.realm end

local short_realm = game.realm:gsub("[ -]", "")
game.full_name = game.name .. "-" .. short_realm
function api.GetNormalizedRealmName() return short_realm end

-- In the order of their numbers.
game.classes = { "Warrior", "Paladin", "Hunter", "Rogue", "Priest", "Death Knight", "Shaman", "Mage", "Warlock", "Monk",
  "Druid", "Demon Hunter", "Evoker" }
game.races = { "Human", "Orc", "Dwarf", "Night Elf", "Scourge", "Tauren", "Gnome", "Troll", "Goblin", "Blood Elf",
  "Draenei" }

-- The key and the number that the game gives `name`.
local function identify(name, known)
  local key = name:gsub("%A", "")
  for number = 1, #known do
    local own = known[number]:gsub(" ", "")
    if lower(own) == lower(key) then return own, number end
  end
  return key
end
local class_key, class_id = identify(game.class, game.classes)
local race_key, race_id = identify(lower(game.race) == "undead" and "Scourge" or game.race, game.races)
class_key = class_key:upper()

-- The player is the only unit that there is.
function game.is_player(unit)
  return type(unit) == "string" and (lower(unit) == "player" or lower(unit) == lower(game.name))
end

local function of_player(answer)
  return function(unit)
    if game.is_player(unit) then return answer() end
  end
end
api.UnitName = of_player(function() return game.name, nil end)
api.UnitNameUnmodified = api.UnitName
api.UnitFullName = of_player(function() return game.name, short_realm end)
api.UnitClass = of_player(function() return game.class, class_key, class_id end)
api.UnitClassBase = of_player(function() return class_key, class_id end)
api.UnitRace = of_player(function() return game.race, race_key, race_id end)
api.UnitFactionGroup = of_player(function() return game.faction, game.faction end)
api.UnitGUID = of_player(function() return "Player-1-00000001" end)
api.UnitExists = game.is_player

function api.Ambiguate(name, context)
  local short, realm = name:match("^(.-)%-(.*)")
  return short and (context == "short" or context ~= "mail" and realm == short_realm) and short or name
end

local never = "InCombatLockdown IsInGroup IsInRaid IsInGuild IsAltKeyDown IsControlKeyDown IsShiftKeyDown"
for name in never:gmatch("%S+") do api[name] = function() return false end end
function api.PlaySound() end
function api.PlaySoundFile() end
