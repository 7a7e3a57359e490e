-- Native code takes the methods of a userdata for constants, so it must notice each way to change them.
local file, other = io.tmpfile(), io.tmpfile()
local original = getmetatable(file)
local first = { __index = { name = function() return 1 end } }
local second = { __index = setmetatable({}, { __index = { name = function() return 10 end } }) }
debug.setmetatable(file, first)
debug.setmetatable(other, second)

local changes = {
  [3000] = function() first.__index.name = function() return 2 end end,
  [6000] = function() second.__index.name = function() return 20 end end,
  [9000] = function() debug.setmetatable(file, second) end,
  [12000] = function() second.__index = function() return function() return 30 end end end,
  [15000] = function() other = { name = function() return 100 end } end,
}
local function name_of(object) return object:name() end
local sum = 0
for turn = 1, 18000 do
  sum = sum + file:name() + name_of(other) + name_of(file)
  if changes[turn] then changes[turn]() end
end
print(sum)
debug.setmetatable(file, original)

--[[ output
1080000
]]
