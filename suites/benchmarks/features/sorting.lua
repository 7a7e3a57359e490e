-- table.sort on numbers, on strings, and on records with a comparison function.
local seed = 42
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local checksum = 0
for _ = 1, 14 do
  local numbers, names, people = {}, {}, {}
  for i = 1, 30000 do numbers[i] = random(1000000) end
  for i = 1, 15000 do
    names[i] = "name" .. random(1000000)
    people[i] = { id = i, age = random(80), name = names[i] }
  end
  table.sort(numbers)
  table.sort(names)
  table.sort(people, function(a, b)
    if a.age ~= b.age then return a.age > b.age end
    return a.id < b.id
  end)
  checksum = checksum + numbers[1000] + tonumber(names[1000]:sub(5)) + people[1000].id
end
print(checksum)

--[[ output
2635188
]]
