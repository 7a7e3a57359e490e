-- The string library.
local M = {}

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

--- (end)
return M
