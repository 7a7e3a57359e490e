-- The loop carries the address, and the box only until the first step.
local bytes = require("ffi").new("uint8_t[9]", 1, 2, 3, 4, 5, 6, 7, 8, 0)
local function f(p)
  while p[0] > 0 do p = p + 1 end
  return p
end
for i = 0, 8 do print(coroutine.wrap(f)(bytes + i) - bytes) end
