-- In each loop a value stays the same, while what tells its type changes from turn to turn. A load through that value
-- must not move out of the loop, or it takes a number for an address.
local function total(calls, work)
  local sum = 0
  for call = 1, calls do sum = sum + work(call) end
  return sum
end

-- The type of `wanted` is known only from its being equal to that of an element.
local function find(list, wanted)
  for i = 1, #list do
    if list[i] == wanted then return i end
  end
  return 0
end
local function find_reversed(list, wanted)
  for i = 1, #list do
    if wanted == list[i] then return i end
  end
  return 0
end
local strings, tables = { 1, "a", 2, "b" }, { 1, {}, true, {} }
print(total(40000, function(call) return find(strings, strings[call % 4 + 1]) end))
print(total(40000, function(call) return find_reversed(tables, tables[call % 4 + 1]) end))

-- The guards of the inner loop fail where it is never entered, and so come to stay in it. They must then hold back
-- the load that follows.
local function after_inner_loop(value, turns)
  local sum = 0
  for _ = 1, 3 do
    local turn = 0
    while true do
      if turn == turns and turn == 0 then return sum end
      sum = sum + value.weight
      turn = turn + 1
      if turn == turns then break end
    end
    sum = sum + value.extra
  end
  return sum
end
local parcel = { weight = 2, extra = 1 }
print(total(40000, function(call)
  if call % 2 == 0 then return after_inner_loop(parcel, 2) end
  return after_inner_loop(call, 0)
end))

--[[ output
100000
100000
300000
]]
