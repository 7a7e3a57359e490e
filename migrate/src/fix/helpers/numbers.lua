-- Arithmetic, and numbers as text.
-- luacheck: read globals is_integer
local M = {}

--- convert_numbers
local function convert_numbers(convert, ...)
  local values = M.pack(...)
  for i = 1, values.n do
    if type(values[i]) == "number" then values[i] = convert(values[i]) end
  end
  return M.unpack(values, 1, values.n)
end

--- float_digits unless floats_round_trip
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
  if is_integer(x) then return ("%d"):format(x) end
  return not math.type and x % 1 == 0 and ("%.0f"):format(x)
end

--- M.float_text when integers
function M.float_text(x, ...)
  if type(x) ~= "number" then return x, ... end
  local text = float_digits(x)
  return text:find("^-?%d+$") and text .. ".0" or text, ...
end

--- M.digits when integers
-- Turns numbers into the text that `write` gave them. Other values pass through.
function M.digits(...)
  return convert_numbers(function(x) return integer_digits(x) or float_digits(x) end, ...)
end

--- M.text when integers
-- Turns numbers into the text that they had. Other values pass through.
function M.text(...)
  return convert_numbers(function(x) return integer_digits(x) or M.float_text(x) end, ...)
end

--- M.text unless integers
-- Turns numbers into the text that they had. Other values pass through.
function M.text(...)
  return convert_numbers(float_digits, ...)
end

--- M.tostring
function M.tostring(value, ...)
  return tostring(value), ...
end

--- M.trunc
-- Cuts off the fraction of a number that is given for an integer.
function M.trunc(x, ...)
  if type(x) ~= "number" then return x, ... end
  return x < 0 and math.ceil(x) or math.floor(x), ...
end

--- control_escape unless quotes_control_characters
local function control_escape(character)
  return character == "\r" and "\\r" or character == "\0" and "\\000" or character
end

--- control_escape when quotes_control_characters
local function control_escape(character, precedes_digit)
  return (precedes_digit and "\\%03d" or "\\%d"):format(character:byte())
end

--- quoted
local function quoted(text)
  local inside = text:gsub('([%c"\\])(%d?)', function(character, digit)
    return (character:find('[\n"\\]') and "\\" .. character or control_escape(character, digit ~= "")) .. digit
  end)
  return '"' .. inside .. '"'
end

--- M.format
function M.format(format, ...)
  local values, index = M.pack(...), 0
  format = format:gsub("%%[-+ #%d.]*(.)", function(letter)
    if letter ~= "%" then index = index + 1 end
    if letter == "s" then values[index] = tostring((M.text(values[index]))) end
    if letter:find("[cdiouxX]") then values[index] = M.trunc(values[index]) end
    if letter == "q" and type(values[index]) == "string" then
      values[index] = quoted(values[index])
      return "%s"
    end
  end)
  return format:format(M.unpack(values, 1, values.n))
end

--- M.number
function M.number(x, ...)
  return type(x) == "string" and tonumber(x) or x, ...
end

--- M.float
function M.float(x)
  return type(x) == "string" and tonumber(x) and tonumber(x) + 0.0 or x
end

--- whole
-- A result on floats, as an integer where it is one.
local function whole(x)
  return math.tointeger and math.tointeger(x) or x
end

--- M.add
function M.add(a, b)
  return is_integer(a) and is_integer(b) and whole(a + 0.0 + b) or a + b
end

--- M.sub
function M.sub(a, b)
  return is_integer(a) and is_integer(b) and whole(a + 0.0 - b) or a - b
end

--- M.mul
-- Multiplies as floats do, which round where integers would wrap.
function M.mul(a, b)
  return is_integer(a) and is_integer(b) and whole(a * 1.0 * b) or a * b
end

--- M.mod when floored_modulo
function M.mod(a, b)
  if not math.type or type(a) ~= "number" or type(b) ~= "number" then return a % b end
  local remainder = a - math.floor(a / b) * 1.0 * b
  return is_integer(a) and is_integer(b) and whole(remainder) or remainder
end

--- M.mod unless floored_modulo
function M.mod(a, b)
  if type(a) ~= "number" or type(b) ~= "number" then return a % b end
  local remainder = math.fmod(a, b)
  return remainder ~= 0 and (remainder < 0) ~= (b < 0) and remainder + b or remainder
end

--- M.idiv
function M.idiv(a, b)
  return math.floor(a / b)
end

--- read_float unless integers
-- Reads a numeral as a float, so that a long one is rounded.
local function read_float(text)
  local number = tonumber(text)
  return is_integer(number) and whole(tonumber(text:match("%S+") .. ".0")) or number
end

--- read_float when integers
local read_float = tonumber

--- M.tonumber unless reads_inf_and_nan
function M.tonumber(value, base)
  if base then return tonumber(tostring(value), base) end
  if type(value) ~= "string" then return tonumber(value) end
  return not value:find("[nN%z]") and read_float(value) or nil
end

--- M.tonumber when reads_inf_and_nan
function M.tonumber(value, base)
  if not rawget(_G, "rawlen") then return tonumber(value, base) end
  if base and base ~= 10 then
    local digits = tostring(value)
    return tonumber(base == 16 and digits:gsub("^(%s*-?)0[xX]", "%1") or digits, base)
  end
  if type(value) ~= "string" then return tonumber(value) end
  local sign, word = value:lower():match("^%s*([-+]?)(%a+)%s*$")
  local number = (word == "inf" or word == "infinity") and math.huge or word == "nan" and -(0 / 0)
  if number then return sign == "-" and -number or number end
  return read_float(value:match("^[^%z]*"))
end

--- M.pow
function M.pow(x, y)
  return x ^ y
end

--- M.log
function M.log(x, base)
  if rawget(_G, "rawlen") or not base then return math.log(x, base) end
  return base == 10 and math.log10(x) or math.log(x) / math.log(base)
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
  if math.abs(x) > 20 then return x > 0 and 1.0 or -1.0 end
  return M.sinh(x) / M.cosh(x)
end

--- M.tointeger
M.tointeger = math.tointeger or function(x)
  x = tonumber(x)
  return x and x % 1 == 0 and x >= -2 ^ 63 and x < 2 ^ 63 and x or nil
end

--- (end)
return M
