local function make() return function() end end
local first = make()
local function are_equal() return make() == make() end
local function is_first() return make() == first end
local pairs_equal, firsts = 0, 0
for _ = 1, 30000 do
  if are_equal() then pairs_equal = pairs_equal + 1 end
  if is_first() then firsts = firsts + 1 end
end
print(pairs_equal, firsts)

--[[ output 5.1
0	0
]]
--[[ output 5.2-5.3
30000	30000
]]
--[[ output 5.4-5.5
0	0
]]
