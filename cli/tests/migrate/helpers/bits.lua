-- The cases for bitwise operators and libraries.
local case, random, values = ...
local INTEGERS = "5.3 5.4 5.5"

-- Strings are left out, as the operators themselves take them on 5.3 only.
local function operand()
  if random.chance(10) then return random.pick(values.operand(random), random.float(), 2 ^ 63, nil, true) end
  return random.chance(2) and random.unsigned(32) or random.wide()
end

local function count()
  return random.chance(8) and operand() or random.pick(random.between(0, 32), random.between(-70, 70))
end

local function two_operands()
  return operand(), operand()
end

local function shift()
  return operand(), count()
end

-- Without integers, a result that no float equals must be an error.
local function fitting(f, ...)
  local x = f(...)
  assert(type(x) ~= "number" or x + 0.0 == x)
  return x
end

local function low_bits(f, ...)
  local x = f(...)
  return type(x) == "number" and x % 0x100000000 or x
end

local function operator(code)
  return "function(a, b) return " .. code .. " end"
end

for name, symbol in ("band & bor | bxor ~ shl << shr >>"):gmatch("(%a+) (%p+)") do
  local real, inputs = operator("a " .. symbol .. " b"), #symbol == 2 and shift or two_operands
  case { name, real = real, olds = INTEGERS, integers = true, inputs = inputs, use = fitting, needs = "load" }
  case { name, real = real, olds = INTEGERS, integers = true, use = fitting,
    inputs = function() return random.wide(), #symbol == 2 and random.between(-70, 70) or random.wide() end }
end
case { "bnot", real = operator("~a"), olds = INTEGERS, integers = true, inputs = operand, use = fitting,
  needs = "load" }
case { "shr32", real = operator("a >> b"), olds = INTEGERS, integers = true, inputs = shift, use = low_bits,
  needs = "load" }
case { "shl32", real = operator("a << b"), olds = INTEGERS, integers = true, inputs = shift, use = low_bits,
  needs = "load" }
case { "mul32", real = operator("a * b"), olds = INTEGERS, integers = true, use = low_bits,
  inputs = function() return random.wide(), random.wide() end }
case { "mul32", real = operator("a * b"), olds = INTEGERS, zero = "unsigned",
  inputs = function() return random.signed(32), random.pick(random.fraction(), values.operand(random), nil) end }

-- These agree in their low 32 bits, for counts below 32. Lua 5.1 has none, so there a general helper gives the line.
for name, symbol in ("band & bor | bxor ~ lshift << rshift >>"):gmatch("(%a+) (%p+)") do
  local general = ({ lshift = "shl", rshift = "shr" })[name] or name
  case { "operators." .. name, real = operator("a " .. symbol .. " b"), olds = INTEGERS, needs = "load",
    inputs = function() return random.unsigned(32), random.unsigned(#symbol == 2 and 5 or 32) end,
    use = function(f, a, b)
      if math.type then return low_bits(f, a, b) end
      local library = bit or bit32
      assert(library and f == library[name] or not library and not pcall(f, a, b))
      return low_bits(library and f or values.helpers[general], a, b)
    end }
end

local function word()
  if random.chance(15) then return random.pick("12", "0xff", "2.5", "x", nil, {}) end
  return random.pick(random.unsigned(32), random.unsigned(32), random.signed(32), random.wide(), random.number())
end

local function small(low, high)
  if random.chance(10) then return random.pick(1.5, -1.5, 2.5, "3", nil, 1000, -1000) end
  return random.between(low, high)
end

local function library(prefix, olds, names, inputs)
  for name in names:gmatch("%S+") do
    case { prefix .. name, real = prefix .. name, olds = olds, integers = true, inputs = inputs,
      needs = prefix == "bit32." and "package" or nil }
  end
end

local function words()
  return random.several(0, 3, word)
end

library("bit32.", "5.2 5.3", "band bor bxor btest", words)
library("bit32.", "5.2 5.3", "bnot", word)
library("bit32.", "5.2 5.3", "lshift rshift arshift lrotate rrotate", function() return word(), small(-40, 40) end)
library("bit32.", "5.2 5.3", "extract", function() return word(), small(-1, 32), small(0, 20) end)
library("bit32.", "5.2 5.3", "replace", function() return word(), word(), small(-1, 32), small(0, 20) end)

library("bit.", "luajit", "band bor bxor", words)
library("bit.", "luajit", "tobit bnot bswap", word)
library("bit.", "luajit", "lshift rshift arshift rol ror", function() return word(), small(-40, 40) end)
library("bit.", "luajit", "tohex", function()
  return word(), random.several(0, 1, function() return small(-12, 12) end)
end)
case { "tobit", real = "bit.tobit", olds = "luajit", integers = true, inputs = word }
case { "tobit", real = "function(x) return (x + 0x80000000) % 0x100000000 - 0x80000000 end", integers = true,
  wild = false, inputs = function() return random.signed(50) end }
