-- Tests the helpers of `moonphase migrate` against what they stand for, by generated calls.
--
--   lua calls.lua OLD        On the old version, prints what the real functions and operators do.
--   lua calls.lua OLD PATH   On any version, must print the same with the helper module at PATH.
--
-- OLD is 5.1 to 5.5, or luajit. LUA_CALLS is the number of calls in each case.
--
-- A case is a table in one of the files that this loads:
--
--   [1]      The helper's name.
--   real     The source of an expression for what it stands for. Only the old version compiles it.
--   inputs   Returns the arguments of one call, which must be the same on every version.
--   use      Given the function and those arguments, makes the call and returns all that it shows. Optional.
--   olds     The old versions that have the case, if not all do.
--   calls    A limit on the number of calls, where they are slow or have few inputs.
--   zero     "unsigned", if an integer, which has no sign of zero, may take the place of a float.
--   integers True if no result may be a float, on a version that has both kinds.
--   wild     On the old version, each call is also compared directly, with an argument swapped for any value at all.
--            "small" leaves out numbers that would take long as a count. False leaves the arguments alone.
--   needs    What the case needs, of that which a sandbox may lack. Others are also compared in such a sandbox.

local old, path = arg[1], arg[2]
local folder = arg[0]:match("^(.*)[/\\]") or "."
local random = dofile(folder .. "/random.lua")
local values = dofile(folder .. "/values.lua")
local compile, pack, unpack = values.compile, values.pack, values.unpack
local is_old = old == (jit and "luajit" or _VERSION:sub(5))
assert(path or is_old, "the real functions are those of the old version")

local function is(versions)
  return versions:find(old, 1, true) ~= nil
end

local cases = {}
for subject in ("numbers bits tables strings pack utf8 environments system"):gmatch("%S+") do
  assert(loadfile(folder .. "/" .. subject .. ".lua"))(function(case) cases[#cases + 1] = case end, random, values, is)
end

local function copy_without(t, names)
  local copy = {}
  for key, value in pairs(t) do copy[key] = value end
  for name in names:gmatch("%S+") do copy[name] = nil end
  return copy
end

local function load_helpers(globals)
  local file = assert(io.open(path, "rb"))
  local source = file:read("*a")
  file:close()
  return compile(source, globals)()
end

-- Globals that raise when one is undefined. A new version is taken without its compatibility options.
local function strict_globals()
  local overrides = {}
  if math.type and not is_old then overrides.math = copy_without(math, "atan2 cosh frexp ldexp log10 pow sinh tanh") end
  return setmetatable(overrides, {
    __index = function(_, name) return _G[name] or error("the global " .. name .. " is undefined", 2) end,
    __newindex = function(_, name) error("the global " .. name .. " is assigned", 2) end,
  })
end

local function find(helpers, name)
  for key in name:gmatch("[^.]+") do helpers = assert(helpers[key], name) end
  return helpers
end

local function check_coverage(helpers, prefix)
  for key, helper in pairs(helpers) do
    local name, is_covered = prefix .. key, false
    for _, case in ipairs(cases) do is_covered = is_covered or case[1] == name end
    if not is_covered then
      assert(type(helper) == "table", "the helper " .. name .. " has no cases")
      check_coverage(helper, name .. ".")
    end
  end
end

local function outcome(case, f, arguments, style)
  local results
  values.clear_log()
  if case.use then
    results = pack(pcall(case.use, f, unpack(arguments, 1, arguments.n)))
  else
    results = pack(pcall(f, unpack(arguments, 1, arguments.n)))
  end
  if not results[1] then return "error", results[2] end
  return values.show_all(style, unpack(results, 2, results.n)) .. values.logged(style.kinds and style or {})
end

local function describe(case, arguments)
  return case[1] .. "(" .. values.show_all({}, unpack(arguments, 1, arguments.n)) .. ")"
end

local function compare(case, real, helper, arguments)
  local expected = outcome(case, real, arguments, values.EXACT)
  local got, problem = outcome(case, helper, arguments, values.EXACT)
  if got ~= expected then
    error(describe(case, arguments) .. " gives " .. got .. " (" .. tostring(problem) .. "), not " .. expected, 0)
  end
end

local function made_wild(case, arguments)
  local wild = pack(unpack(arguments, 1, arguments.n))
  if random.chance(8) then
    wild.n = random.between(0, wild.n)
  else
    for _ = 1, random.between(1, 2) do
      wild[random.between(1, math.max(wild.n, 1))] = values.wild(random, case.wild == "small")
    end
  end
  return wild
end

local helpers = path and load_helpers(strict_globals())
local sandboxed = path and is_old and load_helpers(copy_without(_G, "_G _VERSION rawget load package debug"))
if helpers then check_coverage(helpers, "") end
-- A few cases need a second helper.
values.helpers = helpers

for number, case in ipairs(cases) do
  if is(case.olds or old) then
    local real = is_old and compile("return " .. case.real)()
    local f = helpers and find(helpers, case[1]) or real
    for call = 1, math.min(tonumber(os.getenv("LUA_CALLS")) or 60, case.calls or math.huge) do
      random.seed(number * 1000003 + call)
      local arguments = pack((case.inputs or function() end)())
      io.write(describe(case, arguments), " ", outcome(case, f, arguments, case), "\n")
      if sandboxed then
        compare(case, real, f, arguments)
        if not case.needs then compare(case, real, find(sandboxed, case[1]), arguments) end
        if case.wild ~= false then compare(case, real, f, made_wild(case, arguments)) end
      end
    end
  end
end
