-- luacheck: read globals Moonphase TallyDeaths
local before = TallyDeaths
Moonphase.AdvanceTime(5)
Moonphase.FireEvent("PLAYER_DEAD")
Moonphase.FireEvent("PLAYER_DEAD")
assert(TallyDeaths == before + 2)
Moonphase.Command("/tally")
