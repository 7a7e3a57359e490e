-- inspect renders a nested structure with shared parts and cycles.
local inspect = require("inspect")

local function department(depth, parent)
  local node = { name = "level\t" .. depth, parent = parent, budget = depth * 1000, ["cost centre"] = { 1, 2, 3 } }
  if depth > 0 then
    node.teams = {}
    for i = 1, 4 do node.teams[i] = department(depth - 1, node) end
  end
  return node
end

local company = department(4)
local length = 0
for _ = 1, 130 do length = length + #inspect(company) end
print(length)

--[[ output
7808060
]]
