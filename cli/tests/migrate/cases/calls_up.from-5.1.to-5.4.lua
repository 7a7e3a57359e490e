package.preload.shapes = function() return "module" end
print(require("shapes")) --! results
print(os.execute("exit 1"), os.execute("true") == 0) --! results
print(("a b"):gsub(" ", "%-")) --! pattern
local sparse = {}
table.insert(sparse, 3, "x") --! list-position
print(sparse[3], table.remove(sparse, 7)) --! list-position
print(math.log(8, 2) > 2.5, ("ab"):rep(2, "-"), math.max("10", 9)) --! argument number-text
print(tonumber("inf"), tonumber("0x1F", 16), tonumber(11, 2)) --! number-parsing
print(coroutine.running()) --! coroutine
local name = "unp" .. "ack"
print(_G[name]({ 1, 2 })) --! removed-name
local proxy = newproxy(true) --! removed-name
getmetatable(proxy).__len = function() return 5 end
print(#proxy)
print(1 / -0.5, 9007199254740993) --! number-text numeral
