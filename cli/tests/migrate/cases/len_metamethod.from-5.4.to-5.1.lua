-- Silent, backwards: 5.1 ignores __len on tables, and xpcall drops extra arguments.
local items = { "a", "b", "c" }
local view = setmetatable({}, { __index = items, __len = function() return #items end })
print(#view) --! metamethod
print(xpcall(function(name) return "hello " .. (name or "nobody") end, debug.traceback, "world")) --! argument
