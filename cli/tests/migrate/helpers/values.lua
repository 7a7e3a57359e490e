-- Values for the calls, and their text, which is exact and the same on every version.
local values = { unpack = table.unpack or unpack }

-- A style that tells apart all that the running version can.
values.EXACT = { kinds = true }

function values.pack(...)
  return { n = select("#", ...), ... }
end

function values.compile(source, globals)
  if setfenv then return setfenv(assert(loadstring(source)), globals or _G) end
  return assert(load(source, nil, "t", globals or _G))
end

-- Which sign a NaN has is up to the processor.
local function show_number(style, x)
  local kind = math.type and math.type(x)
  local mark = kind == "float" and (style.kinds or style.integers) and "f" or ""
  if x ~= x then return "nan" end
  if x == 0 then return (1 / x < 0 and style.zero ~= "unsigned" and "-0" or "0") .. mark end
  if x == x / 2 then return x > 0 and "inf" or "-inf" end
  if kind == "integer" then return ("%d"):format(x) end
  if x % 1 == 0 and math.abs(x) <= 2 ^ 63 then return ("%.0f"):format(x) .. mark end
  local exponent = 0
  while math.abs(x) >= 2 ^ 53 do x, exponent = x / 2, exponent + 1 end
  while math.floor(x) ~= x do x, exponent = x * 2, exponent - 1 end
  return ("%.0f*2^%d"):format(x, exponent)
end

local function show(style, value, depth)
  if type(value) == "number" then return show_number(style, value) end
  if type(value) == "string" then
    return '"' .. value:gsub('[%c"\\\128-\255]', function(byte) return ("\\%03d"):format(byte:byte()) end) .. '"'
  end
  if type(value) == "table" and depth < 3 then
    local fields = {}
    for key, field in next, value do
      fields[#fields + 1] = show(style, key, depth + 1) .. "=" .. show(style, field, depth + 1)
    end
    table.sort(fields)
    return "{" .. table.concat(fields, " ") .. "}"
  end
  return (value == nil or type(value) == "boolean") and tostring(value) or type(value)
end

function values.show_all(style, ...)
  local texts = { ... }
  for index = 1, select("#", ...) do texts[index] = show(style, texts[index], 0) end
  return table.concat(texts, ", ")
end

-- The log has the calls of metamethods and callbacks.
local log = {}

function values.clear_log()
  log = {}
end

function values.log(...)
  log[#log + 1] = values.pack(...)
end

function values.logged(style)
  local text = ""
  for _, entry in ipairs(log) do text = text .. "; " .. values.show_all(style, values.unpack(entry, 1, entry.n)) end
  return text
end

-- A metatable with these events, each of which is logged and gives `result`, and then a value to be dropped.
function values.metatable(events, result)
  local metatable = {}
  for event in events:gmatch("%S+") do
    metatable["__" .. event] = function(a, b)
      values.log(event, a, b)
      return result, "more"
    end
  end
  return metatable
end

function values.object(events, result)
  return setmetatable({ events = events }, values.metatable(events, result))
end

local OPERATORS = "add sub mul div mod pow unm idiv band bor bxor bnot shl shr concat eq lt le"

-- An object for an operand, which may lack the metamethods.
function values.operand(random)
  return values.object(random.chance(4) and "" or OPERATORS, random.pick(7, "result", false))
end

-- Any value that the running version has.
function values.wild(random, is_small)
  if is_small or random.chance(2) then
    return random.pick(nil, false, true, 0, 1, -1, 2.0, -1 / math.huge, 1.5, -2.5, "2", "0x2", "1.5", " 3 ", "1e1", "",
      "x", {}, values.operand(random), values.object("len tostring", 2), io.stdin)
  end
  local integer = random.signed(32) * 0x100000000 + random.unsigned(32)
  return random.pick(integer, integer, ("%.0f"):format(integer), math.maxinteger, math.mininteger, random.float(),
    random.wide() * 1.0, 2 ^ 63, -2 ^ 63, jit and values.compile("return -5LL")())
end

return values
