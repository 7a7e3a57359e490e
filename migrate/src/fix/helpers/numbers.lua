-- Arithmetic, and numbers as text.
-- luacheck: read globals is_old has_integers real_operator by_metamethod to_integer
local M = {}

--- float_digits when integers unless floats_round_trip
local function float_digits(x)
  return ("%.14g"):format(x)
end

--- float_digits when floats_round_trip
local function float_digits(x)
  local short = ("%.15g"):format(x)
  return tonumber(short) == x and short or ("%.17g"):format(x)
end

--- integer_digits when integers
-- On a version without integers, a whole number is taken for one.
local function integer_digits(x)
  if has_integers then return math.type(x) == "integer" and ("%d"):format(x) end
  return x % 1 == 0 and math.abs(x) < 2 ^ 63 and ("%.0f"):format(x + 0)
end

--- convert_numbers when integers
local function convert_numbers(convert, ...)
  if is_old then return ... end
  local values, count = { ... }, select("#", ...)
  for i = 1, count do
    if type(values[i]) == "number" then values[i] = convert(values[i]) end
  end
  return (table.unpack or unpack)(values, 1, count)
end

--- M.float_text when integers
-- Keeps the ".0" in the text of a whole float.
function M.float_text(...)
  local x = ...
  if is_old or type(x) ~= "number" or has_integers and math.type(x) == "integer" then return ... end
  return float_digits(x):gsub("^-?%d+$", "%0.0"), select(2, ...)
end

--- M.digits when integers
-- Keeps the text that `write` gives to numbers.
function M.digits(...)
  return convert_numbers(function(x) return integer_digits(x) or float_digits(x) end, ...)
end

--- M.text when integers
-- Keeps the text that numbers have.
function M.text(...)
  return convert_numbers(function(x) return integer_digits(x) or M.float_text(x) end, ...)
end

--- M.text unless integers
-- Keeps numbers from getting a ".0" or more digits as text.
function M.text(...)
  if (_VERSION or "") < "Lua 5.3" then return ... end
  local values = table.pack(...)
  for i = 1, values.n do
    if type(values[i]) == "number" then values[i] = ("%.14g"):format(values[i]) end
  end
  return table.unpack(values, 1, values.n)
end

--- M.tostring
function M.tostring(...)
  return tostring(...), select(2, ...)
end

--- M.trunc
-- Cuts off the fraction of a number that is given for an integer, on a version that would refuse it.
function M.trunc(...)
  local x = (_VERSION or "") >= "Lua 5.3" and tonumber((...))
  if not x then return ... end
  return x < 0 and math.ceil(x) or math.floor(x), select(2, ...)
end

--- M.whole
-- Turns a whole float into an integer.
function M.whole(x)
  return type(x) == "number" and x % 1 == 0 and math.floor(x) or x
end

--- M.number
-- Reads a string as a number.
function M.number(...)
  local x = not is_old and tonumber((...))
  if not x then return ... end
  return x, select(2, ...)
end

--- M.float
-- Reads a string as a float.
function M.float(x)
  return not is_old and type(x) == "string" and tonumber(x) and tonumber(x) * 1.0 or x
end

--- are_integers
local function are_integers(a, b)
  return has_integers and math.type(tonumber(a)) == "integer" and math.type(tonumber(b)) == "integer"
end

--- M.add
-- Adds as floats do, which round where integers would wrap.
function M.add(a, b)
  return are_integers(a, b) and M.whole(a + 0.0 + b) or a + b
end

--- M.sub
-- Subtracts as floats do, which round where integers would wrap.
function M.sub(a, b)
  return are_integers(a, b) and M.whole(a + 0.0 - b) or a - b
end

--- M.mul
-- Multiplies as floats do, which round where integers would wrap.
function M.mul(a, b)
  return are_integers(a, b) and M.whole(a * 1.0 * b) or a * b
end

--- M.mod when floored_modulo
function M.mod(a, b)
  if not (has_integers and tonumber(a) and tonumber(b)) then return a % b end
  local remainder = a + 0.0 - math.floor(a / b) * 1.0 * b
  return are_integers(a, b) and M.whole(remainder) or remainder
end

--- M.mod when modulo_sign_underflows
function M.mod(a, b)
  if is_old or not (tonumber(a) and tonumber(b)) then return a % b end
  local remainder = math.fmod(a, b)
  return remainder * 1.0 * b < 0 and remainder + b or remainder
end

--- M.mod unless floored_modulo unless modulo_sign_underflows
function M.mod(a, b)
  if is_old or not (tonumber(a) and tonumber(b)) then return a % b end
  local remainder = math.fmod(tonumber(a), tonumber(b))
  return remainder ~= 0 and (remainder < 0) ~= (tonumber(b) < 0) and remainder + b or remainder
end

--- M.idiv
-- Adding zero drops the sign of a zero, which an integer does not have.
M.idiv = real_operator("a // b") or function(a, b) return math.floor(a / b) + 0 end

--- M.idiv_any
M.idiv_any = real_operator("a // b") or function(a, b)
  if tonumber(a) and tonumber(b) then return M.idiv(a, b) end
  return by_metamethod("__idiv", a, b)
end

--- read_numeral unless integers
-- Reads a numeral as a float, so that a long one is rounded.
local function read_numeral(text)
  local number = not (text:find("[nN]") or text:find("\0", 1, true) or text:find("^%W*0[bB]")) and tonumber(text)
  if not (has_integers and math.type(number) == "integer") then return number or nil end
  return M.whole(tonumber(text:match("%S+") .. ".0"))
end

--- read_numeral when integers
local function read_numeral(text)
  return not (text:find("[nN]") or text:find("\0", 1, true) or text:find("^%W*0[bB]")) and tonumber(text) or nil
end

--- read_digits
local function read_digits(text, base)
  if base < 2 or base > 36 then error("base out of range") end
  local sign, digits = text:match("^%s*([-+]?)(%w+)%s*$")
  if not digits then return nil end
  local number = 0
  for digit in digits:gmatch(".") do
    if tonumber(digit, 36) >= base then return nil end
    number = number * base + tonumber(digit, 36)
  end
  return sign == "-" and 0 - number or number
end

--- read_word when reads_inf_and_nan
local function read_word(text)
  local sign, word = text:lower():match("^%s*([-+]?)(%a+)%s*$")
  local number = (word == "inf" or word == "infinity") and math.huge or word == "nan" and -(0 / 0) or nil
  return number and sign == "-" and -number or number
end

--- M.tonumber when integers
M.tonumber = is_old and tonumber or function(value, base)
  if base ~= nil then return read_digits(value, to_integer(base)) end
  if type(value) ~= "string" then return tonumber(value) end
  return read_numeral(value)
end

--- M.tonumber unless integers unless reads_inf_and_nan
M.tonumber = is_old and tonumber or function(value, base)
  if base ~= nil then return M.whole(read_digits(M.text(value) .. "", to_integer(base) * 1.0)) end
  if type(value) ~= "string" then return tonumber(value) end
  return read_numeral(value)
end

--- M.tonumber when reads_inf_and_nan unless binary_numerals
M.tonumber = is_old and tonumber or function(value, base)
  base = base == nil and 10 or to_integer(base)
  if base == 10 and type(value) ~= "string" then return tonumber(value) end
  -- C stops at a NUL, and reads digits in another base as an unsigned number.
  local text = (M.text(value) .. "\0"):match("^[\1-\255]*")
  if base == 10 then return read_word(text) or read_numeral(text) end
  local number = read_digits(base == 16 and text:gsub("^(%s*[-+]?)0[xX](%x)", "%1%2") or text, base * 1.0)
  return number and (math.abs(number) >= 2 ^ 64 and 2 ^ 64 or M.whole(number % 2 ^ 64))
end

--- M.tonumber when binary_numerals
M.tonumber = tonumber("0b1") and tonumber or function(value, base)
  base = base == nil and 10 or to_integer(base)
  if base == 10 and type(value) ~= "string" then return tonumber(value) end
  local text = M.text(value) .. ""
  if base == 10 and not text:find("^%s*[-+]?0[bB][01]") then return read_word(text) or read_numeral(text) end
  if base == 10 then return M.whole(read_digits(text:gsub("0[bB]", "", 1), 2.0)) end
  return M.whole(read_digits(base == 16 and text:gsub("^(%s*[-+]?)0[xX](%x)", "%1%2") or text, base * 1.0))
end

--- M.pow
M.pow = math.pow or function(x, y) return x ^ y end

--- M.log unless log2
M.log = math.log(4, 2) == 2 and math.log or function(x, base)
  return base == nil and math.log(x) or base == 10 and math.log10(x) or math.log(x) / math.log(base)
end

--- M.log when log2
M.log = has_integers and math.log or function(x, base)
  local fraction, exponent = math.frexp(x)
  if base == 2 and fraction == 0.5 then return exponent - 1 end
  return base == nil and math.log(x) or base == 10 and math.log10(x) or math.log(x) / math.log(base)
end

--- M.log10
M.log10 = math.log10 or function(x) return math.log(x, 10) end

--- M.cosh
M.cosh = math.cosh or function(x) return (math.exp(x) + math.exp(-x)) / 2 end

--- M.sinh
M.sinh = math.sinh or function(x)
  if math.abs(x) >= 1 then return (math.exp(x) - math.exp(-x)) / 2 end
  -- Near zero the difference of two exponentials loses its digits, so this sums the series.
  local sum = 1.0
  for n = 21, 3, -2 do sum = 1 + sum * x * x / (n * (n - 1)) end
  return x * sum
end

--- M.tanh
M.tanh = math.tanh or function(x)
  if math.abs(x) > 20 then return x / 1 > 0 and 1.0 or -1.0 end
  return M.sinh(x) / M.cosh(x)
end

--- M.frexp
M.frexp = math.frexp or function(x)
  local fraction, exponent = tonumber(x) * 1.0, 0
  while math.abs(fraction) >= 1 and fraction / 2 ~= fraction do fraction, exponent = fraction / 2, exponent + 1 end
  while math.abs(fraction) < 0.5 and fraction ~= 0 do fraction, exponent = fraction * 2, exponent - 1 end
  return fraction, exponent
end

--- M.ldexp
M.ldexp = math.ldexp or function(x, count)
  local fraction, exponent = M.frexp(x)
  exponent = exponent + count
  if fraction / 2 == fraction then return fraction end
  -- The power must neither overflow nor vanish unless the result does.
  return exponent > 0 and fraction * 2 * 2 ^ (exponent - 1) or fraction * 2 ^ exponent
end

--- M.tointeger
M.tointeger = math.tointeger or function(x)
  x = tonumber(x)
  return x and x % 1 == 0 and x >= -2 ^ 63 and x < 2 ^ 63 and x + 0 or nil
end

--- M.math_type
-- On a version without integers, a whole number is taken for one.
M.math_type = math.type or function(x)
  if type(x) ~= "number" then return nil end
  return x % 1 == 0 and x >= -2 ^ 63 and x < 2 ^ 63 and "integer" or "float"
end

--- M.ult
M.ult = math.ult or function(a, b)
  a, b = to_integer(a), to_integer(b)
  if (a < 0) == (b < 0) then return a < b end
  return b < 0
end

--- (end)
return M
