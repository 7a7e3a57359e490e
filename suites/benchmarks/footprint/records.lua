-- Keeps a million records of three fields alive.
local points = {}
for i = 1, 1000000 do points[i] = { x = i, y = i + 1, z = i + 2 } end
print(#points)

--[[ output
1000000
]]
