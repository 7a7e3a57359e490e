local total, none = 0
local function add(first, ...)
  total = total + first * 2 - 1
  return select("#", ...), ...
end
local t = { 1, 2.5, name = "a\n", [true] = -3, add(1) }
for i = 1, #t do
  local copy = t[i] or none
  t[i] = function() return copy end
  if i > 2 and not copy then break end
end
for key, value in pairs(t) do t.name, value = key .. "=" .. value, value ~= nil end
repeat local done = t.name:find "x" until (function() return done end)()
return add(total % 7)
