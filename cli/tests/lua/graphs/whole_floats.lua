-- An index that is a float is carried as an integer.
local function f(t)
  local i = 1
  while t[i] do i = i + 1 end
  return i
end
for i = 1, 9 do print(coroutine.wrap(f)({ true, true, false })) end
