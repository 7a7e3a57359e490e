-- Bitwise operators and libraries.
local M = {}

--- and32
-- The operator, on a version that can compile it.
local and32 = M.loadstring("local a, b = ... return a & b") or function(a, b)
  local result, bit = 0, 1
  while a > 0 and b > 0 do
    if a % 2 == 1 and b % 2 == 1 then result = result + bit end
    a, b, bit = math.floor(a / 2), math.floor(b / 2), bit * 2
  end
  return result
end

--- low32
local function low32(x)
  return math.floor(tonumber(x) % 4294967296)
end

--- shift32
-- Shifts left, or with a negative count right.
local function shift32(x, count)
  if count <= -32 or count >= 32 then return 0 end
  return low32(low32(x) * 2 ^ count)
end

--- fold32
local function fold32(result, combine, ...)
  for i = 1, select("#", ...) do result = combine(result, low32((select(i, ...)))) end
  return result
end

--- M.bit32
M.bit32 = {}

--- M.bit32.band
function M.bit32.band(...)
  return fold32(4294967295, and32, ...)
end

--- M.bit32.bor
function M.bit32.bor(...)
  return fold32(0, function(a, b) return a + b - and32(a, b) end, ...)
end

--- M.bit32.bxor
function M.bit32.bxor(...)
  return fold32(0, function(a, b) return a + b - 2 * and32(a, b) end, ...)
end

--- M.bit32.btest
function M.bit32.btest(...)
  return M.bit32.band(...) ~= 0
end

--- M.bit32.bnot
function M.bit32.bnot(x)
  return 4294967295 - low32(x)
end

--- M.bit32.lshift
function M.bit32.lshift(x, count)
  return shift32(x, count)
end

--- M.bit32.rshift
function M.bit32.rshift(x, count)
  return shift32(x, -count)
end

--- M.bit32.arshift
function M.bit32.arshift(x, count)
  if count <= 0 or low32(x) < 2147483648 then return shift32(x, -count) end
  return 4294967295 - shift32(4294967295 - low32(x), -count)
end

--- M.bit32.lrotate
function M.bit32.lrotate(x, count)
  return shift32(x, count % 32) + shift32(x, count % 32 - 32)
end

--- M.bit32.rrotate
function M.bit32.rrotate(x, count)
  return M.bit32.lrotate(x, -count)
end

--- M.bit32.extract
function M.bit32.extract(x, field, width)
  return low32(shift32(x, -field) % 2 ^ (width or 1))
end

--- M.bit32.replace
function M.bit32.replace(x, value, field, width)
  return low32(x) - shift32(M.bit32.extract(x, field, width), field) + shift32(M.bit32.extract(value, 0, width), field)
end

--- halves
-- The high and low 32 bits of a 64-bit integer.
local function halves(x)
  x = tonumber(x) or error("attempt to perform bitwise operation on a " .. type(x) .. " value", 3)
  if x % 1 ~= 0 then error("number has no integer representation", 3) end
  return low32((x - low32(x)) / 4294967296), low32(x)
end

--- joined
local function joined(high, low)
  high = (high >= 2147483648 and high - 4294967296 or high) * 4294967296
  if high + low - high ~= low then error("the result has more bits than a number of this version holds", 2) end
  return high + low
end

--- M.band
function M.band(a, b)
  local a_high, a_low = halves(a)
  local b_high, b_low = halves(b)
  return joined(and32(a_high, b_high), and32(a_low, b_low))
end

--- M.bor
function M.bor(a, b)
  local a_high, a_low = halves(a)
  local b_high, b_low = halves(b)
  return joined(a_high + b_high - and32(a_high, b_high), a_low + b_low - and32(a_low, b_low))
end

--- M.bxor
function M.bxor(a, b)
  local a_high, a_low = halves(a)
  local b_high, b_low = halves(b)
  return joined(a_high + b_high - 2 * and32(a_high, b_high), a_low + b_low - 2 * and32(a_low, b_low))
end

--- M.bnot
function M.bnot(x)
  local high, low = halves(x)
  return joined(4294967295 - high, 4294967295 - low)
end

--- M.shl
function M.shl(x, count)
  local high, low = halves(x)
  return joined(shift32(high, count) + shift32(low, count - 32), shift32(high, count + 32) + shift32(low, count))
end

--- M.shr
function M.shr(x, count)
  return M.shl(x, -count)
end

--- (end)
return M
