local packed = table.pack(table.unpack({ 1, 2, 3 })) --! removed-name
print(packed.n, rawlen(packed), table.concat(table.move(packed, 1, 3, 2), ",")) --! removed-name
print(("ab"):rep(3, "-"), math.log(8, 2) == 3, math.tointeger(4.0)) --! argument removed-name
print(load("return x", "=chunk", "t", { x = "given" })()) --! argument
print(("%s %s"):format(nil, true)) --! format
local text = utf8.char(104, 233, 8364, 128512) --! removed-name
print(text, utf8.len(text), utf8.offset(text, 3), utf8.offset(text, -1), utf8.codepoint(text, 1, -1)) --! removed-name
for position, code in utf8.codes(text) do print(position, code) end --! removed-name
local file = io.tmpfile()
file:write("one\n"):write("two") --! results
file:seek("set")
print(file:read("l"), file:read("a")) --! argument
print(os.execute("exit 3")) --! results
local function script(...) return arg[0] ~= nil, ... end --! vararg-table
print(script(1))
for word in ("a,b"):gmatch("[^,]*") do print(word) end --! empty-match
local proxy = setmetatable({}, { __index = { "x" }, __pairs = function() return next, { k = 1 } end })
for _, item in ipairs(proxy) do print(item) end --! metamethod
for key in pairs(proxy) do print(key) end --! metamethod
os.exit(true) --! argument
