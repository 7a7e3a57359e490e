-- A first loop does two turns at once.
local function f(t, n)
  for i = 1, n do t[i] = t[i] * 1.5 end
  return t[1] + t[n]
end
for i = 1, 9 do print(coroutine.wrap(f)({ 1.5, 2.5, 3.5, 4.5, 5.5 }, i % 5 + 1)) end
