local log = {}
local function note(...) log[#log + 1] = table.concat({ tostringall(...) }, ":") end
local function take() return unpack({ table.concat(log, " "), wipe(log) }, 1, 1) end
seterrorhandler(function(message) note("error", message) end)

local first, second = CreateFrame("Frame", "First", UIParent), CreateFrame("button", "$parentChild", First)
is("true FirstChild Button true", FirstChild == second, second:GetName(), second:GetObjectType(), second:IsObjectType("Frame"))
fails("Unknown frame type", CreateFrame, "Nothing")
fails("descendant", first.SetParent, first, second)

-- An event goes to those that were registered as it began, and an error stops no other.
first:SetScript("OnEvent", function(_, ...) note(1, ...) second:UnregisterEvent("A") error("oops", 0) end)
second:SetScript("OnEvent", function(_, ...) note(2, ...) end)
first:RegisterEvent("A")
second:RegisterEvent("A")
second:RegisterUnitEvent("B", "player")
Moonphase.FireEvent("A", nil, "x")
Moonphase.FireEvent("B", "target")
Moonphase.FireEvent("B", "player")
is("1:A:nil:x error:oops 2:A:nil:x 2:B:player", take())
first:UnregisterAllEvents()
Moonphase.FireEvent("A")
is("false false true ", first:IsEventRegistered("A"), second:IsEventRegistered("A"), second:IsEventRegistered("B"), take())

second:SetScript("OnHide", function() note("hide") end)
second:HookScript("OnHide", function() note("hook") end)
second:SetScript("OnUpdate", function(_, elapsed) note("update", elapsed) end)
C_Timer.After(0, function() note("timer") C_Timer.After(0, function() note("later") end) end)
Moonphase.QueueEvent("B", "player")
Moonphase.AdvanceTime(1, 0.5)
is("2:B:player timer update:0.5 later update:0.5", take())
first:Hide()
Moonphase.AdvanceTime(1)
is("hide hook true false", take(), second:IsShown(), second:IsVisible())

local start, ticks = GetTime(), 0
for _, delay in ipairs({ 3, 1, 86400 * 365, 2, 1 }) do C_Timer.After(delay, function() note(GetTime() - start) end) end
C_Timer.NewTimer(1, note):Cancel()
C_Timer.NewTicker(0.1, function() ticks = ticks + 1 end, 15)
C_Timer.NewTicker(0.25, function(ticker) if GetTime() - start >= 0.5 then ticker:Cancel() note("cancel") end end)
Moonphase.AdvanceTime(1)
is("cancel 1 1 10", take(), ticks)
Moonphase.AdvanceTime(86400 * 365)
is("2 3 31536000 15", take(), ticks)
fails("Usage", C_Timer.After, -1, note)

SLASH_TEST1, SLASH_TEST2, SlashCmdList.TEST = "/test", "/t", function(text) note(text) end
Moonphase.Command("/T  some text ")
Moonphase.Command("/run Ran = 1")
is("some text 1", take(), Ran)
fails("no such command: /none", Moonphase.Command, "/none")

second:RegisterEvent("CHAT_MSG_ADDON")
C_ChatInfo.RegisterAddonMessagePrefix("P")
is("0 2", C_ChatInfo.SendAddonMessage("P", "hi", "GUILD"), C_ChatInfo.SendAddonMessage("P", ("x"):rep(256), "GUILD"))
Moonphase.AdvanceTime(0)
is("2:CHAT_MSG_ADDON:P:hi:GUILD:Player-Realm", take():sub(1, 40))
function SendAddonMessage(...) note("stub") return C_ChatInfo.SendAddonMessage(...) end
is("0 stub", C_ChatInfo.SendAddonMessage("Q", "hi"), take())

is("false Warrior WARRIOR 1", IsLoggedIn(), UnitClass("player"))
print("done")
