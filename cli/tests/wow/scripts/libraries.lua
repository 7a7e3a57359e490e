local arg = "outer"
is("outer", (function(...) return arg end)(1))
is("true 1 2", xpcall(function(...) return ... end, error, 1, 2))
is("nil nil nil nil nil nil nil nil nil nil", io, os, package, debug, require, module, dofile, load, utf8, math.randomseed)
assert(loadstring and getfenv and newproxy and gcinfo and string.gfind and table.maxn and date and time and difftime)

is("b c a", format("%2$s %s %1$s", "a", "b", "c"))
is("0010", format("%10$04d", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10))
is("0 0 1.50 +1", format("%d %i", nil), format("%.2F", 1.5), format("%++++++++d", 1))
is("2147483647 -2147483648 100000000", format("%d %d %x", 2 ^ 31 - 1, -2 ^ 31, 2 ^ 32))
fails("integer overflow attempting to store 2147483648", format, "%d", 2 ^ 31)
fails("too long", format, "%100$d", 1)
fails("too long", format, "%" .. ("-"):rep(17) .. "d", 1)
fails("got no value", format, "%f")
fails("got nil", format, "%s", nil)

for _ = 1, 3 do
  is("4294967295 1 7 0 4294967294", bit.bnot(0), bit.band(7, 3, 1), bit.bor(1, 2, 4), bit.bxor(5, 5), bit.band(-2, -1))
  is("2147483648 1 -1 -1 5", bit.lshift(1, 31), bit.rshift(-1, 31), bit.arshift(-1, 4), bit.mod(-7, 3), bit.bor(2 ^ 32 + 5))
end
is("nil nil", bit.tobit, bit.tohex)
fails("zero", bit.mod, 1, 0)

is("a  b c", strsplit(",;", "a,;b;c"))
is("a b,c", (","):split("a,b,c", 2))
is("1 a", select("#", strsplit(",", "")), strsplit(",", "a\0,b"))
is("3 9000", #strsplittable(".", "1.2."), #strsplittable(",", (","):rep(8999)))
is("a-1 a1 [x y] [x]", strjoin("-", "a", 1), strconcat("a", 1), "[" .. strtrim("\t x y\r\n") .. "]", ("[%s]"):format(("-x+"):trim("+-")))
is("0 4 0 -1", #strtrim("  "), strlenutf8("Ünï€"), strcmputf8i("ÄÖ", "äö"), strcmputf8i("a", "B"))

local list = { 1, 2, 3, 4, 5, x = 1, [9] = 1 }
is("7 6 9", table.count(list))
is("2 3", table.removemulti(list, 2, 2))
is("5 2", table.removemulti(list), #list)
fails("out of bounds", table.removemulti, list, 2, 2)
is("true nil 0", wipe(list) == list, next(list), select("#", table.removemulti(list)))
is("0", #table.create(10, 10))

is("1 -1 45 90 0", sin(90), cos(180), atan2(1, 1), asin(1), math.sin(0))
assert(mod == math.fmod and PI == math.pi and strrev == string.reverse and tinsert == table.insert and fastrandom)

local function guarded() end
setfenv(guarded, setmetatable({}, { __environment = "hidden" }))
is("hidden", getfenv(guarded))
fails("protected environment", setfenv, guarded, {})

is("1 nil x true nil", scrub(1, {}, "x", true, print))
is("1 2 nil 3", GenerateClosure(function(...) return ... end, 1, 2)(nil, 3))
local original = { { 1 } }
is("false true 2", CopyTable(original)[1] == original[1], CopyTable(original, true)[1] == original[1], CreateFromMixins({ a = 1 }, { a = 2 }).a)
is("2 true 1 -3 5", tDeleteItem({ 1, 2, 1 }, 1), tContains({ x = 1 }, 1), tInvert({ "a" }).a, Round(-2.5), Clamp(9, 1, 5))

local lines, chat = {}, DEFAULT_CHAT_FRAME
DEFAULT_CHAT_FRAME = { AddMessage = function(_, text) lines[#lines + 1] = text end }
print(1, nil, "x")
SELECTED_CHAT_FRAME:AddMessage("selected")
is("1 nil x|selected", table.concat(lines, "|"))
DEFAULT_CHAT_FRAME = { AddMessage = function(_, text) chat:AddMessage(text) end }
print("done")
