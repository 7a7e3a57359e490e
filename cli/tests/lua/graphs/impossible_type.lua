-- A boolean is no table, so the path that would index it is not there.
local function size(v)
  if type(v) == "table" then return v.n end
  return 1
end
local function f(flag)
  return (size(not flag))
end
for i = 1, 9 do print(coroutine.wrap(f)(i % 2 == 0), size({ n = i })) end
