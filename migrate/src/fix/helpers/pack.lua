-- `string.pack` and its kin, for the versions without integers. Native sizes and byte order are those of x86-64.
-- luacheck: read globals to_integer
local M = {}

--- option_sizes
local option_sizes = {
  b = 1, B = 1, h = 2, H = 2, i = 4, I = 4, l = 8, L = 8, j = 8, J = 8, T = 8, f = 4, d = 8, n = 8, s = 8, z = 0, x = 1,
  X = 0, ["<"] = 0, [">"] = 0, ["="] = 0, [" "] = 0, ["!"] = 8,
}

--- read_option
-- The letter and the size of the option at a position of a format, and the position after it.
local function read_option(format, position)
  local option = format:match("^[iIsc!]%d+", position) or format:sub(position, position)
  local letter = option:sub(1, 1)
  local size = tonumber(option:sub(2)) or option_sizes[letter] or error("invalid format option '" .. option .. "'")
  if #option > 1 and letter ~= "c" and (size < 1 or size > 16) then error("integral size out of limits [1,16]") end
  return letter, size, position + #option
end

--- each_option
-- Iterates over the options that take room, each as its letter, size, alignment, and whether it is big-endian.
local function each_option(format)
  local position, most, is_big = 1, 1, false
  return function()
    while position <= #format do
      local letter, size, after = read_option(format, position)
      local model, alignment = letter, size
      if letter == "X" then model, alignment, after = read_option(format, after) end
      position = after
      if letter == "X" and model:find("[cz<>= !X]") then error("invalid next option for option 'X'") end
      if letter == "!" then most = size elseif letter:find("[<>=]") then is_big = letter == ">" end
      if letter:find("%a") then
        alignment = letter:find("[cz]") and 1 or math.min(alignment, most)
        if 16 % alignment ~= 0 then error("format asks for alignment not power of 2") end
        return letter, size, alignment, is_big
      end
    end
  end
end

--- M.string_packsize
M.string_packsize = string.packsize or function(format)
  local total = 0
  for letter, size, alignment in each_option(format) do
    if letter == "s" or letter == "z" then error("variable-length format", 2) end
    total = total + -total % alignment + size
  end
  return total
end

--- integer_bytes
-- The bytes of an integer, from the least significant one.
local function integer_bytes(x, size, is_signed)
  local bytes, least = "", is_signed and -256 ^ size / 2 or 0
  if size < 8 and (x < least or x >= least + 256 ^ size) then error("integer overflow") end
  for index = 1, size do
    local byte = (is_signed or index <= 8) and x % 256 or 0
    bytes, x = bytes .. string.char(byte), math.floor(x / 256)
  end
  return bytes
end

--- float_bytes
-- The bytes of a float, from the least significant one.
local function float_bytes(x, size)
  local digits, bias = size == 4 and 23 or 52, size == 4 and 127 or 1023
  local sign, exponent = ("%.0e"):format(x):find("^%-") and 0x8000 or 0, select(2, math.frexp(x)) - 1 + bias
  exponent = x == 0 and 1 or math.max(exponent, 1)
  local fraction = math.ldexp(math.abs(x), digits + bias - exponent)
  -- The sum rounds to even. The leading bit, and any carry, go to the exponent.
  if size == 4 then fraction = fraction + 2 ^ 52 - 2 ^ 52 end
  exponent, fraction = exponent - 1 + math.floor(fraction / 2 ^ digits), fraction % 2 ^ digits
  if x ~= x or exponent > 2 * bias then exponent, fraction = 2 * bias + 1, x ~= x and 2 ^ (digits - 1) or 0 end
  local unit = 256 ^ (size - 2)
  local top = sign + exponent * 2 ^ digits / unit + math.floor(fraction / unit)
  return integer_bytes(fraction % unit, size - 2) .. integer_bytes(top, 2)
end

--- value_bytes
local function value_bytes(value, letter, size, is_big)
  local text, bytes = letter:find("[csz]") and value .. "" or "", ""
  if letter == "c" then
    text = #text <= size and text .. ("\0"):rep(size - #text) or error("string longer than given size")
  elseif letter == "z" then
    text = text:find("\0", 1, true) and error("string contains zeros") or text .. "\0"
  elseif letter:find("[fdn]") then
    bytes = float_bytes(tonumber(value) or error("number expected, got " .. type(value)), size)
  else
    bytes = integer_bytes(letter == "s" and #text or to_integer(value), size, letter:find("[bhilj]"))
  end
  return (is_big and bytes:reverse() or bytes) .. text
end

--- M.string_pack
M.string_pack = string.pack or function(format, ...)
  local values, index, pieces, total = { ... }, 0, {}, 0
  for letter, size, alignment, is_big in each_option(format) do
    local piece = ("\0"):rep(-total % alignment + (letter == "x" and 1 or 0))
    if letter:lower() ~= "x" then
      index = index + 1
      piece = piece .. value_bytes(values[index], letter, size, is_big)
    end
    pieces[#pieces + 1], total = piece, total + #piece
  end
  return table.concat(pieces)
end

--- bytes_integer
-- The integer with these bytes, from the least significant one. An unsigned one of 64 bits wraps around.
local function bytes_integer(bytes, is_signed)
  local size = math.min(#bytes, 8)
  local x = (is_signed or size == 8) and bytes:byte(size) >= 128 and -1 or 0
  if bytes:sub(9) ~= (is_signed and x < 0 and "\255" or "\0"):rep(#bytes - 8) then error("integer does not fit") end
  for index = size, 1, -1 do
    local high, byte = x * 256, bytes:byte(index)
    x = high + byte
    if x - high ~= byte then error("the integer has more bits than a number of this version holds") end
  end
  return x
end

--- bytes_float
-- The float with these bytes, from the least significant one.
local function bytes_float(bytes)
  local digits, bias = #bytes == 4 and 23 or 52, #bytes == 4 and 127 or 1023
  local top, unit = bytes_integer(bytes:sub(-2)), 256 ^ (#bytes - 2)
  local exponent = math.floor(top % 0x8000 * unit / 2 ^ digits)
  local fraction = top * unit % 2 ^ digits + bytes_integer(bytes:sub(1, -3))
  local x = math.ldexp(exponent > 0 and fraction + 2 ^ digits or fraction, math.max(exponent, 1) - bias - digits)
  if exponent > 2 * bias then x = fraction == 0 and math.huge or -(0 / 0) end
  return top >= 0x8000 and -x or x
end

--- M.string_unpack
M.string_unpack = string.unpack or function(format, data, position)
  local values, done = {}, position == nil and 1 or to_integer(position)
  done = math.max(done < 0 and #data + done or done - 1, 0)
  if done > #data then error("initial position out of string", 2) end
  local function take(size)
    done = done + size
    return done <= #data and data:sub(done - size + 1, done) or error("data string too short")
  end
  for letter, size, alignment, is_big in each_option(format) do
    take(-done % alignment)
    local value = take(letter == "z" and (data:find("\0", done + 1, true) or math.huge) - done or size)
    local bytes = is_big and value:reverse() or value
    if letter == "z" then
      value = value:sub(1, -2)
    elseif letter == "s" then
      value = take(bytes_integer(bytes) % 2 ^ 64)
    elseif not letter:find("[cxX]") then
      value = letter:find("[fdn]") and bytes_float(bytes) or bytes_integer(bytes, letter:find("[bhilj]"))
    end
    if letter:lower() ~= "x" then values[#values + 1] = value end
  end
  values[#values + 1] = done + 1
  return M.unpack(values)
end

--- (end)
return M
