-- The cases for the utf8 library.
local case, random, values = ...

local VALID = { "a", "\0", "\127", "\194\128", "\223\191", "\224\160\128", "\239\191\191", "\240\144\128\128",
  "\244\143\191\191" }
local INVALID = { "\128", "\191", "\192\128", "\193\191", "\194", "\224\159\191", "\226\130", "\237\160\128",
  "\237\191\191", "\240\143\191\191", "\244\144\128\128", "\248\136\128\128\128", "\253\191\191\191\191\191", "\254",
  "\255\191\191\191\191\191\191" }

local function text()
  if random.chance(30) then return random.pick(12, nil) end
  return random.joined(2, VALID) .. random.joined(random.pick(0, 1, 2), INVALID) .. random.joined(2, VALID)
end

local function position()
  return random.chance(20) and random.pick(1.5, "1", 30, -30) or random.optional(-4, 6)
end

local function utf8_case(name, inputs, use)
  case { "utf8." .. name, real = "utf8." .. name, olds = "5.3 5.4 5.5", integers = true, inputs = inputs, use = use }
end

local function range()
  return text(), position(), position(), random.pick(nil, true)
end

utf8_case("char", function()
  return random.several(0, 3, function()
    return random.chance(4) and random.pick(0xd800, 0x10ffff, 0x110000, -1, "65", 1.5)
      or random.unsigned(random.pick(11, 21, 32))
  end)
end)
utf8_case("len", range)
utf8_case("codepoint", range)
utf8_case("offset", function() return text(), random.between(-4, 4), position() end)
utf8_case("codes", function() return text(), random.pick(nil, true) end, function(f, ...)
  for start, code in f(...) do values.log(start, code) end
end)
utf8_case("charpattern", text, function(pattern, subject) return string.gsub(subject, pattern, "<%0>") end)
