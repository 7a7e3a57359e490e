-- Each path allocates the two tables for itself. A store in one still leaves the other's shape alone.
local function f(n, x)
  local p, q = {x = 1, y = 2}, {x = n, y = x}
  for i = 1, n do
    p.z = i
    q.z = p.y
  end
  q.w = x
  p.w = x
  G, H = p, q
  return q.y + q.x
end
local function g(c, x)
  local p, q = {x = 1, y = 2}, {x = c, y = x}
  if not c then p.o = q end
  q.o = 1
  p.z = 2
  q.x = x
  return q.y
end
local s = 0
for i = 1, 100000 do s = s + g(i % 3 == 0, i) + f(i % 4, i) end
print(s)

--[[ output
10000250000
]]
