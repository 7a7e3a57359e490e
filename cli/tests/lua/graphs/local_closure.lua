-- A closure that is only called is never made.
local function f(a)
  local function double() return a + a end
  return (double())
end
for i = 1, 9 do print(coroutine.wrap(f)(i)) end
