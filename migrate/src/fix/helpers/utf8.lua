-- The utf8 library.
local M = {}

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

--- (end)
return M
