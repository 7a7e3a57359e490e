-- The formats of `read`, modes, and closed files, where the versions part.
local function show(ok, ...)
  local texts = { ok and "ok" or "error" }
  for i = 1, select("#", ...) do
    texts[i + 1] = tostring((select(i, ...))):gsub("^[%w_]+%.lua:%d+: ", ""):gsub("0x%x+", "ADDRESS"):gsub("%c", "~")
  end
  print(table.concat(texts, " | "))
end
local function try(body) show(pcall(body)) end
local function all(...) return ... end
local function holding(text)
  local file = io.tmpfile()
  file:write(text)
  file:seek("set")
  return file
end

try(function() return all(holding("a\nb"):read("l")) end)
try(function() return all(holding("a\nb"):read("*L", 0, "*a", 0)) end)
try(function() return all(holding("a\0b\nc\nd"):read("*l", "*l")) end)
try(function() return all(holding("12 -3.5\n0x1p4 1e 5"):read("*n", "*n", "*n", "*n", "*a")) end)
try(function() return all(holding("1-2 inf"):read("*n", "*n", "*n")) end)
try(function() return all(holding(("1"):rep(201)):read("*n")) end)
try(function() return all(holding("abc"):read(1.5)) end)
try(function() return all(holding("abc"):read(-1)) end)
try(function() return all(holding("abc"):seek("set", 1.5)) end)
try(function() return all(holding("abc\n"):lines(2)()) end)
try(function() return all(holding(2.0):read("*a")) end)
try(function() return all(io.open("/dev/null", "rb+")) end)
try(function() return all(io.open("/dev/null"):write("a", {})) end)
try(function() return all(io.lines("/no/such/file")) end)
try(function() return all(io.stdout.close()) end)
try(function() return all(io.popen("exit 3"):close()) end)
try(function() io.input(holding("")):close() return all(io.read()) end)

--[[ output 5.1
error | bad argument #1 to 'read' (invalid option)
error | bad argument #1 to 'read' (invalid format)
ok | ac | d
ok | 12 | -3.5 | 16 | 1 |  5
ok | 1 | -2 | inf
ok | 1.1111111111111e+200
ok | a
ok | abc
ok | 1
ok | abc
ok | 2
ok | file (ADDRESS)
error | bad argument #2 to 'write' (string expected, got table)
error | bad argument #1 to 'lines' (/no/such/file: No such file or directory)
error | bad argument #1 to 'close' (FILE* expected, got nil)
ok | true
error | standard input file is closed
]]
--[[ output 5.2
error | bad argument #1 to 'read' (invalid option)
ok | a~ |  | b | nil
ok | ac | d
ok | 12 | -3.5 | 16 | 1 |  5
ok | 1 | -2 | inf
ok | 1.1111111111111e+200
ok | a
error | memory allocation error: block too big
error | bad argument #2 to 'seek' (not an integer in proper range)
ok | ab
ok | 2
error | bad argument #2 to 'open' (invalid mode)
error | bad argument #2 to 'write' (string expected, got table)
error | cannot open file '/no/such/file' (No such file or directory)
ok | nil | cannot close standard file
ok | nil | exit | 3
error | standard input file is closed
]]
--[[ output 5.3
ok | a
ok | a~ |  | b | nil
ok | a~b | c
ok | 12 | -3.5 | 16.0 | nil
ok | 1 | -2 | nil
ok | nil
error | bad argument #1 to 'read' (number has no integer representation)
error | not enough memory for buffer allocation
error | bad argument #2 to 'seek' (number has no integer representation)
ok | ab
ok | 2
error | bad argument #2 to 'open' (invalid mode)
error | bad argument #2 to 'write' (string expected, got table)
error | cannot open file '/no/such/file' (No such file or directory)
error | bad argument #1 to 'close' (FILE* expected, got no value)
ok | nil | exit | 3
error | standard input file is closed
]]
--[[ output 5.4
ok | a
ok | a~ |  | b | nil
ok | a~b | c
ok | 12 | -3.5 | 16.0 | nil
ok | 1 | -2 | nil
ok | nil
error | bad argument #1 to 'read' (number has no integer representation)
error | not enough memory
error | bad argument #2 to 'seek' (number has no integer representation)
ok | ab
ok | 2
error | bad argument #2 to 'open' (invalid mode)
error | bad argument #2 to 'write' (string expected, got table)
error | cannot open file '/no/such/file' (No such file or directory)
error | bad argument #1 to 'close' (FILE* expected, got no value)
ok | nil | exit | 3
error | default input file is closed
]]
--[[ output 5.5
ok | a
ok | a~ |  | b | nil
ok | a~b | c
ok | 12 | -3.5 | 16.0 | nil
ok | 1 | -2 | nil
ok | nil
error | bad argument #1 to 'read' (number has no integer representation)
error | resulting string too large
error | bad argument #2 to 'seek' (number has no integer representation)
ok | ab
ok | 2.0
error | bad argument #2 to 'open' (invalid mode)
ok | nil | Bad file descriptor | 9 | 0
error | cannot open file '/no/such/file' (No such file or directory)
error | bad argument #1 to 'close' (FILE* expected, got no value)
ok | nil | exit | 3
error | default input file is closed
]]
