-- The field of a table that is never made becomes a variable of the loop.
local function f(n)
  local total = { sum = 0 }
  for i = 1, n do total.sum = total.sum + i end
  return total.sum
end
for i = 1, 9 do print(coroutine.wrap(f)(i)) end
