-- Edit distance and the knapsack problem, filled in row by row.
local seed = 42
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function sequence(length, range)
  local items = {}
  for i = 1, length do items[i] = random(range) end
  return items
end

local function edit_distance(a, b)
  local previous = {}
  for j = 0, #b do previous[j] = j end
  for i = 1, #a do
    local current = { [0] = i }
    for j = 1, #b do
      local cost = a[i] == b[j] and 0 or 1
      current[j] = math.min(previous[j] + 1, current[j - 1] + 1, previous[j - 1] + cost)
    end
    previous = current
  end
  return previous[#b]
end

local function knapsack(weights, values, capacity)
  local best = {}
  for room = 0, capacity do best[room] = 0 end
  for i = 1, #weights do
    for room = capacity, weights[i], -1 do
      local with_item = best[room - weights[i]] + values[i]
      if with_item > best[room] then best[room] = with_item end
    end
  end
  return best[capacity]
end

local first, second = sequence(2800, 4), sequence(2800, 4)
local weights, values = sequence(1000, 100), sequence(1000, 1000)
print(edit_distance(first, second), knapsack(weights, values, 12000))

--[[ output
1467	290624
]]
