-- Lays a file out in the ways that people do. The text comes with two spaces for each level, and without comments.

local random = require "random"

local layout = {}

local COMMENTS = { " -- unpack(t) // 2", " --[[ setfenv(1, {}) ]]", " -- it's goto", " --[=[ module(...)\n]=]", " --" }

-- Replaces `percent` in a hundred of the matches of `pattern` with what `change` makes of them.
local function sometimes(text, pattern, percent, change)
  return (text:gsub(pattern, function(match) return random.chance(percent) and change(match) end))
end

local function join_lines(text)
  return sometimes(text, "\n *", random.pick { 30, 100 }, function() return " " end)
end

local function add_comments(text)
  return sometimes(text, "[^\n]+", 25, function(line)
    return not line:find("--", 1, true) and line .. random.pick(COMMENTS)
  end)
end

-- Spreads arguments and operands over lines. Strings are matched too, so as to be passed over.
local function break_lines(text)
  local outside = false
  return (text:gsub('[^"]*"?', function(piece)
    outside = not outside
    if not outside then return piece end
    return sometimes(piece, "[,+*/&|] ", 12, function(match)
      return match:sub(1, 1) .. random.pick { "\n    ", " -- next\n    ", " --[=[ here ]=] ", "" }
    end)
  end))
end

local function use_tabs(text)
  return (text:gsub("\n +", function(margin) return "\n" .. ("\t"):rep(#margin // 2) end))
end

function layout.vary(text, is_script)
  if random.chance(12) then text = join_lines(text) end
  if random.chance(15) and not text:find("[==[", 1, true) then text = break_lines(text) end
  if random.chance(20) then text = add_comments(text) end
  if random.chance(20) then text = use_tabs(text) end
  if random.chance(20) then text = "-- A generated file.\n--[[ Its licence\ngoes here. ]]\n\n" .. text end
  if is_script and random.chance(20) then text = "#!/usr/bin/env lua\n" .. text end
  if random.chance(10) then text = text:gsub("\n$", "") end
  if random.chance(10) then text = text:gsub("\n", "\r\n") end
  return text
end

return layout
