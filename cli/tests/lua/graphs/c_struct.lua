-- A struct that is only read is never made, and its member is still rounded to a `float`.
local Point = require("ffi").typeof "struct { float x, y; }"
local function f(x)
  return Point(x, 2).x
end
for i = 1, 9 do print(coroutine.wrap(f)(i / 3)) end
