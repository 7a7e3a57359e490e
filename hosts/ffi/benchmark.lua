-- Nanoseconds of processor time for single operations on C data. Run it with `lua --profile luajit` and with `luajit`.
local bit, ffi = require "bit", require "ffi"

ffi.cdef [[
  int abs(int);
  size_t strlen(const char *);
  typedef struct { double x, y; } vector;
  typedef struct { uint8_t red; uint16_t depth; float alpha; } pixel;
]]

local TURNS = 5e6
local text, bytes, pixels = ("moon "):rep(20), ffi.new "char[64]", ffi.new "pixel[1024]"
local vector
vector = ffi.metatype("vector", { __add = function(a, b) return vector(a.x + b.x, a.y + b.y) end })

local operations = {
  { "fields and elements", 0, "local p = pixels[i % 1024] p.red, p.depth, p.alpha = 1, i % 999, i x = x + p.depth" },
  { "a cast", 0, "x = x + ffi.cast('uint32_t *', bytes)[i % 16]" },
  { "64-bit arithmetic", 1ULL, "x = bit.bxor(x * 6364136223846793005ULL + i, bit.rshift(x, 7))" },
  { "a call with a number", 0, "x = x + ffi.C.abs(-i)" },
  { "a call with a string", 0, "x = x + tonumber(ffi.C.strlen(text))" },
  { "ffi.string", 0, "x = x + #ffi.string(bytes, i % 16)" },
  { "ffi.copy", 0, "ffi.copy(bytes, text, i % 64)" },
  { "ffi.new", 0, "x = x + ffi.new('int[1]', i)[0]" },
  { "an operator that makes a struct", vector(0, 0), "x = x + vector(1, i)" },
}

for _, operation in ipairs(operations) do
  local name, first, body = unpack(operation)
  local source = "local ffi, bit, text, bytes, pixels, vector, x, n = ... for i = 1, n do %s end return x"
  local loop, start = assert(loadstring(source:format(body))), os.clock()
  loop(ffi, bit, text, bytes, pixels, vector, first, TURNS)
  print(("%-32s %6.1f"):format(name, (os.clock() - start) / TURNS * 1e9))
end
