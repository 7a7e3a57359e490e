-- Variable arguments: select, packing, unpacking, forwarding and multiple results.
local unpack = table.unpack or unpack

local function sum(...)
  local total = 0
  for i = 1, select("#", ...) do total = total + select(i, ...) end
  return total
end

local function largest(...)
  local best = 0
  for _, value in ipairs({ ... }) do best = math.max(best, value) end
  return best
end

local function doubled(first, ...)
  if first then return first * 2, doubled(...) end
end

local calls = 0
local function counted(f)
  return function(...)
    calls = calls + 1
    return f(...)
  end
end

local counted_sum, row, total = counted(sum), { 1, 2, 3, 4, 5, 6 }, 0
for i = 1, 1000000 do
  row[i % 6 + 1] = i % 100
  total = total + counted_sum(unpack(row)) + largest(doubled(i % 7, i % 11, i % 13))
end
print(total, calls)

--[[ output
312467593	1000000
]]
