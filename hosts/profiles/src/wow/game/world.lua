-- Which game this is, and who plays it.
local game = ...
local _G, lower = _G, string.lower

game.driver = { GetErrors = game.errors }
_G.Moonphase = game.driver

game.namespaces = {}
for name in ("C_Timer C_ChatInfo C_BattleNet Enum Constants ChatFrameUtil"):gmatch("%S+") do
  _G[name] = {}
  game.namespaces[name] = _G[name]
end

local releases = {
  Standard = { project = "MAINLINE", id = 1, version = "12.1.0", interface = 120100 },
  Vanilla = { project = "CLASSIC", id = 2, version = "1.15.9", interface = 11509 },
  TBC = { project = "BURNING_CRUSADE_CLASSIC", id = 5, version = "2.5.6", interface = 20506 },
  Wrath = { project = "WRATH_CLASSIC", id = 11, version = "3.4.5", interface = 30405 },
  Cata = { project = "CATACLYSM_CLASSIC", id = 14, version = "4.4.2", interface = 40402 },
  Mists = { project = "MISTS_CLASSIC", id = 19, version = "5.5.4", interface = 50504 },
}
for _, release in pairs(releases) do _G["WOW_PROJECT_" .. release.project] = release.id end
local release = releases[game.game_type]
_G.WOW_PROJECT_ID = release.id

function _G.GetBuildInfo() return release.version, "0", "Jan 1 2000", release.interface end
function _G.GetLocale() return game.locale end
function _G.GetCurrentRegion() return game.region end
function _G.GetCurrentRegionName() return ({ "US", "KR", "EU", "TW", "CN" })[game.region] end
function _G.GetRealmName() return game.realm end

local short_realm = game.realm:gsub("[ -]", "")
game.full_name = game.name .. "-" .. short_realm
function _G.GetNormalizedRealmName() return short_realm end

-- The key and the number that the game gives `name`, among `keys` in the order of their numbers.
local function identify(name, keys)
  local wanted, number = lower(name):gsub("%A", ""), 0
  for key in keys:gmatch("%S+") do
    number = number + 1
    if lower(key) == wanted then return key, number end
  end
  return (name:gsub("%A", ""))
end
local class_key, class_id = identify(game.class,
  "Warrior Paladin Hunter Rogue Priest DeathKnight Shaman Mage Warlock Monk Druid DemonHunter Evoker")
local race_key, race_id = identify(lower(game.race) == "undead" and "Scourge" or game.race,
  "Human Orc Dwarf NightElf Scourge Tauren Gnome Troll Goblin BloodElf Draenei")
class_key = class_key:upper()

-- The player is the only unit that there is.
local function of_player(answer)
  return function(unit)
    if lower(unit) == "player" or lower(unit) == lower(game.name) then return answer() end
  end
end
_G.UnitName = of_player(function() return game.name, nil end)
_G.UnitNameUnmodified = _G.UnitName
_G.UnitFullName = of_player(function() return game.name, short_realm end)
_G.UnitClass = of_player(function() return game.class, class_key, class_id end)
_G.UnitClassBase = of_player(function() return class_key, class_id end)
_G.UnitRace = of_player(function() return game.race, race_key, race_id end)
_G.UnitFactionGroup = of_player(function() return game.faction, game.faction end)
_G.UnitGUID = of_player(function() return "Player-1-00000001" end)
local exists = of_player(function() return true end)
function _G.UnitExists(unit) return exists(unit) or false end

function _G.Ambiguate(name, context)
  local short, realm = name:match("^(.-)%-(.*)")
  return short and (context == "short" or context ~= "mail" and realm == short_realm) and short or name
end

local never = "InCombatLockdown IsInGroup IsInRaid IsInGuild IsAltKeyDown IsControlKeyDown IsShiftKeyDown"
for name in never:gmatch("%S+") do _G[name] = function() return false end end
function _G.PlaySound() end
function _G.PlaySoundFile() end

_G.ACCEPT, _G.CANCEL, _G.CLOSE, _G.OKAY, _G.YES, _G.NO = "Accept", "Cancel", "Close", "Okay", "Yes", "No"
_G.StaticPopupDialogs, _G.UISpecialFrames = {}, {}
