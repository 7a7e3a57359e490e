-- Floating-point iteration in a tight loop with an early exit.
local function escape_time(cx, cy, limit)
  local x, y = 0.0, 0.0
  for step = 1, limit do
    x, y = x * x - y * y + cx, 2 * x * y + cy
    if x * x + y * y > 4 then return step end
  end
  return limit
end

local size, total = 950, 0
for row = 0, size - 1 do
  for column = 0, size - 1 do
    total = total + escape_time(3 * column / size - 2, 2 * row / size - 1, 100)
  end
end
print(total)

--[[ output
27376054
]]
