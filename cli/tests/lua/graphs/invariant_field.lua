-- The load of the field leaves the loop, after the checks that it needs.
local function f(p, x)
  while x < 100 do x = x + p.step end
  return x
end
for i = 1, 9 do print(coroutine.wrap(f)({ step = 30 }, i)) end
