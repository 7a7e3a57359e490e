-- Puts an operand in parentheses only where it needs them, so that a fix has to mind precedence itself.
-- Binary operators have a space on each side, and short strings are in double quotes.

local precedence = {}

local LEVELS = {
  ["or"] = 1, ["and"] = 2, ["<"] = 3, [">"] = 3, ["<="] = 3, [">="] = 3, ["=="] = 3, ["~="] = 3,
  ["|"] = 4, ["~"] = 5, ["&"] = 6, ["<<"] = 7, [">>"] = 7, [".."] = 8, ["+"] = 9, ["-"] = 9,
  ["*"] = 10, ["/"] = 10, ["//"] = 10, ["%"] = 10, ["not"] = 11, ["^"] = 12,
}
local UNARY, LITERAL, PREFIX = 11, 13, 14

local function level_of(text)
  local outline = text:gsub('"[^"]*"', '""'):gsub("%b()", "()"):gsub("%b{}", "{}"):gsub("%b[]", "[]")
  local level = outline:find("^[-#~]") and UNARY or outline:find('^[%d"{[]') and LITERAL or PREFIX
  for word in outline:gmatch("%S+") do
    level = math.min(level, LEVELS[word] or PREFIX)
  end
  return level
end

local function level_needed(before, after)
  if after:find("^[:[]") or after:find("^%.%a") then return PREFIX end
  local left = before:find("[-#~]$") and UNARY or LEVELS[before:match("([^%s(]+) $")] or 0
  local operator = after:match("^ (%S+) ")
  local right = LEVELS[operator] or 0
  return math.max(left + 1, operator == "^" and right + 1 or right)
end

-- `text`, fit to stand between `before` and `after`.
function precedence.fit(text, before, after)
  return level_of(text) < level_needed(before, after) and "(" .. text .. ")" or text
end

return precedence
