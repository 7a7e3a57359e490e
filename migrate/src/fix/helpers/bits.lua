-- Bitwise operators, and the libraries `bit32` and `bit`. Names that end in 32 work on unsigned numbers of 32 bits.
-- luacheck: read globals is_old has_integers real_operator by_metamethod to_integer
local M = {}

--- bit_library
-- Only LuaJIT reads binary numerals.
local bit_library = tonumber("0b1") and bit or (_VERSION or "Lua 5.x") == "Lua 5.2" and bit32 or {}

--- old_bits when cdata
-- Only LuaJIT reads binary numerals.
local old_bits = tonumber("0b1") and bit or {}

--- old_bits unless environments unless integers
local old_bits = is_old and bit32 or {}

--- old_bits when integers
local old_bits = is_old and package and package.loaded.bit32 or {}

--- no_bits
local function no_bits()
  error("this version has no bitwise operations", 2)
end

--- M.operators
M.operators = {}

--- M.operators.band
M.operators.band = real_operator("a & b") or bit_library.band or no_bits

--- M.operators.bor
M.operators.bor = real_operator("a | b") or bit_library.bor or no_bits

--- M.operators.bxor
M.operators.bxor = real_operator("a ~ b") or bit_library.bxor or no_bits

--- M.operators.lshift
M.operators.lshift = real_operator("a << b") or bit_library.lshift or no_bits

--- M.operators.rshift
M.operators.rshift = real_operator("a >> b") or bit_library.rshift or no_bits

--- common_bits
-- The bits that the bytes `a` and `b` have in common, at `a * 256 + b`.
local common_bits = setmetatable({ [0] = 0 }, { __index = function(known, pair)
  local a, b = math.floor(pair / 256), math.floor(pair % 256)
  known[pair] = a * b % 2 + 2 * known[math.floor(a / 2) * 256 + math.floor(b / 2)]
  return known[pair]
end })

--- and32
local and32 = real_operator("a & b") or function(a, b)
  if b == 0xffffffff then return a end
  if bit_library.band then return bit_library.band(a, b) % 0x100000000 end
  local result, unit = 0, 1
  while a > 0 and b > 0 do
    local x, y = a % 256, b % 256
    result, unit = result + common_bits[x * 256 + y] * unit, unit * 256
    a, b = (a - x) / 256, (b - y) / 256
  end
  return result
end

--- or32
local function or32(a, b)
  return a + b - and32(a, b)
end

--- xor32
local function xor32(a, b)
  return a + b - 2 * and32(a, b)
end

--- shift32
-- Shifts left, or with a negative count right.
local function shift32(x, count)
  return count > -32 and count < 32 and math.floor(x * 2 ^ count % 0x100000000) or 0
end

--- halves
-- The high and the low 32 bits of a 64-bit integer, or nothing if `x` is none.
local function halves(x)
  x = tonumber(x)
  if x and x % 1 == 0 and x >= -2 ^ 63 and x < 2 ^ 63 then
    local low = x % 0x100000000
    return (x - low) / 0x100000000 % 0x100000000, low
  end
end

--- from_halves
local function from_halves(high, low)
  high = math.floor(high < 0x80000000 and high or high - 0x100000000) * 0x100000000
  if high + low - high ~= low then error("the result has more bits than a number of this version holds") end
  return high + low
end

--- by_halves
local function by_halves(event, combine)
  return function(a, b)
    local a_high, a_low = halves(a)
    local b_high, b_low = halves(b)
    if a_high == 0 and b_high == 0 then return combine(a_low, b_low) end
    if not (a_high and b_high) then return by_metamethod(event, a, b) end
    return from_halves(combine(a_high, b_high), combine(a_low, b_low))
  end
end

--- M.band
M.band = real_operator("a & b") or by_halves("__band", and32)

--- M.bor
M.bor = real_operator("a | b") or by_halves("__bor", or32)

--- M.bxor
M.bxor = real_operator("a ~ b") or by_halves("__bxor", xor32)

--- M.bnot
M.bnot = real_operator("~a") or function(a)
  local high, low = halves(a)
  if not high then return by_metamethod("__bnot", a, a) end
  return from_halves(0xffffffff - high, 0xffffffff - low)
end

--- shift64
local function shift64(event, direction)
  return function(a, b)
    local high, low = halves(a)
    if not (high and halves(b)) then return by_metamethod(event, a, b) end
    local count = b * direction
    if high == 0 and count < 32 then return math.floor(low * 2 ^ count) end
    return from_halves(shift32(high, count) + shift32(low, count - 32), shift32(high, count + 32) + shift32(low, count))
  end
end

--- M.shl
M.shl = real_operator("a << b") or shift64("__shl", 1)

--- M.shr
M.shr = real_operator("a >> b") or shift64("__shr", -1)

--- M.shl32
-- `a << b`, of which only the low 32 bits are used.
M.shl32 = real_operator("a << b") or function(a, b)
  local high, low = halves(a)
  if not (high and halves(b)) then return by_metamethod("__shl", a, b) end
  return shift32(high, b + 32) + shift32(low, b + 0)
end

--- M.shr32
-- `a >> b`, of which only the low 32 bits are used.
M.shr32 = real_operator("a >> b") or function(a, b)
  if not (halves(a) and halves(b)) then return by_metamethod("__shr", a, b) end
  return M.shl32(a, -b)
end

--- M.mul32
-- `a * b`, of which only the low 32 bits are used.
function M.mul32(a, b)
  if has_integers or not (tonumber(a) and tonumber(b)) or a % 1 ~= 0 or b % 1 ~= 0 then return a * b end
  -- Neither part of the product has more bits than a float holds.
  local x, y, low = a % 2 ^ 32, b % 2 ^ 32, b % 2 ^ 16
  return (x * (y - low) % 2 ^ 32 + x * low) % 2 ^ 32
end

--- round32
-- The last 32 bits of the significand of `x` plus a number so large that the sum is rounded to a whole one.
local function round32(x)
  x = math.abs(x + 1.5 * 2 ^ 52)
  if x == 0 or x - x ~= 0 then return 0 end
  while x >= 2 ^ 53 do x = x / 2 end
  while x < 2 ^ 52 do x = x * 2 end
  return math.floor(x % 2 ^ 32)
end

--- low32 unless integers
local low32 = round32

--- low32 when integers
local function low32(x)
  return to_integer(x) % 0x100000000
end

--- fold32
local function fold32(combine, result, ...)
  for i = 1, select("#", ...) do result = combine(result, low32((select(i, ...)))) end
  return result
end

--- rotate32
local function rotate32(x, count)
  return shift32(x, count % 32) + shift32(x, count % 32 - 32)
end

--- signed_shift32
local function signed_shift32(x, count)
  if count <= 0 or x < 0x80000000 then return shift32(x, -count) end
  return 0xffffffff - shift32(0xffffffff - x, -count)
end

--- M.bit32 unless environments
M.bit32 = {}

--- M.bit32.band unless environments
M.bit32.band = old_bits.band or function(...) return fold32(and32, 0xffffffff, ...) end

--- M.bit32.bor unless environments
M.bit32.bor = old_bits.bor or function(...) return fold32(or32, 0, ...) end

--- M.bit32.bxor unless environments
M.bit32.bxor = old_bits.bxor or function(...) return fold32(xor32, 0, ...) end

--- M.bit32.btest unless environments
M.bit32.btest = old_bits.btest or function(...) return fold32(and32, 0xffffffff, ...) ~= 0 end

--- M.bit32.bnot unless environments
M.bit32.bnot = old_bits.bnot or function(x) return 0xffffffff - low32(x) end

--- M.bit32.lshift unless environments
M.bit32.lshift = old_bits.lshift or function(x, count) return shift32(low32(x), to_integer(count)) end

--- M.bit32.rshift unless environments
M.bit32.rshift = old_bits.rshift or function(x, count) return shift32(low32(x), -to_integer(count)) end

--- M.bit32.arshift unless environments
M.bit32.arshift = old_bits.arshift or function(x, count) return signed_shift32(low32(x), to_integer(count)) end

--- M.bit32.lrotate unless environments
M.bit32.lrotate = old_bits.lrotate or function(x, count) return rotate32(low32(x), to_integer(count)) end

--- M.bit32.rrotate unless environments
M.bit32.rrotate = old_bits.rrotate or function(x, count) return rotate32(low32(x), -to_integer(count)) end

--- M.bit32.extract unless environments
M.bit32.extract = old_bits.extract or function(x, first, width)
  first, width = to_integer(first), width == nil and 1 or to_integer(width)
  if first < 0 or width < 1 or first + width > 32 then error("trying to access non-existent bits", 2) end
  return shift32(shift32(low32(x), 32 - first - width), width - 32)
end

--- M.bit32.replace unless environments
M.bit32.replace = old_bits.replace or function(x, value, first, width)
  local old, new = M.bit32.extract(x, first, width), M.bit32.extract(value, 0, width)
  return low32(x) - shift32(old, to_integer(first)) + shift32(new, to_integer(first))
end

--- signed32
local function signed32(x)
  return x < 0x80000000 and x or x - 0x100000000
end

--- M.tobit
M.tobit = bit_library.tobit or function(x) return signed32(round32(x)) end

--- M.bit when cdata
M.bit = {}

--- M.bit.tobit when cdata
M.bit.tobit = old_bits.tobit or function(x) return signed32(low32(x)) end

--- M.bit.tohex when cdata
M.bit.tohex = old_bits.tohex or function(x, ...)
  local count = select("#", ...) == 0 and 8 or signed32(low32(...))
  local digits, size = (count < 0 and "%08X" or "%08x"):format(low32(x)), math.min(math.abs(count), 254)
  return ("0"):rep(size - 8) .. digits:sub(9 - math.min(size, 8))
end

--- M.bit.bnot when cdata
M.bit.bnot = old_bits.bnot or function(x) return -1 - signed32(low32(x)) end

--- M.bit.band when cdata
M.bit.band = old_bits.band or function(x, ...) return signed32(fold32(and32, low32(x), ...)) end

--- M.bit.bor when cdata
M.bit.bor = old_bits.bor or function(x, ...) return signed32(fold32(or32, low32(x), ...)) end

--- M.bit.bxor when cdata
M.bit.bxor = old_bits.bxor or function(x, ...) return signed32(fold32(xor32, low32(x), ...)) end

--- M.bit.lshift when cdata
M.bit.lshift = old_bits.lshift or function(x, count) return signed32(shift32(low32(x), low32(count) % 32)) end

--- M.bit.rshift when cdata
M.bit.rshift = old_bits.rshift or function(x, count) return signed32(shift32(low32(x), -(low32(count) % 32))) end

--- M.bit.arshift when cdata
M.bit.arshift = old_bits.arshift or function(x, count) return signed32(signed_shift32(low32(x), low32(count) % 32)) end

--- M.bit.rol when cdata
M.bit.rol = old_bits.rol or function(x, count) return signed32(rotate32(low32(x), low32(count))) end

--- M.bit.ror when cdata
M.bit.ror = old_bits.ror or function(x, count) return signed32(rotate32(low32(x), -low32(count))) end

--- M.bit.bswap when cdata
M.bit.bswap = old_bits.bswap or function(x)
  local bytes, swapped = low32(x), 0
  for count = 0, 24, 8 do swapped = swapped * 256 + shift32(bytes, -count) % 256 end
  return signed32(swapped)
end

--- (end)
return M
