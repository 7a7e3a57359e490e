-- Starting a traversal may change how a table is stored. Native code that has loaded its layout must notice.

-- A draining array learns how many nils it starts with, and a store among those must be seen.
local function late_stores(by_loop)
  local set, misses = {}, 0
  for i = 1, 2000 do set[i] = true end
  for i = 1, 1000 do set[i] = nil end
  for turn = 1, 100 do
    local first = set[1500]
    if by_loop then
      for key in pairs(set) do first = key break end
    else
      first = next(set)
    end
    set[1000 - turn] = true
    if first ~= (turn == 1 and 1001 or 1001 - turn) then misses = misses + 1 end
  end
  return misses
end
local misses = 0
for _ = 1, 30 do misses = misses + late_stores(false) + late_stores(true) end
print(misses)

--[[ output
0
]]
