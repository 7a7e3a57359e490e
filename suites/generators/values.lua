-- What the programs of the family `values` call: it runs their kernels, and prints values without addresses.

local number_type = math.type or type
local MODULUS = 16777213
local KEYS = { "x", "y", "z", "link", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 }

-- Strings and objects are numbered in the order in which the current program shows them.
local serials, serial_count

local function serial(value)
  local known = serials[value]
  if known then
    return known
  end
  serial_count = serial_count + 1
  serials[value] = serial_count
  return serial_count
end

local function describe(value)
  local kind = type(value)
  if value ~= value then
    return "nan"
  elseif kind == "number" then
    return number_type(value) == "integer" and tostring(value) or string.format("%.17gf", value)
  elseif kind == "string" then
    return "'" .. value .. "'"
  elseif kind == "nil" or kind == "boolean" then
    return tostring(value)
  end
  return kind .. serial(value)
end

local function fold(digest, value)
  local code
  if value == nil or value ~= value then
    code = value and -1 or -2
  elseif type(value) ~= "number" then
    code = serial(value)
  elseif value > -1e9 and value < 1e9 then
    code = math.floor(value * 64) + #number_type(value)
  else
    code = value > 0 and -3 or -4
  end
  return (digest * 31 + code) % MODULUS
end

-- Calls `kernel` on each row of arguments in turn. Prints a digest of all results, and the last of each row.
local function call(kernel, times, ...)
  local rows, digest, errors = { ... }, 0, 0
  for turn = 1, times do
    local row = rows[turn % #rows + 1]
    local ok, first, second, third, fourth = pcall(kernel, row[1], row[2], row[3], row[4])
    digest = fold(fold(fold(fold(digest, first), second), third), fourth)
    errors = ok and errors or errors + 1
    if turn > times - #rows or errors == 200 then
      print(digest, ok, describe(first), describe(second), describe(third))
    end
    if errors == 200 then
      return
    end
  end
end

local function show(...)
  for place = 1, select("#", ...) do
    local value = select(place, ...)
    local parts = { describe(value) }
    for _, key in ipairs(type(value) == "table" and KEYS or {}) do
      parts[#parts + 1] = rawget(value, key) ~= nil and key .. "=" .. describe(rawget(value, key)) or nil
    end
    print(table.concat(parts, " "))
  end
end

local function weight(value)
  return type(value) == "number" and value or type(value) == "table" and rawget(value, "x") and 2 or 1
end

local function add(left, right) return weight(left) + weight(right) end
local function multiply(left, right) return weight(left) * weight(right) end
local function equals(left, right) return weight(left) == weight(right) end
local function is_less(left, right) return weight(left) < weight(right) end
local function is_at_most(left, right) return weight(left) <= weight(right) end
local function second_of(_, second) return second end
local function default(_, key) return (key == 1 or key == "y") and key or nil end
local function ignore() end

-- A metatable with every operator that programs use. Variant 0 has no `__eq`, and variant 2 makes up entries.
local function operators(variant)
  return {
    __add = add, __sub = add, __mul = multiply, __lt = is_less, __le = is_at_most, __call = second_of,
    __eq = variant > 0 and equals or nil,
    __index = variant == 2 and default or nil,
    __newindex = variant == 2 and ignore or nil,
    __len = variant == 2 and weight or nil,
  }
end

local function run_program(chunk)
  serials, serial_count = {}, 0
  chunk(call, show, operators)
end
