-- The keys and the tags are checked once, before the loop.
local function f(t)
  local sum = 0
  for i = 1, #t do sum = sum + t[i] end
  return sum
end
for i = 1, 9 do print(coroutine.wrap(f)({ i, 2, 3 })) end
