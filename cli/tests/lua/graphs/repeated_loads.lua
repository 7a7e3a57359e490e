-- The shape is checked once, and a field that has been stored is not loaded.
local function f(p)
  p.x = p.y
  return p.x + p.y
end
for i = 1, 9 do print(coroutine.wrap(f)({ x = 0, y = i })) end
