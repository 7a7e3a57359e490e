-- A loop that is checked to have few turns needs no poll.
local function f(n)
  local sum = 0
  for i = 1, n do sum = sum + i end
  return sum
end
for i = 1, 9 do print(coroutine.wrap(f)(i)) end
