-- A C function is called directly, and its argument is cut to an `int`.
local ffi = require "ffi"
ffi.cdef "int abs(int);"
local abs = ffi.C.abs
local function f(n)
  return (abs(n))
end
for i = 1, 9 do print(coroutine.wrap(f)(-i)) end
