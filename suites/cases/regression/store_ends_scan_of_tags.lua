-- Native code checks the tags of an array once for a whole loop. A store ends what that showed.
local function sum_twice(a, value)
  local sum = 0.5
  for i = 1, 8 do sum = sum + a[i] end
  a[3] = value
  for i = 1, 8 do sum = sum + a[i] end
  return sum
end
local functions, a = { sum_twice }, { 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5 }
for _ = 1, 50000 do functions[1](a, 3.5) end
print(sum_twice(a, 3.5), (pcall(sum_twice, a, {})))

--[[ output
80.5	false
]]
