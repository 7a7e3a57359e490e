-- What all families share. A script is `local programs = {...}`, this file, and the family's own.

local concat, sort, format, gsub, byte = table.concat, table.sort, string.format, string.gsub, string.byte
local type, select, next, pcall, tostring = type, select, next, pcall, tostring
local number_type, stdout = math.type or type, io.stdout

local ADDRESS = "0x[57]" .. ("%x"):rep(11)
-- The profiles of LuaJIT do not follow its order of keys.
local is_luajit = rawget(_G, "jit") ~= nil
local HAS_FIXED_HASH = is_luajit and {} or { number = true, boolean = true, string = _VERSION == "Lua 5.1" }

local function escape(character)
  return format("\\%d", byte(character))
end

-- Text that tells values apart, without addresses or metamethods. The sign of a NaN is left out: it depends on
-- the order in which a C compiler happens to pass operands.
local function show(value, is_nested)
  local kind = type(value)
  if kind == "number" then
    if number_type(value) == "integer" then return format("%d", value) end
    return value ~= value and "nan" or format("%.17gf", value)
  elseif kind == "string" then
    return '"' .. gsub(gsub(value, ADDRESS, "ADDRESS"), "[^ -~]", escape) .. '"'
  elseif kind == "table" and not is_nested then
    local parts, has_fixed_order = {}, true
    for key, field in next, value do
      has_fixed_order = has_fixed_order and HAS_FIXED_HASH[type(key)]
      -- Moonphase does not keep the sign of a zero key: see docs/compatibility.md.
      parts[#parts + 1] = show(key == 0 and 0 or key, true) .. "=" .. show(field, true)
    end
    if not has_fixed_order then sort(parts) end
    return "{" .. concat(parts, " ") .. "}"
  end
  return kind == "boolean" and tostring(value) or kind
end

local function emit(...)
  local parts = { ... }
  for index = 1, select("#", ...) do parts[index] = show(parts[index]) end
  stdout:write(concat(parts, " "), "\n")
end

local function compile(source, environment)
  if not setfenv then return load(source, "=program", "bt", environment) end
  local chunk, message = loadstring(source, "=program")
  return chunk and setfenv(chunk, environment), message
end

-- A program that does not compile is a fault of its grammar, and ends the process so as not to go unnoticed.
local function run_in(environment, source)
  emit(pcall((assert(compile(source, environment)))))
end

local function for_each_program(run)
  for index = 1, #programs do
    run(programs[index])
    stdout:write("\n-- end of program --\n")
    stdout:flush()
  end
end
