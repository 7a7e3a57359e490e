local log = {}
local stack = setmetatable({ 1, 2, 3 }, {
  __len = function() return 1 end,
  __pairs = function() return next, {} end,
  __newindex = function(t, key, value) log[#log + 1] = key rawset(t, key, value) end,
})
print(#stack) --! metamethod
for key in pairs(stack) do print(key) end --! metamethod
table.insert(stack, 4) --! metamethod
print(table.concat(stack, " "), #log, unpack(stack)) --! metamethod removed-name
local money = setmetatable({}, { __eq = function() return true end })
print(money == {}, money ~= stack) --! metamethod
