-- Conversions that the versions check differently, or that the C library writes in surprising ways.
local function show(ok, ...)
  local results = { ... }
  for i = 1, select("#", ...) do
    results[i] = tostring(results[i]):gsub("to '[^']*' %(", "("):gsub("[%c\128-\255]", function(c) return "\\" .. c:byte() end)
  end
  print((ok and "" or "error: ") .. table.concat(results, " "))
end
local function try(f, ...) show(pcall(f, ...)) end

try(string.format, "%d", 1.5)
try(string.format, "%x", -1)
try(string.format, "%#g %#.0f %.0e", 999999.5, 2.5, 25)
try(string.format, "%#.0o|%.0d|%+.3d", 0, 0, 7)
try(string.format, "%.1a", 1.999)
try(string.format, "%05s", "a")
try(string.format, "%5s|", "a\0b")
try(string.format, "%c|", 0)
try(string.format, "%q", "\r\0001")
try(string.format, "%q", 1 / 0)
try(string.format, "%123d", 1)
try(string.format, "%", 1)

--[[ output 5.1
1
ffffffffffffffff
1.e+06 2. 2e+01
0||+007
error: invalid option '%a' to 'format'
    a
    a|
|
"\r\0001"
"inf"
error: invalid format (width or precision too long)
error: invalid option '%' to 'format'
]]
--[[ output 5.2
1
error: bad argument #2 (not a non-negative number in proper range)
1.e+06 2. 2e+01
0||+007
0x2.0p+0
    a
    a|
\0|
"\13\0001"
"inf"
error: invalid format (width or precision too long)
error: invalid option '%\0' to 'format'
]]
--[[ output 5.3
error: bad argument #2 (number has no integer representation)
ffffffffffffffff
1.e+06 2. 2e+01
0||+007
0x2.0p+0
    a
error: bad argument #2 (string contains zeros)
\0|
"\13\0001"
inf
error: invalid format (width or precision too long)
error: invalid option '%<\0>' to 'format'
]]
--[[ output 5.4-5.5
error: bad argument #2 (number has no integer representation)
ffffffffffffffff
1.e+06 2. 2e+01
0||+007
0x2.0p+0
error: invalid conversion specification: '%05s'
error: bad argument #2 (string contains zeros)
\0|
"\13\0001"
1e9999
error: invalid conversion specification: '%123d'
error: invalid conversion '%' to 'format'
]]
