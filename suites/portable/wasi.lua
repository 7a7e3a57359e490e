-- With 32-bit addresses, Lua 5.5 still gives what it does on 64-bit Linux, and sizes do not wrap.
local function fails(wanted, ...)
  local ended_well, message = pcall(...)
  assert(not ended_well and message:find(wanted, 1, true), message)
end

assert(math.maxinteger == 0x7fffffffffffffff)
assert(string.packsize("lT") == 16 and #string.pack("s", "") == 8)
assert(string.packsize("c5000000000") == 5000000000)
assert(("abc"):sub(2 ^ 32 + 1) == "")
fails("not enough memory", string.rep, "x", 2 ^ 32 + 1)
fails("not enough memory", string.pack, "c4294967297", "")
fails("data string too short", string.unpack, "c4294967297", "x")
-- Nine bytes for each of these make just over 2^32.
fails("not enough memory", table.create, 477218589)
fails("not enough memory", table.create, 0, 2 ^ 28)

local file = assert(io.tmpfile())
file:write("abc"):seek("set")
fails("not enough memory", file.read, file, 2 ^ 32 + 1)
assert(select(3, io.open("no such file")) == 2 and not io.open(""))

assert(os.execute() == false)
fails("'popen' not supported", io.popen, "true")
assert(os.setlocale("") == "C" and not os.setlocale("de_DE"))

print("all is well")
