-- `p` may be `q`, so only the checks leave the loop.
local function same(x)
  local p = { x = x }
  return p, p
end
local function f(p, q)
  while p.x < 100 do q.x = q.x + 30 end
  return p.x
end
for i = 1, 9 do print(coroutine.wrap(f)(same(i))) end
