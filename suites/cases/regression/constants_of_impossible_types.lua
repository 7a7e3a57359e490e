-- A branch that never runs is compiled too. In it, a known payload meets a type that it cannot have.
local function size(value)
  if type(value) == "table" then return value.n end
  if type(value) == "string" then return #value end
  if type(value) == "function" then return value() end
  return 1
end
local function same(a, b) return a == b and 1 or 0 end
local function pick(index, ...) return (select(index, ...)) end
local function three() return 3 end

local record, flags, words = { n = 2 }, { true, false }, { "yes", true }
local plain, sums = {}, { 0, 0, 0, 0, 0 }
for i = 1, 40000 do
  local flag, word = flags[i % 2 + 1], words[i % 2 + 1]
  sums[1] = sums[1] + size(record) + size("four") + size(three)
  sums[2] = sums[2] + size(not flag)
  sums[3] = sums[3] + same(word, word) + same(not flag, word)
  sums[4] = sums[4] + size(pick(i % 2 + 1, 7))
  sums[5] = sums[5] + size(getmetatable(plain))
end
print(table.concat(sums, " "))

--[[ output
360000 40000 60000 40000 40000
]]
