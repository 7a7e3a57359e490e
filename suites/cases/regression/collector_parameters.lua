-- The collector's parameters come back rounded as each version stores them.
local function round_trip(value)
  if pcall(collectgarbage, "setstepmul", value) then
    return collectgarbage("setstepmul", 200)
  end
  collectgarbage("param", "stepmul", value)
  return collectgarbage("param", "stepmul", 200)
end
print(round_trip(13), round_trip(123), round_trip(2000), round_trip(1000001))

--[[ output 5.1-5.2
13	123	2000	1000001
]]
--[[ output 5.3
40	123	2000	1000001
]]
--[[ output 5.4
12	120	976	576
]]
--[[ output 5.5
13	118	2000	396800
]]
