-- The table is made only on the path that returns it.
local function f(a, wanted)
  local p = { x = a }
  if wanted then return p end
  return p.x
end
for i = 1, 9 do print(type(coroutine.wrap(f)(i, i % 2 == 0))) end
