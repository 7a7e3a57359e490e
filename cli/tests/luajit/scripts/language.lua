local closures = {}
for i = 1, 3 do
  local n = 0
  ::again::
  local captured = i * 10 + n
  closures[#closures + 1] = function() return captured end
  n = n + 1
  if n < 2 then goto again end
  for j = 1, 2 do
    if j == 1 then goto continue end
    do goto again; io.write("skipped") ::again:: end
    ::continue::
  end
  if i == 2 then goto continue end
  io.write(i, " ")
  ::continue::
end
for _, closure in ipairs(closures) do io.write(closure(), " ") end
print()

local co = coroutine.wrap(function()
  local proxy = setmetatable({}, { __index = function(_, key) return coroutine.yield(key) end })
  print(xpcall(function(a) return a, proxy.field end, print, "argument"))
  print(pcall(string.gsub, "a", ".", coroutine.yield))
end)
print(co())
co("resumed")

local firsts = 0
for _ = 1, 300 do
  for x = 0.1, 0.5, 1 do firsts = firsts + (x == 0.1 and 1 or 0) end
  for _ = 1e-20, -1 do firsts = 0 end
  for _ = 1, 2, math.huge do firsts = firsts + 1 end
end
print(firsts)

show [=[
  "\x41\z   B\u{20AC}", 0b101, 0x1p-1, 0xA.8, 1e2, tonumber("0b11"), 0/0, -(0/0)
  loadstring("local größe = 2 return größe")(), loadstring("return '\\q'", "=s")
  loadstring("goto a", "=s")
  loadstring("::a:: ::a::", "=s")
  loadstring("goto a local x ::a:: print(x)", "=s")
  loadstring("return 1.5LL", "=s")
  (function(...) return arg end)(1), math.mod, string.gfind, bit32, jit.version:find("LuaJIT 2.1", 1, true), _VERSION
  1LL, -1ULL, 0xffLL, type(1LL), 2LL ^ 62 + 1, -7LL / 2, -7LL % 2, 5LL / 0, 5ULL % 0, 2LL ^ -1, (-1LL) ^ -3, 1LL + 1.9
  1LL == 1, 1 == 1ULL, -1LL < 0, -1LL < 0ULL, 1LL == nil, 1LL == "1", rawequal(1LL + 0, 1LL + 0), tonumber(2ULL ^ 63)
  loadstring(string.dump(function() return 5ULL, -5LL end))()
  1LL + {}
  ("%d %x %s %s %5s|%a %c"):format(-1LL, -1ULL, nil, true, "a\0b", 1, 65):gsub("%z", "0"), ("%q"):format("\r\1")
  ("ab"):rep(2, "-"), ("a\0b"):match("a\0(.)"), math.log(8, 2), select(2, pcall(assert, false, {})) ~= nil
  unpack(table.move({ 1, 2, 3 }, 1, 3, 2))
  math.randomseed(7), math.random(), math.random(100), math.random(-5, 5)
  load("return x", "=s", "t", { x = "own" })(), coroutine.isyieldable(), package.searchpath("absent", "?.x")
]=]

-- Libraries tell LuaJIT by which of two values for one key a constructor keeps.
local function id(x) return x end
print(({ false, [1] = true })[1], ({ 1, 2, [2] = id(3), 4 })[2], ({ id(1), [1] = 2 })[1], ({ id(1), [1] = id(2) })[1])
print(({ [1] = 1, 2 })[1], ({ 1, [1] = 2, [1] = id(nil) or 3 })[1], ({ 1, 2, [id(1)] = nil, x = 4 })[2])
