local support, probe = require "support", require "probe.values"
local show, try, version = support.show, support.try, support.version

for index = -4, 5 do show("settop " .. index, probe.settop(index, "a", "b", "c")) end
for _, index in ipairs { 1, 2, 4, -1, -3 } do show("shuffle " .. index, probe.shuffle(index, "a", "b", "c", "d")) end
for _, count in ipairs { 0, 100, 7000, 9000, 500000, 2000000 } do show("fill", select("#", probe.fill(count))) end

support.each_value(function(label, ...)
  show("kinds " .. label, probe.kinds(...))
  show("numbers " .. label, probe.numbers(...))
  show("text " .. label, probe.text(...))
end)
show("constants", probe.constants())
support.drive("constants in a coroutine", probe.constants)

for _, value in ipairs { {}, coroutine.create(show), show } do
  local address, is_own = probe.address(value)
  show("address", tostring(value):sub(-#address) == address, is_own)
end
show("address of a file", (select(2, probe.address(io.stdout))))

-- Strings that grow by appending may share their bytes.
local text, stages = ("x"):rep(200), {}
for i = 1, 50 do
  text = text .. i
  stages[i] = text
  assert(probe.is_stable({ text }, function()
    stages.longer = text .. "more"
    collectgarbage()
  end))
  for _ = 1, 3 do text = text .. "-" end
  stages[-i] = text
  text = text .. "+"
end
for i = 1, 50 do assert(probe.is_stable({ stages[-i] }, collectgarbage)) end
show("stable", text)

show("format", probe.format())
for _, format in ipairs { "plain", "%s!", "%x", "%5s" } do try("format " .. format, probe.format_with, format, "s") end
show("long format", probe.format_with("<%s>", ("y"):rep(10000)))

local meta = {}
for _, event in ipairs { "add", "sub", "mul", "div", "mod", "pow", "unm", "idiv", "band", "bor", "bxor", "shl", "shr",
  "bnot", "len", "concat", "eq", "lt", "le" } do
  meta["__" .. event] = function() return event end
end
local a, b = setmetatable({}, meta), setmetatable({}, meta)
for _, pair in ipairs { { 1, 2 }, { 2, 2.0 }, { "b", "a" }, { a, b }, { 1, "1" }, { {}, {} } } do
  try("compare", probe.compare, pair[1], pair[2])
end
for _, list in ipairs { {}, { 1 }, { "a", 1, 2.5 }, { "a", a, "b" }, { "a", {} }, { true, "a" } } do
  try("concat", probe.concat, support.unpack(list))
end

if version >= 5.2 then
  for operator = 0, version >= 5.3 and 13 or 6 do
    for _, pair in ipairs { { 7, 2 }, { 7.5, "2" }, { 1, 0 }, { a, a }, { {}, {} } } do
      try("arith " .. operator, probe.arith, operator, pair[1], pair[2])
    end
  end
  for _, value in ipairs { "abc", { 1, 2 }, a, 5 } do try("length", probe.length, value) end
end

if version >= 5.3 then
  for turns = -4, 4 do show("rotate " .. turns, probe.rotate(2, turns, "a", "b", "c", "d", "e")) end
  for _, numeral in ipairs { "10", " 1e2 ", "0x.8", "", "1x" } do show("parse", probe.parse(numeral)) end
end

if version >= 5.5 then
  local kept = {}
  for _, size in ipairs { 0, 5, 41, 5000 } do
    local external, is_in_place, fixed = probe.external(("z"):rep(size))
    kept[size] = external
    show("external", external == ("z"):rep(size), is_in_place, fixed, external .. "!")
  end
  collectgarbage()
  show("lent", probe.lent())
  kept[41], kept[5000] = nil, nil
  collectgarbage()
  show("lent", probe.lent(), kept)
end
