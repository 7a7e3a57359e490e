-- The utf8 library.
-- luacheck: read globals is_old to_integer
local M = {}

--- old_utf8 when integers
local old_utf8 = is_old and utf8 or {}

--- M.utf8 when integers
M.utf8 = {}

--- M.utf8.charpattern when integers unless utf8_lax_mode
M.utf8.charpattern = old_utf8.charpattern or "[^\128-\193\245-\255][\128-\191]*"

--- M.utf8.charpattern when utf8_lax_mode
M.utf8.charpattern = old_utf8.charpattern or "[^\128-\193\254\255][\128-\191]*"

--- is_code when integers unless utf8_lax_mode
local function is_code(code)
  return code >= 0 and code <= 0x10ffff
end

--- is_code when utf8_lax_mode
local function is_code(code, is_lax)
  return code >= 0 and code <= (is_lax and 0x7fffffff or 0x10ffff) and (is_lax or code < 0xd800 or code > 0xdfff)
end

--- encode_utf8 when integers
local function encode_utf8(code)
  if code < 128 then return string.char(code) end
  local tail, room = "", 64
  while code >= room do tail, code, room = string.char(128 + code % 64) .. tail, math.floor(code / 64), room / 2 end
  return string.char(256 - 2 * room + code) .. tail
end

--- M.utf8.char when integers
M.utf8.char = old_utf8.char or function(...)
  local characters = { ... }
  for index = 1, select("#", ...) do
    local code = to_integer(characters[index])
    characters[index] = is_code(code, true) and encode_utf8(code) or error("value out of range", 2)
  end
  return table.concat(characters)
end

--- decode_utf8 when integers
-- The code of the character at a position, and the position after it; nil if it is not valid.
local function decode_utf8(text, position, is_lax)
  local first = text:byte(position)
  if first < 128 then return first, position + 1 end
  local size = first >= 252 and 6 or first >= 248 and 5 or first >= 240 and 4 or first >= 224 and 3 or 2
  local code, character = math.floor(first % 2 ^ (7 - size)), text:sub(position, position + size - 1)
  for index = 2, #character do code = code * 64 + character:byte(index) % 64 end
  if is_code(code, is_lax) and encode_utf8(code) == character then return code, position + size end
end

--- from_start when integers
local function from_start(text, position, default)
  position = position == nil and default or to_integer(position)
  return position < 0 and math.max(#text + position + 1, 0) or position
end

--- M.utf8.len when integers
M.utf8.len = old_utf8.len or function(text, first, last, is_lax)
  text = text .. ""
  local count, position, limit = 0, from_start(text, first, 1), from_start(text, last, -1)
  if position < 1 or position > #text + 1 or limit > #text then error("position out of bounds", 2) end
  while position <= limit do
    local code, after = decode_utf8(text, position, is_lax)
    if not code then return nil, position end
    count, position = count + 1, after
  end
  return count
end

--- M.utf8.codepoint when integers
M.utf8.codepoint = old_utf8.codepoint or function(text, first, last, is_lax)
  text = text .. ""
  local codes, position = {}, from_start(text, first, 1)
  last = from_start(text, last, position)
  if position < 1 or last > #text then error("position out of bounds", 2) end
  while position <= last do
    codes[#codes + 1], position = decode_utf8(text, position, is_lax)
    if not position then error("invalid UTF-8 code", 2) end
  end
  return M.unpack(codes)
end

--- continues_utf8 when integers
local function continues_utf8(text, position)
  return position >= 1 and text:find("^[\128-\191]", position)
end

--- M.utf8.codes when integers
M.utf8.codes = old_utf8.codes or function(subject, is_lax)
  return function(text, before)
    local position = before + 1
    while before > 0 and continues_utf8(text, position) do position = position + 1 end
    if position > #text then return end
    local code, after = decode_utf8(text, position, is_lax)
    if not code or continues_utf8(text, after) then error("invalid UTF-8 code", 2) end
    return position, code
  end, subject .. "", 0
end

--- find_character when integers
local function find_character(text, count, start)
  local position, step = from_start(text, start, count >= 0 and 1 or #text + 1), count > 0 and 1 or -1
  if position < 1 or position > #text + 1 then error("position out of bounds") end
  if count ~= 0 and continues_utf8(text, position) then error("initial position is a continuation byte") end
  if count == 0 then position, count = position + 1, -1 end
  for _ = 1, count > 0 and count - 1 or -count do
    repeat position = position + step until position <= 1 or not continues_utf8(text, position)
    if position < 1 or position > #text + 1 then return nil end
  end
  return position
end

--- M.utf8.offset when integers unless utf8_offset_gives_end
M.utf8.offset = old_utf8.offset or function(text, count, start)
  return find_character(text .. "", to_integer(count), start)
end

--- M.utf8.offset when utf8_offset_gives_end
M.utf8.offset = old_utf8.offset or function(text, count, start)
  text = text .. ""
  local position = find_character(text, to_integer(count), start)
  if not position then return nil end
  if continues_utf8(text, position) then error("initial position is a continuation byte", 2) end
  return position, select(2, text:find("^[\192-\255][\128-\191]*", position)) or position
end

--- (end)
return M
