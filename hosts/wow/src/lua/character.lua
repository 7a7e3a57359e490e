-- A believable character: at the highest level, alone in a city, with empty bags, and doing nothing.
local game = ...
local ipairs, pairs, select, tonumber, tostring, unpack = ipairs, pairs, select, tonumber, tostring, unpack
local lower, answers, is_player, record = string.lower, game.answers, game.is_player, game.types.record

local MAX_LEVEL = ({ [0] = 60, 70, 80, 85, 90, 100, 110, 120, 60, 70, 80 })[game.expansion] or 90
local CITY, CITY_MAP, WORLD_MAP, ICON = "Stormwind City", game.family == "Classic" and 1453 or 84, 947, 134400

-- Gives each of the functions the same results for any arguments.
local function always(names, ...)
  local count, results = select("#", ...), { ... }
  for name in names:gmatch("%S+") do answers[name] = function() return unpack(results, 1, count) end end
end

-- The same for the player, and `otherwise` for other units.
local function for_player(names, result, otherwise)
  for name in names:gmatch("%S+") do
    answers[name] = function(unit)
      if is_player(unit) then return result end
      return otherwise
    end
  end
end

for_player("UnitLevel UnitEffectiveLevel", MAX_LEVEL, 0)
for_player("UnitHealth UnitHealthMax UnitXPMax", 1000, 0)
for_player("UnitPower UnitPowerMax", 100, 0)
for_player("UnitSex", 2, nil)
for_player("UnitIsPlayer UnitIsConnected UnitIsVisible UnitPlayerControlled", true, false)
for_player("UnitPVPName", game.name, nil)
function answers.UnitIsUnit(first, second) return is_player(first) and is_player(second) end
always("UnitPowerType", 0, "MANA")
always("UnitClassification", "normal")
always("UnitGroupRolesAssigned", "NONE")
always([[UnitCastingInfo UnitChannelInfo CastingInfo ChannelInfo UnitAura UnitBuff UnitDebuff UnitInRaid
  UnitPowerBarTimerInfo]])
always("UnitSelectionColor", 0, 1, 0, 1)
always("UnitPowerDisplayMod", 1)
always([[GetMaxPlayerLevel GetMaxLevelForPlayerExpansion GetMaxLevelForLatestExpansion
  GetMaxLevelForExpansionLevel]], MAX_LEVEL)
always("HasFullControl IsPlayerInWorld IsResting IsOutdoors", true)
always("GetMoney GetShapeshiftForm GetPlayerTradeMoney GetCursorMoney GetBonusBarOffset GetPlayerFacing", 0)
always([[GetActionBarPage C_ActionBar.GetActionBarPage GetActiveSpecGroup GetActiveTalentGroup
  GetDungeonDifficultyID]], 1)
always("GetAverageItemLevel", 1, 1, 1)
always("GetInventoryItemCooldown GetActionCooldown GetSpellCooldown GetItemCooldown GetPetActionCooldown", 0, 0, 1, 1)
always("GetRealmID GetNativeRealmID", 1)
always("GetLootMethod", "freeforall")

always("GetZoneText GetRealZoneText GetMinimapZoneText GetBindLocation", CITY)
always("GetSubZoneText", "")
always("IsInInstance", false, "none")
always("GetInstanceInfo", "Eastern Kingdoms", "none", 0, "", 0, 0, false, 0, 0)
always("UnitPosition", 0, 0, 0, 0)
always("C_Map.GetBestMapForUnit C_Map.GetFallbackWorldMapID", CITY_MAP)
answers["C_Map.GetMapInfo"] = function(id)
  if not id or id <= 0 then return end
  local is_world = id == WORLD_MAP
  return record("UiMapDetails", {
    mapID = id, name = id == CITY_MAP and CITY or "Map " .. tostring(id), mapType = is_world and 1 or 3,
    parentMapID = is_world and 0 or WORLD_MAP,
  })
end
answers["C_Map.GetAreaInfo"] = function(id) return "Area " .. id end
answers["C_Map.GetMapArtLayers"] = function()
  return {
    { layerWidth = 1002, layerHeight = 668, tileWidth = 256, tileHeight = 256, minScale = 1, maxScale = 2,
    additionalZoomSteps = 2 },
  }
end

local CLASS_COLORS = {
  "c69b6d", "f48cba", "aad372", "fff468", "ffffff", "c41e3a", "0070dd", "3fc7eb", "8788ee", "00ff98", "ff7c0a",
  "a330c9", "33937f",
}
-- The expansion that has brought each of the later ones.
local CLASS_EXPANSIONS = { [6] = 2, [10] = 4, [12] = 6, [13] = 9 }
local classes = {}
for id, name in ipairs(game.classes) do
  if (CLASS_EXPANSIONS[id] or 0) <= game.expansion then
    classes[id] = { className = name, classFile = name:gsub(" ", ""):upper(), classID = id }
  end
end

function answers.GetNumClasses() return table.maxn(classes) end
answers["C_CreatureInfo.GetClassInfo"] = function(id) return classes[id] and record("ClassInfo", classes[id]) end

function answers.GetClassInfo(id)
  if classes[id] then return classes[id].className, classes[id].classFile, id end
end

function answers.FillLocalizedClassList(list)
  for _, class in pairs(classes) do list[class.classFile] = class.className end
  return list
end
function answers.LocalizedClassList() return answers.FillLocalizedClassList({}) end

answers["C_ClassColor.GetClassColor"] = function(file)
  for id, name in ipairs(game.classes) do
    if name:gsub(" ", ""):upper() == file then
      local color = { a = 1 }
      color.r, color.g, color.b = game.rgb(CLASS_COLORS[id])
      return game.types.with_mixin(color, "ColorMixin")
    end
  end
end

answers["C_CreatureInfo.GetRaceInfo"] = function(id)
  local name = game.races[id] or "Race " .. id
  return { raceName = name, clientFileString = (name:gsub(" ", "")), raceID = id }
end
answers["C_CreatureInfo.GetFactionInfo"] = function() return { name = game.faction, groupTag = game.faction } end

local function specialization(index) return 70 + index, "Specialization " .. index, "", ICON, "DAMAGER", 1 end
always("GetSpecialization C_SpecializationInfo.GetSpecialization", 1)
always([[GetNumSpecializations GetNumSpecializationsForClassID C_SpecializationInfo.GetNumSpecializationsForClassID
  GetNumTalentTabs]], 3)
always("GetSpecializationRole GetSpecializationRoleByID", "DAMAGER")
-- The fifth is that of a character who has not chosen yet.
function answers.GetSpecializationInfo(index)
  if index and (index <= 3 or index == 5) then return specialization(index) end
end
answers["C_SpecializationInfo.GetSpecializationInfo"] = answers.GetSpecializationInfo
function answers.GetSpecializationInfoForClassID(_, index) return answers.GetSpecializationInfo(index) end
function answers.GetSpecializationInfoByID(id)
  return id, "Specialization " .. id, "", ICON, "DAMAGER", "WARRIOR", "Warrior"
end
function answers.GetTalentTabInfo(index) return index, "Tree " .. index, "", ICON, 0, "", 0, true end

-- Every spell exists, and the character knows none.
local function spell_name(spell) return tonumber(spell or "") and "Spell " .. spell or nil end
answers["C_Spell.GetSpellName"] = spell_name
answers["C_Spell.DoesSpellExist"] = function(spell) return spell_name(spell) ~= nil end
answers["C_Spell.GetSpellInfo"] = function(spell)
  if spell_name(spell) then
    return record("SpellInfo", {
      name = spell_name(spell), iconID = ICON, originalIconID = ICON, spellID = tonumber(spell),
    })
  end
end
answers["C_Spell.GetSpellCooldown"] = function()
  return record("SpellCooldownInfo", { isEnabled = true, modRate = 1 })
end
function answers.GetSpellInfo(spell)
  if spell_name(spell) then return spell_name(spell), nil, ICON, 0, 0, 0, tonumber(spell), ICON end
end
function answers.GetSpellLink(spell)
  if spell_name(spell) then return "|cff71d5ff|Hspell:" .. spell .. ":0|h[" .. spell_name(spell) .. "]|h|r" end
end
answers["C_Spell.GetSpellLink"] = answers.GetSpellLink
always("GetSpellTexture C_Spell.GetSpellTexture", ICON, ICON)
always("GetSpellDescription C_Spell.GetSpellDescription", "")
always("GetSpellTabInfo", "General", ICON, 0, 0, false, 0)

-- No item has come from the server yet.
always([[GetItemInfo C_Item.GetItemInfo C_Container.GetContainerItemInfo C_Container.GetContainerItemID
  C_Container.GetContainerItemLink]])
always("GetItemIcon C_Item.GetItemIconByID", ICON)
answers["C_Item.GetItemClassInfo"] = function(class) return "Item class " .. class end
answers["C_Item.GetItemSubClassInfo"] = function(class, subclass)
  return "Item class " .. class .. "." .. subclass, false
end
answers["C_Container.GetContainerNumSlots"] = function(bag) return bag == 0 and 16 or 0 end
answers["C_Container.GetContainerNumFreeSlots"] = function(bag) return bag == 0 and 16 or 0, 0 end
answers["C_Container.ContainerIDToInventoryID"] = function(bag) return 30 + bag end

local SLOTS, slot_count = {}, -1
for name in ([[Ammo Head Neck Shoulder Shirt Chest Waist Legs Feet Wrist Hands Finger0 Finger1 Trinket0 Trinket1
  Back MainHand SecondaryHand Ranged Tabard Bag0 Bag1 Bag2 Bag3 ReagentBag0]]):gmatch("%S+") do
  slot_count = slot_count + 1
  SLOTS[lower(name .. "Slot")] = slot_count < 20 and slot_count or slot_count + 11
end
function answers.GetInventorySlotInfo(name) return SLOTS[lower(name)] or 0, ICON, false end

always("GetMirrorTimerInfo", "UNKNOWN", 0, 0, 0, 0, "")
always("GetMultiCastBarIndex GetExtraBarIndex GetOverrideBarIndex GetVehicleBarIndex GetTempShapeshiftBarIndex", 12)
always("UnitXP GetComboPoints GetSendMailPrice GetSendMailMoney GetSendMailCOD GetTargetTradeMoney", 0)
function answers.GetGroupMemberCounts() return { TANK = 0, HEALER = 0, DAMAGER = 0, NOROLE = 0 } end
function answers.GetAvailableLocaleInfo() return { { localeId = 1, localeName = game.locale } } end
