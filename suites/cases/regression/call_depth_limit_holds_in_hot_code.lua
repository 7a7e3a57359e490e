-- 5.1 limits the number of nested calls, however small their frames are.
local function depth(n) if n == 0 then return 0 end return 1 + depth(n - 1) end
for _ = 1, 3000 do depth(100) end
local finished, result = pcall(depth, 100000)
print(finished, finished and result or result:match("stack overflow"))

--[[ output 5.1
false	stack overflow
]]
--[[ output 5.2-5.5
true	100000
]]
