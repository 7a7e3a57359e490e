-- Neither table is made, unless the check of `b` fails.
local function f(a, b)
  local line = { from = { a, 2 } }
  return b + line.from[1]
end
for i = 1, 9 do print(coroutine.wrap(f)(i, i)) end
