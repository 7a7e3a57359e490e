-- Runs the workload `source` at the size `arg[1]`, and prints its seconds and the KiB by which the peak of memory grew.
-- It gives up after `arg[2]` seconds, where it can tell.

local load = loadstring or load
local size, patience = tonumber(arg[1]), tonumber(arg[2])
local start, calls = os.clock(), 0

-- Pages of the executable are left out.
local function peak_kibibytes()
  local file = assert(io.open("/proc/self/status"))
  local status = file:read("*a")
  file:close()
  return status:match("VmHWM:%s*(%d+)") - status:match("RssFile:%s*(%d+)")
end

local function report(outcome)
  print(os.clock() - start, peak_kibibytes(), outcome)
  os.exit(0)
end

local function keep()
  calls = calls + 1
  if calls % 256 == 0 and os.clock() - start > patience then report("unfinished") end
end

local function scattered(i)
  return i * 48271 % 1000003
end

local function ignore() end
local with_finalizer = { __gc = ignore }
local model = newproxy and newproxy(true)
if model then getmetatable(model).__gc = ignore end

local function finalized(i)
  return model and newproxy(model) or setmetatable({ i }, with_finalizer)
end

local function compiled(i)
  local rule = load("local limit = " .. i .. " return function(r) return r.a > limit end")()
  rule({ a = 1 })
  return rule
end

local function with_optional_fields(i)
  local record, bits = {}, scattered(i)
  if bits % 2 == 0 then record.a = 1 end
  if bits % 3 == 0 then record.b = 1 end
  if bits % 5 < 2 then record.c = 1 end
  if bits % 7 < 4 then record.d = 1 end
  if bits % 11 < 5 then record.e = 1 end
  if bits % 13 < 7 then record.f = 1 end
  if bits % 17 < 8 then record.g = 1 end
  if bits % 19 < 9 then record.h = 1 end
  if bits % 23 < 12 then record.i = 1 end
  if bits % 29 < 14 then record.j = 1 end
  return record
end

local function hooked(work, ...)
  debug.sethook(error, "", 1e6)
  work(...)
  debug.sethook()
end

local names = "local N, keep, scattered, finalized, compiled, with_optional_fields, hooked = ... "
local workload = assert(load(names .. source)) -- luacheck: ignore 113
workload(size, keep, scattered, finalized, compiled, with_optional_fields, hooked)
report("finished")
