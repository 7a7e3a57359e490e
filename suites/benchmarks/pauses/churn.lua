-- Keeps two million tables alive while replacing them, and prints the longest stall in seconds.
-- It runs for long enough that every collector has to go through the whole heap.
local GROUPS, MEMBERS, BATCHES, BATCH = 2000, 1000, 40000, 200

local groups = {}
for i = 1, GROUPS do
  local group = {}
  for j = 1, MEMBERS do group[j] = { id = j, weight = i } end
  groups[i] = group
end

local seed, longest, before = 42, 0, os.clock()
for _ = 1, BATCHES do
  for _ = 1, BATCH do
    seed = seed * 16807 % 2147483647
    local group, j = groups[seed % GROUPS + 1], math.floor(seed / GROUPS) % MEMBERS + 1
    group[j] = { id = j, weight = group[j].weight + 1 }
  end
  local now = os.clock()
  longest, before = math.max(longest, now - before), now
end
print(longest)
