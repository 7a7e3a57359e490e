-- An inline cache takes a shape during a major collection, from a table that dies before it is scanned. If the shape
-- were swept, its number would soon stand for other keys.
local load = loadstring or load
local function record(key) return load("return { " .. key .. " = 'value of " .. key .. "' }")() end
local function price(item) return item.price end

local list = {}
for i = 1, 50000 do list[i] = {} end
list[50000] = record("price")
if _VERSION >= "Lua 5.4" then collectgarbage("incremental") end
collectgarbage()
collectgarbage()
collectgarbage("stop")
-- Shapes are swept only once there are thousands.
for i = 1, 3000 do record("old" .. i) end
collectgarbage("step")
print(price(table.remove(list)))
repeat until collectgarbage("step")
print(price(record("colour")))

--[[ output
value of price
nil
]]
