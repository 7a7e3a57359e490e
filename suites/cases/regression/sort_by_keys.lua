-- An order function that only compares keys gives what calling it gives: for ties, for keys of mixed or unfit
-- types, for metamethods, and for keys that come from the list itself.
local seed = 7
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local list, weights, field, descending = nil, {}, "x", true
local orders = {
  function(a, b) return a.x < b.x end,
  function(a, b) return b[field] > a[field] end,
  function(a, b) return not (a.x <= b.x) end,
  function(a, b) return a.x <= b.x end,
  function(a, b) return a.x < b.y end,
  function(a, b) if a.y ~= b.y then return a.y > b.y end return a.x < b.x end,
  function(a, b) return a.x < b.x or a.x == b.x and a.id > b.id end,
  function(a, b) if a.y < b.y then return true end return a.x < b.x end,
  function(a, b) if descending then a, b = b, a end return a.x < b.x end,
  function(a, b) local _ = a.none.x return a.x < b.x end,
  function(a, b) return weights[a] < weights[b] end,
  function(a, b) return list[a.y].id < list[b.y].id end,
  function(a, b) return #a.x > #b.x end,
  function() end,
}
local inherited = { __index = { x = 2 } }
local keys = {
  function() return random(1000) - 500 end,
  function() return random(4) end,
  function() return (random(5) - 3) * (random(2) == 1 and 0.5 or -1) end,
  function() return random(20) == 1 and 0 / 0 or random(9) end,
  function() return 9007199254740990 + (random(2) == 1 and random(6) or random(6) + 0.0) end,
  function() return ("ab\0"):rep(random(7)):sub(1, random(20)) .. ("\255"):rep(random(2) - 1) end,
  function() return random(20) == 1 and "5" or random(9) end,
  function() return random(5) > 1 and random(3) or nil end,
}

local function outcome(records, order)
  list = {}
  for i, record in ipairs(records) do list[i] = record end
  local text = { tostring((pcall(table.sort, list, order))) }
  for i, record in ipairs(list) do text[i + 1] = record.id end
  return table.concat(text, " ")
end

local differences = 0
for _, key in ipairs(keys) do
  for _, size in ipairs({ 12, 40, 99 }) do
    local records = {}
    for id = 1, size do
      records[id] = setmetatable({ id = id, x = key(), y = random(3) }, inherited)
      weights[records[id]] = key()
    end
    for _, order in ipairs(orders) do
      local called = outcome(records, function(a, b) return (order(a, b)) end)
      if outcome(records, order) ~= called then differences = differences + 1 end
    end
  end
end
print(differences)

local calls, numbers = 0, {}
for i = 1, 20 do numbers[i] = i end
debug.sethook(function() calls = calls + 1 end, "c")
table.sort(numbers, function(a, b) return a > b end)
debug.sethook()
print(numbers[1], calls > 20)

--[[ output
0
20	true
]]
