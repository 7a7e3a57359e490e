-- The sections that a helper module is made of. A heading names what its section defines, and may make it depend on
-- a rule of the old version. A section refers only to those before it, and runs on every version.
local M = {}

--- M.unpack
M.unpack = table.unpack or unpack

--- M.pack
function M.pack(...)
  return { n = select("#", ...), ... }
end

--- M.loadstring
M.loadstring = rawget(_G, "loadstring") or load

--- M.searchers
M.searchers = package.searchers or package.loaders

--- M.atan2
M.atan2 = math.atan2 or math.atan

--- M.field
-- A field of a standard library, or the helper that stands for it.
function M.field(library, key)
  local value = library[key]
  if value == nil then return M[key] end
  return value
end

--- M.method
function M.method(object, name)
  return function(...) return object[name](object, ...) end
end

--- metafield
local function metafield(value, name)
  local metatable = debug.getmetatable(value)
  return metatable and rawget(metatable, name)
end

--- is_integer
local function is_integer(x)
  return math.type ~= nil and math.type(x) == "integer"
end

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

--- M.rawlen
M.rawlen = rawget(_G, "rawlen") or function(value) return #value end

--- M.getn
function M.getn(list)
  return M.rawlen(list)
end

--- M.len unless table_len_metamethod
-- `#`, without the `__len` of a table.
function M.len(value)
  return type(value) == "table" and M.rawlen(value) or #value
end

--- M.len when table_len_metamethod
-- `#`, with the `__len` of a table.
function M.len(value)
  local handler = type(value) == "table" and metafield(value, "__len")
  if handler then return (handler(value, value)) end
  return #value
end

--- M.eq when eq_needs_same_handler
-- `==`, which uses `__eq` only if both operands have the same one.
function M.eq(a, b)
  return rawequal(a, b) or rawequal(metafield(a, "__eq"), metafield(b, "__eq")) and a == b
end

--- M.eq unless eq_needs_same_handler
-- `==`, which uses the `__eq` of either operand.
function M.eq(a, b)
  local handler = type(a) == type(b) and not rawequal(a, b) and (metafield(a, "__eq") or metafield(b, "__eq"))
  if handler then return not not handler(a, b) end
  return a == b
end

--- M.lt
function M.lt(a, b)
  local handler = metafield(a, "__lt") or metafield(b, "__lt")
  if handler then return not not handler(a, b) end
  return a < b
end

--- M.gt
function M.gt(a, b)
  return M.lt(b, a)
end

--- M.le
-- `<=`, which falls back on `__lt`.
function M.le(a, b)
  local handler = metafield(a, "__le") or metafield(b, "__le")
  if handler then return not not handler(a, b) end
  if metafield(a, "__lt") or metafield(b, "__lt") then return not M.lt(b, a) end
  return a <= b
end

--- M.ge
function M.ge(a, b)
  return M.le(b, a)
end

--- M.pairs unless pairs_metamethod
-- `pairs`, without `__pairs`.
function M.pairs(t)
  return next, t, nil
end

--- M.pairs when pairs_metamethod
-- `pairs`, with `__pairs`.
function M.pairs(t)
  local step, state, first = (metafield(t, "__pairs") or pairs)(t)
  return step, state, first
end

--- next_item unless iterates_any_value
-- The step of `ipairs`, without `__index`.
local function next_item(list, index)
  local item = rawget(list, index + 1)
  if item ~= nil then return index + 1, item end
end

--- next_item when iterates_any_value
-- The step of `ipairs`, with `__index`.
local function next_item(list, index)
  local item = list[index + 1]
  if item ~= nil then return index + 1, item end
end

--- M.ipairs unless any_ipairs_metamethod
function M.ipairs(list)
  return next_item, list, 0
end

--- M.ipairs when any_ipairs_metamethod
function M.ipairs(list)
  local handler = metafield(list, "__ipairs")
  if handler then return handler(list) end
  return next_item, list, 0
end

--- get_item unless table_metamethods
local get_item = rawget

--- get_item when table_metamethods
local function get_item(list, index)
  return list[index]
end

--- set_item unless table_metamethods
local set_item = rawset

--- set_item when table_metamethods
local function set_item(list, index, item)
  list[index] = item
end

--- M.insert
function M.insert(list, ...)
  local position, item = ...
  local size = M.len(list)
  if select("#", ...) == 1 then position, item = size + 1, position end
  for index = size, position, -1 do set_item(list, index + 1, get_item(list, index)) end
  set_item(list, position, item)
end

--- M.remove
function M.remove(list, position)
  local size = M.len(list)
  position = position or size
  if position < 1 or position > size then return end
  local item = get_item(list, position)
  for index = position, size - 1 do set_item(list, index, get_item(list, index + 1)) end
  set_item(list, size, nil)
  return item
end

--- M.concat
function M.concat(list, separator, first, last)
  local items = {}
  first, last = first or 1, last or M.len(list)
  for index = first, last do items[index] = M.text(get_item(list, index)) end
  return table.concat(items, separator, first, last)
end

--- M.unpack_list
function M.unpack_list(list, first, last)
  local items = {}
  first, last = first or 1, last or M.len(list)
  for index = first, last do items[index] = get_item(list, index) end
  return M.unpack(items, first, last)
end

--- M.maxn
function M.maxn(t)
  local largest = 0
  for key in next, t do
    if type(key) == "number" and key > largest then largest = key end
  end
  return largest
end

--- M.last
-- `#`, but of a list with holes the position of its last item.
function M.last(value)
  local last = M.len(value)
  if type(value) ~= "table" or metafield(value, "__len") then return last end
  for key in next, value do
    if type(key) == "number" and key > last and key % 1 == 0 then last = key end
  end
  return last
end

--- M.unpack_all
function M.unpack_all(list, first, last)
  return M.unpack(list, first or 1, last or M.last(list))
end

--- M.foreach
function M.foreach(t, visit)
  for key, value in next, t do
    local result = visit(key, value)
    if result ~= nil then return result end
  end
end

--- M.foreachi
function M.foreachi(list, visit)
  for index = 1, M.rawlen(list) do
    local result = visit(index, rawget(list, index))
    if result ~= nil then return result end
  end
end

--- M.move
M.move = table.move or function(source, first, last, to, target)
  target = target or source
  local from, limit, step = 0, last - first, 1
  if to > first then from, limit, step = limit, from, -1 end
  for offset = from, limit, step do target[to + offset] = source[first + offset] end
  return target
end

--- M.create
M.create = table.create or function() return {} end

--- M.rep
function M.rep(text, count, separator)
  return count < 1 and "" or (text .. (separator or "")):rep(count - 1) .. text
end

--- skips_match when empty_match_after_match
-- An empty match counts even right after another match.
local function skips_match()
  return false
end

--- skips_match unless empty_match_after_match
-- An empty match does not count right after another match.
local function skips_match(last, last_before)
  return last == last_before
end

--- each_match
-- Iterates over the matches, each as its first and last position and then its captures.
local function each_match(text, pattern)
  local position, last_before = 1, nil
  return function()
    while position <= #text + 1 do
      local match = { string.find(text, pattern, position) }
      if not match[1] then return nil end
      position = math.max(match[1], match[2]) + 1
      if not skips_match(match[2], last_before) then
        last_before = match[2]
        match[3] = match[3] or text:sub(match[1], match[2])
        return match
      end
    end
  end
end

--- M.gmatch
function M.gmatch(text, pattern)
  local step = each_match(tostring(text), (pattern:gsub("^%^", "%%^")))
  return function()
    local match = step()
    if match then return M.unpack(match, 3) end
  end
end

--- M.gsub
function M.gsub(text, pattern, replacement, limit)
  text = tostring(text)
  local pieces, count, done = {}, 0, 0
  for match in each_match(text, pattern) do
    if count >= (limit or math.huge) then break end
    local found, piece = text:sub(match[1], match[2]), nil
    if type(replacement) == "function" then
      piece = replacement(M.unpack(match, 3))
    elseif type(replacement) == "table" then
      piece = replacement[match[3]]
    else
      piece = M.text(replacement):gsub("%%(.)", function(escape)
        if not escape:find("%d") then return escape end
        return escape == "0" and found or assert(match[escape + 2], "invalid capture index")
      end)
    end
    count = count + 1
    pieces[count], done = text:sub(done + 1, match[1] - 1) .. M.text(piece or found), match[2]
    if pattern:sub(1, 1) == "^" then break end
  end
  return table.concat(pieces) .. text:sub(done + 1), count
end

--- M.replacement
-- Drops each `%` that escapes what needs no escape.
function M.replacement(text, ...)
  if type(text) ~= "string" then return text, ... end
  return text:gsub("%%(.)", function(escape) return escape:match("[^%%%d]") end), ...
end

--- M.utf8
M.utf8 = {}

--- M.utf8.charpattern
M.utf8.charpattern = "[%z\1-\127\194-\253][\128-\191]*"

--- M.utf8.char
function M.utf8.char(...)
  local characters = { ... }
  for index, code in ipairs(characters) do
    local tail, room = "", code < 128 and 128 or 64
    while code >= room do
      tail, code, room = string.char(128 + code % 64) .. tail, math.floor(code / 64), math.floor(room / 2)
    end
    characters[index] = string.char(tail == "" and code or 256 - 2 * room + code) .. tail
  end
  return table.concat(characters)
end

--- decode_utf8
-- The code of the character at a position, and the position after it; nil if it is not valid.
local function decode_utf8(text, position)
  local first = text:byte(position)
  if first < 128 then return first, position + 1 end
  local size = first >= 240 and 4 or first >= 224 and 3 or 2
  local code, character = first % 2 ^ (7 - size), text:sub(position, position + size - 1)
  for index = 2, #character do code = code * 64 + character:byte(index) % 64 end
  if code > 1114111 or M.utf8.char(code) ~= character then return nil end
  return math.floor(code), position + size
end

--- from_start
local function from_start(text, position)
  return position < 0 and #text + position + 1 or position
end

--- M.utf8.len
function M.utf8.len(text, first, last)
  local count, position = 0, from_start(text, first or 1)
  while position <= from_start(text, last or -1) do
    local code, after = decode_utf8(text, position)
    if not code then return nil, position end
    count, position = count + 1, after
  end
  return count
end

--- M.utf8.codepoint
function M.utf8.codepoint(text, first, last)
  local codes, position = {}, from_start(text, first or 1)
  last = from_start(text, last or position)
  while position <= last do
    codes[#codes + 1], position = decode_utf8(text, position)
    if not position then error("invalid UTF-8 code", 2) end
  end
  return M.unpack(codes)
end

--- M.utf8.codes
function M.utf8.codes(text)
  local position = 1
  return function()
    if position > #text then return nil end
    local start, code = position, nil
    code, position = decode_utf8(text, start)
    return start, code or error("invalid UTF-8 code", 2)
  end
end

--- M.utf8.offset
function M.utf8.offset(text, count, position)
  position = from_start(text, position or (count >= 0 and 1 or #text + 1))
  local step = count > 0 and 1 or -1
  if count == 0 then position = position + 1 end
  for _ = 1, count > 0 and count - 1 or math.max(-count, 1) do
    repeat position = position + step until position < 1 or not text:find("^[\128-\191]", position)
    if position < 1 or position > #text + 1 then return nil end
  end
  return position
end

--- environment_of
-- The index and the value of a function's upvalue `_ENV`. One that uses no global has none.
local function environment_of(f)
  for index = 1, math.huge do
    local name, value = debug.getupvalue(f, index)
    if not name then return nil end
    if name == "_ENV" then return index, value end
  end
end

--- environments
local environments = setmetatable({}, { __mode = "k" })

--- M.setfenv
M.setfenv = rawget(_G, "setfenv") or function(f, environment)
  if type(f) == "number" then f = debug.getinfo(f + 1, "f").func end
  local index = environment_of(f)
  -- A fresh upvalue leaves alone the functions that shared the old one.
  if index then debug.upvaluejoin(f, index, function() return environment end, 1) end
  environments[f] = environment
  return f
end

--- M.getfenv
M.getfenv = rawget(_G, "getfenv") or function(f)
  if f == 0 then return _G end
  if type(f) ~= "function" then f = debug.getinfo((f or 1) + 1, "f").func end
  local _, environment = environment_of(f)
  return environment or environments[f] or _G
end

--- M.module
M.module = rawget(_G, "module") or function(name, ...)
  local module = package.loaded[name]
  if type(module) ~= "table" then
    module = _G
    for part in name:gmatch("[^.]+") do
      if rawget(module, part) == nil then module[part] = {} end
      module = module[part]
    end
    package.loaded[name] = module
  end
  if module._NAME == nil then module._M, module._NAME, module._PACKAGE = module, name, name:match("^.*%.") or "" end
  M.setfenv(2, module)
  for _, option in ipairs({ ... }) do
    if type(option) == "function" then option(module) end
  end
end

--- M.seeall
function M.seeall(module)
  local metatable = getmetatable(module) or {}
  metatable.__index = _G
  setmetatable(module, metatable)
end

--- M.searchpath
M.searchpath = package.searchpath or function(name, path, dot, slash)
  if dot ~= "" then name = name:gsub((dot or "."):gsub("%p", "%%%0"), slash or package.config:sub(1, 1)) end
  local tried = {}
  for template in path:gmatch("[^;]+") do
    local candidate = template:gsub("%?", function() return name end)
    local file = io.open(candidate)
    if file then
      file:close()
      return candidate
    end
    tried[#tried + 1] = "no file '" .. candidate .. "'"
  end
  return nil, table.concat(tried, "\n\t")
end

--- M.load
-- `load`, with a string, a mode and an environment.
function M.load(chunk, name, mode, ...)
  if not rawget(_G, "setfenv") then return load(chunk, name, mode, ...) end
  if type(chunk) == "function" then
    local pieces = {}
    for piece in chunk do
      if piece == "" then break end
      pieces[#pieces + 1] = piece
    end
    chunk, name = table.concat(pieces), name or "=(load)"
  end
  local kind = chunk:byte() == 27 and "binary" or "text"
  if mode and not mode:find(kind:sub(1, 1)) then
    return nil, "attempt to load a " .. kind .. " chunk (mode is '" .. mode .. "')"
  end
  local f, problem = loadstring(chunk, name)
  if not f then return nil, problem end
  return ... and setfenv(f, (...)) or f
end

--- M.loadfile
function M.loadfile(path, mode, ...)
  if not rawget(_G, "setfenv") then return loadfile(path, mode, ...) end
  local file = path and io.open(path, "rb")
  if not file then return loadfile(path) end
  local text = file:read("*a")
  file:close()
  return M.load(text:gsub("^#[^\n]*", ""), "@" .. path, mode, ...)
end

--- M.xpcall
function M.xpcall(f, handler, ...)
  local arguments = M.pack(...)
  return xpcall(function() return f(M.unpack(arguments, 1, arguments.n)) end, handler)
end

--- M.closing
-- Runs `body`, and then closes `value` as `<close>` does, whether or not there is an error.
function M.closing(value, body)
  local close = value and (metafield(value, "__close") or io.type(value) and function() pcall(io.close, value) end)
  if value and not close then error("variable got a non-closable value", 2) end
  local results = M.pack(pcall(body))
  if close then close(value, not results[1] and results[2] or nil) end
  if not results[1] then error(results[2], 0) end
  return M.unpack(results, 2, results.n)
end

--- M.range
-- The values of a numeric `for` that compares each with its limit, and so accepts a step of zero.
function M.range(start, limit, step)
  step = step or 1
  local value = start - step
  return function()
    value = value + step
    if step > 0 and value <= limit or step <= 0 and limit <= value then return value end
  end
end

--- M.assert when integers
-- `assert`, whose message may be any value.
function M.assert(...)
  local value, message = ...
  if not value and message ~= nil then error(message, 0) end
  return assert(...)
end

--- M.lua_function
function M.lua_function(f)
  return function(...) return f(...) end
end

--- M.running unless running_reports_main
function M.running()
  local thread, is_main = coroutine.running()
  if is_main then return nil end
  return thread
end

--- M.isyieldable
M.isyieldable = coroutine.isyieldable or function()
  local thread, is_main = coroutine.running()
  return thread ~= nil and not is_main
end

--- M.newproxy
-- Where there is no `newproxy`, a table has all the metamethods that a userdata was needed for.
M.newproxy = rawget(_G, "newproxy") or function(model)
  -- An object is finalised only if `__gc` is there when its metatable is set.
  return setmetatable({}, model == true and { __gc = function() end } or model and getmetatable(model) or nil)
end

--- M.gcinfo
function M.gcinfo()
  return math.floor(collectgarbage("count"))
end

--- M.collectgarbage
-- Tunes the collector where the version has the option. Elsewhere it keeps its own settings.
function M.collectgarbage(option, ...)
  local ok, result = pcall(collectgarbage, option, ...)
  if not ok then ok, result = pcall(collectgarbage, "param", option:match("^set(.*)"), ...) end
  return ok and result or 0
end

--- M.execute unless describes_exit
-- `os.execute`, which returns the status as the system gives it.
function M.execute(command)
  local ok, how, code = os.execute(command)
  if type(ok) == "number" then return ok end
  if not command then return ok and 1 or 0 end
  return how == "exit" and package.config:sub(1, 1) == "/" and code * 256 or code
end

--- M.execute when describes_exit
-- `os.execute`, which returns how the command ended.
function M.execute(command)
  local status, how, code = os.execute(command)
  if not command then return status ~= 0 and status end
  if type(status) ~= "number" then return status, how, code end
  if package.config:sub(1, 1) ~= "/" then return status == 0 or nil, "exit", status end
  if status % 128 ~= 0 then return nil, "signal", status % 128 end
  return status == 0 or nil, "exit", math.floor(status / 256)
end

--- M.close
-- `close`, which does not tell how the command of a pipe ended.
function M.close(file)
  local ok, problem, code = io.close(file or io.output())
  if ok or problem == "exit" or problem == "signal" then return true end
  return ok, problem, code
end

--- M.write
-- `file:write`, which returns the file.
function M.write(file, ...)
  local ok, problem, code = file:write(...)
  if not ok then return ok, problem, code end
  return file
end

--- M.write_output
function M.write_output(...)
  return M.write(io.output(), ...)
end

--- M.status
function M.status(code, ...)
  return code == true and 0 or code == false and 1 or code, ...
end

--- M.difftime
function M.difftime(later, earlier)
  return os.difftime(later, earlier or 0)
end

--- M.time unless integers
-- `os.time`, which cuts off fractions and leaves its table alone.
function M.time(date)
  if not date then return os.time() end
  local copy = {}
  for field in ("year month day hour min sec isdst"):gmatch("%a+") do copy[field] = M.trunc(date[field]) end
  return os.time(copy)
end

--- M.starred
function M.starred(format, ...)
  return type(format) == "string" and format:gsub("^%*?", "*") or format, ...
end

--- M.mode
-- What the C library makes of a mode for `io.open`.
function M.mode(mode)
  return mode and mode:sub(1, 1) .. (mode:match("%+") or "") .. (mode:match("b") or "")
end

--- (end)
return M
