-- A hook suspends native code, which runs again once the hook is gone. Each must still be heard.
local function sum(limit)
  local total = 0
  for i = 1, limit do total = total + i % 7 end
  return total
end

local function guarded(limit)
  debug.sethook(function() error("too long", 0) end, "", 1000)
  local finished = pcall(sum, limit)
  debug.sethook()
  return finished
end

local finished, total = 0, 0
for round = 1, 3000 do
  total = total + sum(50)
  if guarded(round % 100 == 0 and 1e5 or 10) then finished = finished + 1 end
end
print(finished, total)

--[[ output
2970	444000
]]
