-- The variable is checked to be a float before the loop, and not in it.
local function f(x)
  while x < 100 do x = x * 1.5 end
  return x
end
for i = 1, 9 do print(coroutine.wrap(f)(i + 0.5)) end
