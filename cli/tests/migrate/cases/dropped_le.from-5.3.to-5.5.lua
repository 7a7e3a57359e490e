local Version = { __lt = function(a, b) return a.n < b.n end }
local old, new = setmetatable({ n = 1 }, Version), setmetatable({ n = 2 }, Version)
print(old <= new, old >= new) --! metamethod
local view = setmetatable({}, { __ipairs = function() return ipairs({ "x" }) end })
for _, item in ipairs(view) do print(item) end --! metamethod
print("10" + 5) --! string-arithmetic
io.write(2 ^ 4, " ", 1 / 3, " ", 7, "\n") --! number-text
collectgarbage("setpause", 150) --! argument
