-- Dates, times and exit statuses, where the versions part.
local function show(ok, ...)
  local texts = { ok and "ok" or "error" }
  for i = 1, select("#", ...) do
    texts[i + 1] = tostring((select(i, ...))):gsub("^[%w_]+%.lua:%d+: ", ""):gsub("0x%x+", "ADDRESS"):gsub("%c", "~")
  end
  print(table.concat(texts, " | "))
end
local function try(body) show(pcall(body)) end
local function all(...) return ... end

try(function() return all(os.date("!%Y-%m-%d %Ey %%", 86400)) end)
try(function() return all(os.date("!%k and more", 0)) end)
try(function() return all(os.date("!a\0%Y", 0)) end)
try(function() return all(os.date("!%Y", 2 ^ 60)) end)
try(function() return all(os.difftime(5)) end)
try(function() return all(os.time {}) end)
try(function() return type(os.time { year = 2000, month = 1, day = 1.5 }) end)
try(function() return type(os.time { year = 2000, month = 1, day = 2 ^ 30 }) end)
try(function()
  local date = { year = 2000, month = 14, day = 1 }
  os.time(date)
  return date.year, date.month, date.yday
end)
try(function() return all(os.execute("exit 3")) end)
try(function() return all(os.rename("/no/such/file", "/no/such/name")) end)

--[[ output 5.1
ok | 1970-01-02 %Ey %
ok |  0 and more
ok | a
ok | nil
ok | 5
error | field 'day' missing in date table
ok | number
ok | number
ok | 2000 | 14 | nil
ok | 768
ok | nil | /no/such/file: No such file or directory | 2
]]
--[[ output 5.2
ok | 1970-01-02 70 %
error | bad argument #1 to 'date' (invalid conversion specifier '%k and more')
ok | a
ok | nil
ok | 5
error | field 'day' missing in date table
ok | number
ok | number
ok | 2000 | 14 | nil
ok | nil | exit | 3
ok | nil | No such file or directory | 2
]]
--[[ output 5.3
ok | 1970-01-02 70 %
error | bad argument #1 to 'date' (invalid conversion specifier '%k and more')
ok | a~1970
error | time result cannot be represented in this installation
error | bad argument #2 to 'difftime' (number expected, got no value)
error | field 'day' missing in date table
error | field 'day' is not an integer
error | field 'day' is out-of-bound
ok | 2001 | 2 | 32
ok | nil | exit | 3
ok | nil | No such file or directory | 2
]]
--[[ output 5.4-5.5
ok | 1970-01-02 70 %
error | bad argument #1 to 'date' (invalid conversion specifier '%k and more')
ok | a~1970
error | date result cannot be represented in this installation
error | bad argument #2 to 'difftime' (number expected, got no value)
error | field 'year' missing in date table
error | field 'day' is not an integer
ok | number
ok | 2001 | 2 | 32
ok | nil | exit | 3
ok | nil | No such file or directory | 2
]]
