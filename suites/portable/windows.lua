-- What Windows changes. PUC-Lua's own build of each version passes this too. It writes in the current folder.
local function write(name, mode, text)
  local file = assert(io.open(name, mode))
  assert(file:write(text))
  assert(file:close())
end

local function read(name, mode)
  local file = assert(io.open(name, mode))
  local text = file:read("*a")
  assert(file:close())
  return text
end

-- Search paths start from the program's folder.
local first = -1
while arg[first - 1] do first = first - 1 end
local folder, version = arg[first]:match("^(.*)\\"), _VERSION:sub(5)
local beside = [[!\lua\?.lua;!\lua\?\init.lua;!\?.lua;!\?\init.lua]]
local paths = {
  ["5.1"] = { [[.\?.lua;]] .. beside, [[.\?.dll;!\?.dll;!\loadall.dll]] },
  ["5.2"] = { beside .. [[;.\?.lua]], [[!\?.dll;!\loadall.dll;.\?.dll]] },
}
local expected = paths[version] or {
  beside .. [[;!\..\share\lua\V\?.lua;!\..\share\lua\V\?\init.lua;.\?.lua;.\?\init.lua]],
  [[!\?.dll;!\..\lib\lua\V\?.dll;!\loadall.dll;.\?.dll]],
}
assert(package.path == expected[1]:gsub("[!V]", { ["!"] = folder, V = version }), package.path)
assert(package.cpath == expected[2]:gsub("[!V]", { ["!"] = folder, V = version }), package.cpath)
assert(package.config:sub(1, 9) == "\\\n;\n?\n!\n-")

-- Text mode adds carriage returns, takes them away, and ends at Ctrl-Z.
write("text", "w", "a\nb\26c")
assert(read("text", "rb") == "a\r\nb\26c")
assert(read("text", "r") == "a\nb")
write("source.lua", "wb", "return 1\26 and no more")
assert(dofile("source.lua") == 1)
write("binary", "wb", "#!lua\n" .. string.dump(function() return "\r\n\26" end))
assert(dofile("binary") == "\r\n\26")

-- Errors are the C library's, and a name that is taken cannot be renamed over.
assert(select(3, io.open("missing")) == 2)
assert(not os.rename("text", "binary"))
assert(not io.open(os.tmpname()))

-- Commands go to cmd.exe, and their status is not packed.
local pipe = assert(io.popen("echo %OS%"))
assert(pipe:read("*a") == "Windows_NT\n")
assert(pipe:close())
if version == "5.1" then
  assert(os.execute("exit 3") == 3)
else
  assert(os.execute("exit 0") == true)
  assert(select(3, io.popen("exit 300"):close()) == 300)
end

assert(os.date("!%Y-%m-%d %j", 86400 * 40) == "1970-02-10 041")
assert(os.date("!%Y", 2 ^ 32) == "2106")
if string.pack then
  assert(os.date("!%#m", 0) == "1")
  assert(not pcall(os.date, "%F"))
  assert(string.packsize("l") == 4)
end

print("all is well")
