-- Values that move within a large table while the collector is part way through it stay alive.
pcall(collectgarbage, "incremental")
local count = 3000
local list, set = {}, {}
for i = 1, count do
  list[i] = { i }
  set["key" .. i] = { i }
end

for round = 1, count do
  table.insert(list, table.remove(list, 1))
  local old = set["key" .. round]
  set["key" .. round] = nil
  set["key" .. round + count] = old
  collectgarbage("step", 1)
  for _ = 1, 10 do local _ = { 0 } end
end

local intact = true
for i = 1, count do
  intact = intact and list[i][1] == i and set["key" .. i + count][1] == i
end
print(intact)

--[[ output
true
]]
