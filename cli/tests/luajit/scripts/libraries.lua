local sum = 0
for i = -300, 300 do
  local x = i * 16777259
  sum = bit.bxor(bit.rol(sum, 3), bit.ror(x, i), bit.arshift(x, i % 32)) + bit.tobit(x) + bit.bnot(i)
  sum = bit.bor(bit.lshift(sum, 1), bit.rshift(sum, 31), 0) + bit.band(x, -7)
end
print(sum)

local buffer = require("string.buffer")
local metatable = {}
local function hex(text) return (text:gsub(".", function(byte) return ("%02x"):format(byte:byte()) end)) end
local function nest(depth) return depth == 0 and {} or { nest(depth - 1) } end

show([=[
  bit.bnot(0), bit.band(2 ^ 32 + 5, "7"), bit.lshift(1, 31), bit.lshift(1, 33), bit.tobit(2.5), bit.bswap(0x12345678)
  bit.tohex(-1), bit.tohex(255, -4), bit.tohex(-1LL), bit.band(-1ULL, 3), bit.lshift(1LL, 63), bit.arshift(-8LL, 1), bit.tobit(-1ULL)
  bit.band()
  table.new, #require("table.new")(5, 5), table.new == require("table.new")
  (function(t) require("table.clear")(t) return next(t) end)({ 1, 2, x = 3 })
  require("table.nkeys")({ 1, nil, 3, x = 1 }), require("table.isempty")({ x = nil }), require("table.isempty")({ false })
  require("table.isarray")({ [2] = 1 }), require("table.isarray")({ [1.5] = 1 }), require("table.isarray")({ x = 1 })
  require("table.clone")({ 1, x = 2 }).x, getmetatable(require("table.clone")(setmetatable({}, {})))
  buffer.new():put("ab", 1.5, buffer.new():put("c")):putf("%03d", 7):skip(1):get(2, nil, 1)
  #buffer.new(100):set("abc"), "<" .. buffer.new():put("x") .. ">", tostring(buffer.new():put("y"):reset()), getmetatable(buffer.new())
  buffer.new():put(setmetatable({}, { __tostring = function() return "own" end })):tostring()
  (buffer.new():put({}))
  hex(buffer.encode({ true, "b", x = 1LL })), hex(buffer.encode(("x"):rep(300))):sub(1, 6), hex(buffer.encode(0.5))
  unpack(buffer.decode(buffer.encode({ { [0] = 1, 2, y = {} }, -1ULL, ("z"):rep(9000) == ("z"):rep(9000), 3 })), 2)
  buffer.decode("\10\2\6\7\0\0\0\2")[0], #buffer.decode(buffer.encode(("z"):rep(9000)))
  (function(b) local t = b:encode(setmetatable({ key = 1 }, metatable)):decode() return t.key, getmetatable(t) == metatable, #b end)(buffer.new({ dict = { "key" }, metatable = { metatable } }))
  buffer.encode(print)
  buffer.encode(nest(200))
  buffer.decode("\0\0")
  buffer.decode("\35a")
  buffer.decode("\31")
]=], { buffer = buffer, hex = hex, nest = nest, metatable = metatable })

show [=[
  select(2, pcall(function() assert(nil, "placed") end)), select(2, pcall(function() assert(false, 12) end))
  debug.traceback("message", nil):match("^message\nstack traceback:"), debug.traceback(false, nil)
  ("%.17g %.17g %.17g"):format(math.log(1000, 10), math.log(52.2, 56.3), math.deg(0.1))
  loadstring("#!/usr/bin/lua\nreturn debug.getinfo(1, 'l').currentline")()
  require("ffi").typeof("int int")
]=]

local function refuse(level) return error("refused", level) end
local function ask(level)
  refuse(level)
end
for level = 1, 3 do
  print(pcall(function()
    ask(level)
  end))
end
