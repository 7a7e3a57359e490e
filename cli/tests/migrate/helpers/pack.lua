-- The cases for binary formats.
local case, random, values = ...
local INTEGERS = "5.3 5.4 5.5"

local function integer_option()
  return random.chance(2) and random.word("b B h H i I l L j J T") or random.pick("i", "I") .. random.between(1, 16)
end

local function bytes(most)
  return random.joined(most, { "\0", "\0", "\0", "\255", "\255", "\1", "\2", "\127", "\128", "\240", "a", "\0\0\0\0" })
end

-- Each makes an option and a value for it. The sign and the payload of a NaN are up to the processor.
local ITEMS = {
  function() return integer_option(), random.signed(random.pick(6, 7, 8, 16, 32)) end,
  function() return integer_option(), random.pick(random.wide(), random.wide(), 5, "12", 1.5, nil) end,
  function()
    local near_single = random.signed(26) * 2 ^ random.between(-175, 110)
    local x = random.pick(random.number(), random.float(), near_single, -1 / math.huge)
    return random.word("f f d n"), x == x and x or "1.5"
  end,
  function() return random.word("z s s1 s2 s9 c0 c3 c8"), random.pick("", "abc", bytes(3), 12) end,
}

local function layout()
  if random.chance(30) then return random.word("i0 i17 c y X Xz X! !3i4 !17 Xc1 s0") .. " " end
  return random.joined(2, { "<", ">", "=", " ", "x", "!2", "!4", "!8", "Xi4", "Xh", "Xx" })
end

local function items()
  local format, list, count = "", {}, random.between(0, 3)
  for index = 1, count do
    local option, value = ITEMS[random.between(1, #ITEMS)]()
    format, list[index] = format .. layout() .. option, value
  end
  return format .. layout(), values.unpack(list, 1, count)
end

case { "string_pack", real = "string.pack", olds = INTEGERS, inputs = items }
case { "string_pack", real = "string.pack", olds = INTEGERS, inputs = ITEMS[3] }
case { "string_packsize", real = "string.packsize", olds = INTEGERS, inputs = function() return (items()) end }

-- Without integers, a result that no float equals must be an error.
local function fitting(f, ...)
  local results = { f(...) }
  for _, x in ipairs(results) do assert(type(x) ~= "number" or x ~= x or x + 0.0 == x) end
  return results
end

-- The versions with the function differ on a position before the start, and on a `z` without its NUL.
case { "string_unpack", real = "string.unpack", olds = INTEGERS, use = fitting, inputs = function()
  local format, data = items(), bytes(30) .. ("\0"):rep(random.pick(1, 1, 40))
  local position = random.pick(nil, 1, 2, 3, #data + 1, #data + 2, -1, -#data)
  return format:gsub("([^X])z", "%1"), data, position
end }
case { "string_unpack", real = "string.unpack", olds = INTEGERS, use = fitting,
  inputs = function() return random.word("z zB >s1z s1 <s2"), bytes(6) .. "\0\0\0" .. ("\0"):rep(255) end }
case { "string_unpack", real = "string.unpack", olds = INTEGERS, use = fitting, inputs = function()
  local function byte() return string.char(random.pick(random.between(0, 255), 0, 255, 127, 128, 240)) end
  return random.pick("<", ">") .. random.pick("f", "d", integer_option()), table.concat({ random.several(8, 16, byte) })
end }
