-- The same checks and load leave the loop from two branches, and are then made once.
local function f(p)
  local x = 0
  while x < 100 do
    if x % 2 == 0 then x = x + p.step else x = x * p.step + 1 end
  end
  return x
end
for i = 1, 9 do print(coroutine.wrap(f)({ step = 2 * i + 1 })) end
