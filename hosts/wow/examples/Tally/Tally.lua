-- luacheck: globals TallyDeaths SLASH_TALLY1 SlashCmdList, read globals C_AddOns C_Timer CreateFrame UnitName
local name = ...

-- The saved count replaces this once the file has run.
TallyDeaths = 0

local frame = CreateFrame("Frame")
frame:RegisterEvent("PLAYER_LOGIN")
frame:RegisterEvent("PLAYER_DEAD")
frame:SetScript("OnEvent", function(_, event)
  if event == "PLAYER_DEAD" then
    TallyDeaths = TallyDeaths + 1
  else
    C_Timer.After(3, function()
      print(name, C_AddOns.GetAddOnMetadata(name, "Version"), "greets", (UnitName("player")))
    end)
  end
end)

SLASH_TALLY1 = "/tally"
function SlashCmdList.TALLY()
  print(("%s has died %d times"):format(UnitName("player"), TallyDeaths))
end
