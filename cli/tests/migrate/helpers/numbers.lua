-- The cases for arithmetic, and for numbers as text.
local case, random, values, is = ...
local FLOATS, INTEGERS = "5.1 5.2 luajit", "5.3 5.4 5.5"
local SAME = "function(...) return ... end"

-- A number whose text every version can know. One without integers cannot tell a whole float from an integer, and the
-- sign of a NaN is up to the processor.
local function with_text()
  local x = random.number()
  -- LuaJIT rounds a tie away from zero, and C to even, so no number here ends at the first digit that is dropped.
  local digits = ("%.60e"):format(x):gsub("0*e.*", ""):gsub("%D", "")
  return x == x and not (digits:find("5$") and #digits >= 15 and #digits <= 18) and x or 12.5
end

local function texts()
  return random.several(0, 4, function() return random.pick(with_text(), with_text(), "text", "10") end)
end

local function concatenated(f, ...)
  local results = values.pack(f(...))
  for index = 1, results.n do results[index] = results[index] .. "" end
  return results
end

local function written(f, ...)
  local file = assert(io.tmpfile())
  local ok = pcall(file.write, file, f(...))
  file:seek("set")
  local text = file:read("*a")
  file:close()
  return ok, text
end

case { "text", real = SAME, inputs = texts, use = concatenated }
case { "text", real = SAME, olds = FLOATS, use = function(f, x) return tostring(f(x / 1)) end,
  inputs = function() return random.signed(46) end }
case { "text", real = SAME, inputs = function() return nil, false, {}, nil end, calls = 4 }
case { "digits", real = SAME, olds = INTEGERS, inputs = texts, use = written, calls = 1000 }
case { "float_text", real = SAME, olds = INTEGERS,
  inputs = function() return random.pick(with_text(), random.signed(46)), "more" end,
  use = function(f, x, ...) return concatenated(f, type(x) == "number" and x / 1 or x, ...) end }
case { "float_text", real = SAME, olds = INTEGERS, inputs = function() return "text", 1 end }

case { "tostring", real = SAME, olds = "5.2 5.3 5.4 5.5 luajit", wild = false,
  inputs = function() return random.pick(nil, true, "text", 1, values.object("tostring", "shown")), 5 end,
  use = function(f, ...) return ("%s %d"):format(f(...)) end }

local function numeral(x)
  return ("%.17g"):format(x)
end

case { "trunc", real = SAME, olds = FLOATS, wild = "small", inputs = function()
  local x = random.between(-40, 40) / 4
  return random.pick(x, x, x, numeral(x), nil, "x"), random.optional(-3, 9)
end, use = function(f, ...) return ("abcdefgh"):sub(f(...)) end }

case { "whole", real = "function(x) return math.type and math.type(x) and math.tointeger(x) or x end", integers = true,
  inputs = function() return random.wide() * 1.0, "dropped" end }
case { "whole", real = "function(x) return math.type and math.type(x) and math.tointeger(x) or x end",
  inputs = function() return random.pick(random.float(), "1", nil, false) end }

local function numeric_string()
  return random.pick(numeral(random.signed(20) / random.pick(1, 1, 4)), "0x10", " 7 ", "1e2", "x", "", 3, nil)
end

case { "number", real = SAME, olds = FLOATS, inputs = numeric_string,
  use = function(f, ...) return math.max(5, f(...)) end }
case { "number", real = SAME, olds = INTEGERS, inputs = numeric_string, use = function(f, x) return f(x) + 1 end }
case { "float", real = SAME, olds = "5.3", inputs = function() return random.word("3 0x10 2.5 4503599627370497 x") end,
  use = function(f, x) return f(x) * 1048576 * 1048576 * 1048576 * 1048576 end }

local function operands(make)
  return function()
    local function operand() return random.chance(10) and random.pick(values.operand(random), nil, "12") or make() end
    return operand(), operand()
  end
end

local function large()
  return random.pick(random.wide(), random.wide(), random.number())
end

-- A string has metamethods of its own from 5.4, which hand an object other operands.
local function without_mixture(inputs)
  return function()
    local a, b = inputs()
    if type(a) == "string" and type(b) == "table" then return 1, b end
    return a, b
  end
end

for name, operator in ("add + sub - mul * mod %"):gmatch("(%a+) (%p)") do
  case { name, real = "function(a, b) return a " .. operator .. " b end", olds = FLOATS, zero = "unsigned",
    inputs = without_mixture(operands(large)) }
end

-- Without integers there is no telling a zero that raises an error from one that gives NaN, and no room for a result
-- of more than 53 bits.
local function divisions()
  local a, b = without_mixture(operands(function() return random.pick(random.signed(52), random.number()) end))()
  return a, b == 0 and 3 or b
end

case { "mod", real = "function(a, b) return a % b end", olds = INTEGERS, zero = "unsigned", inputs = divisions }
case { "idiv_any", real = "function(a, b) return a // b end", olds = INTEGERS, zero = "unsigned", inputs = divisions,
  needs = "load" }
case { "idiv", real = "function(a, b) return a // b end", olds = INTEGERS, integers = true,
  inputs = function() return random.signed(random.pick(2, 53)), random.pick(1, -1, 2, -3, 7, 1000, -65536) end }

local NUMERAL = { "0", "1", "1", "7", "9", "12", ".", "e", "E", "-", "+", " ", "\t", "0x", "0X", "f", "p", "z", "\0" }
local WORDS = "inf -inf +Inf INFINITY infinit nan -nan 0b101 -0B11 0b2 0x 1e 1e+ 0x.8 0x1p4 1e400 1e-400 .5 5. . 0x1e"

case { "tonumber", real = "tonumber", zero = "unsigned", inputs = function()
  if random.chance(8) then return random.pick(random.number(), nil, true, {}) end
  return random.chance(3) and random.pick("", " ") .. random.word(WORDS) or random.joined(4, NUMERAL)
end }
case { "tonumber", real = "tonumber", olds = FLOATS, inputs = function()
  return random.pick("", "-", " ") .. random.pick("1", "0x1") .. random.joined(8, { "9999", "0000", "1234", "7" })
end }
case { "tonumber", real = "tonumber", zero = "unsigned", inputs = function()
  local text = random.pick("", "", "-", "+", " ") .. random.joined(3, { "0", "1", "1", "7", "f", "Z", "0x", ".", " " })
  return random.chance(10) and random.between(0, 200) or text, random.pick(2, 8, 10, 16, 16, 36, 1, 37)
end }

-- The last digits depend on how the C library computes a function.
local function roughly(f, ...)
  local x = f(...)
  return x - x == 0 and tonumber(("%.8e"):format(x)) or x
end

local function moderate()
  if random.chance(6) then return random.pick(0, 1, -1, 1 / 0, -1 / 0, 0 / 0, 1e-300, 800, -800, "2", "x", nil) end
  return random.signed(20) / 1000003 * random.pick(1e-6, 1, 1, 30, 600)
end

local COMPATIBLE = "5.1 5.2 5.3 5.4 luajit"
for name in ("cosh sinh tanh log10"):gmatch("%S+") do
  case { name, real = "math." .. name, olds = COMPATIBLE, inputs = moderate, use = roughly }
end
case { "pow", real = "math.pow", olds = COMPATIBLE, use = roughly,
  inputs = function() return moderate(), moderate() end }
case { "atan2", real = is(INTEGERS) and "math.atan" or "math.atan2", use = roughly,
  inputs = function() return moderate(), moderate() or 1 end }
case { "log", real = "math.log", olds = "5.2 5.3 5.4 5.5 luajit", use = roughly, inputs = function()
  return moderate(), random.several(0, 1, function() return random.pick(2, 10, 3, 0.5, 1.5) end)
end }
case { "log", real = "math.log", olds = INTEGERS, inputs = function() return 2 ^ random.between(-70, 70), 2 end }

case { "frexp", real = "math.frexp",
  inputs = function() return random.pick(random.number(), random.float(), "8", nil) end }
case { "ldexp", real = "math.ldexp", inputs = function()
  return random.number(), random.pick(random.between(-60, 60), random.between(-2200, 2200), -1074, -1075, 1023, 1024)
end }
case { "tointeger", real = "math.tointeger", olds = INTEGERS, integers = true,
  inputs = function() return random.pick(random.wide() * 1.0, random.number(), 2 ^ 63, "8", "x", {}) end }
case { "math_type", real = "math.type", olds = INTEGERS,
  inputs = function() return random.pick(random.between(-9, 9), random.between(-9, 9) + 0.5, 2 ^ 63, "8", {}) end }
case { "ult", real = "math.ult", olds = INTEGERS, inputs = operands(large) }
