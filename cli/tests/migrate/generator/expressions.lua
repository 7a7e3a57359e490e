-- Random expressions. Each has a kind, which promises enough about its value that no operation on it fails:
--
--     small    an integer from 1 to 8
--     int      an integer far below 2^31 in size
--     word     an integer from 0 to 2^32 - 1
--     num      a finite number of modest size; a float, unless the project is daring
--     str      a string
--     bool     true or false
--     list     a sequence of ints that is not empty, and that nobody changes
--     object   an instance of the class in objects.lua
--     any      something that prints without an address

local random = require "random"
local template = require "template"
local when = require("forms").when

local expressions = {}

local function between(format, low, high)
  return function() return format:format(random.between(low, high)) end
end

local leaves = {
  small = { between("%d", 1, 8) },
  int = { between("%d", 0, 12), between("%d", 0, 999), between("%d", -40, -1), between("0x%X", 0, 255) },
  word = { between("0x%08x", 0, 0xffffffff), between("%d", 0, 0xffff), "0xffffffff", "0x80000000" },
  num = { between("%d.5", 0, 30), between("%d.0", 1, 30), between("-%d.25", 0, 9), "0.1", "1e3", "12.04" },
  str = {
    '"moon"', '"a,b,,c"', '"one two  three"', '"x=1, y=22"', '""', '"Tide 42"', '"50%"', "[[long]]", '"tab\\t\\065"',
    '"unpack(t) // 2"', '"caf\\195\\169"',
    when("lua51", { '"a\\.b\\-c"' }),
    when("labels", { '"\\x41\\x7a"', '"wrapped \\z   line"' }),
    when("integers", { '"\\u{48}\\u{20AC}"' }),
  },
  bool = { "true", "false" },
  list = { "{ 3, 1, 2 }", "{ 10, 20, 30, 40 }", "{ 7 }", "{ 5, -4, 9, 0, 2 }" },
  object = { function(scope) return ("%s(%d)"):format(scope.file.constructor, random.between(1, 99)) end },
}

local compounds = {
  small = { "$int % 8 + 1", "math.min(#$list, 8)", "$bool and $small or $small" },
  int = {
    "$int + $int", "$int - $small", "$int % 100 * $small", "$int % $small", "#$str", "#$list", "$list[1]", "$small",
    "math.floor($num)", "math.ceil($int / $small)", "math.max($int, $int)", "math.abs($int)", "$word % 1000",
    "$bool and $int or $int", 'select("#", $any, $any)', "math.min(unpack($list))", "($str:byte() or 0)",
    "math.fmod($int, $small)", "(select(2, $str:gsub(\"%a\", \"%0\")))", 'tonumber("17")',
    when("fenv", { "table.getn($list)" }),
    when("lua51", { "math.mod($int, $small)" }),
    when("module", { "table.maxn($list)" }),
    when("old_math", { "(select(2, math.frexp($num)))" }),
    when("env", { "rawlen($list)", "table.pack($any, nil).n" }),
    when("bit", { "bit.band($int, 0xff)", "bit.arshift($int, $small)", "bit.bxor($int, $int)", "bit.bnot($int)" }),
    when("bit32", { "bit32.extract($word, $small, $small)", "bit32.band($int, 0xff)" }),
    when("bit32 -integers", { "bit32.band($num, 0xff)" }),
    when("integers", {
      "$int // $small", "$int // -$small", "$int & 0xff", "$word >> 24", "1 << $small", "$word >> $small & 15",
      "$small | $small", "$small ~ $small", "math.tointeger($small * 2.0)", '(utf8.len("caf\\195\\169"))',
      '(string.unpack("<i2", string.pack("<i2", $int % 999)))', 'string.packsize("<i4i2B")',
    }),
    when("=integers", { "~$int", "$int | $int", "$int ~ $small" }),
    when("objects", { "$object.amount", "#$object", "$object:unpack()", "$object:getn()" }),
  },
  word = {
    "($word + $word) % 0x100000000", "($word * 33 + $small) % 4294967296", "$int % 65536",
    when("-integers", { "($word * 69069 + 1) % 2 ^ 32", "math.floor($word / 2 ^ $small)" }),
    when("bit", {
      "bit.rol($word, $small) % 2 ^ 32", "bit.bxor($word, $word) % 2 ^ 32", "bit.rshift($word, $small)",
      "bit.bswap($word) % 2 ^ 32", "bit.tobit($word + $word) % 2 ^ 32",
    }),
    when("bit32", {
      "bit32.bxor($word, $word, $word)", "bit32.band($word, $int)", "bit32.bor($word, $small)", "bit32.bnot($word)",
      "bit32.lrotate($word, $int)", "bit32.rrotate($word, $small)", "bit32.lshift($word, $int % 40)",
      "bit32.rshift($word, $small - 3)", "bit32.arshift($word, $small)", "bit32.replace($word, $small, 4, 8)",
    }),
    when("integers", {
      "$word ~ $word", "$word & $word", "$word | $word", "~$word & 0xffffffff", "$word >> $small",
      "$word << $small & 0xffffffff", "($word + $word) & 0xffffffff", "$word * 16777619 & 0xffffffff",
      "($word << 25 | $word >> 7) & 0xffffffff", "$int & 0xffffffff",
    }),
  },
  num = {
    "$int / $small", "$int / 2", "$num + $int", "$num * 1.5", "$num - $num", "$small ^ 2", "2 ^ $small", "$num % 3",
    "math.sqrt($small)", "math.abs($num)", "math.floor($num * 10 + 0.5) / 10", "#$list / 2", "$bool and $num or $num",
    when("-integers", { "$int", '"10" + $int', "-$num", "(math.modf($num))" }),
    when("old_math", { "math.pow($small, 2)", "math.ldexp($num, 2)", "math.log10(1000)", "math.atan2($int, $small)" }),
    when("labels", { "math.log(8, 2)", "0x1.8p1" }),
    when("integers", { "$num // $small", "$int + 0.0" }),
    when("daring", { "$int", "math.max($int, $num)", '"3" * $small', "-$num", 'tonumber("2.0")' }),
  },
  str = {
    "$str .. $str", '$int .. ":" .. $str', '$num .. "px"', "tostring($num)", "tostring($any)", "$str:upper()",
    "$str:sub($small)", "string.sub($str, 1, $int)", '("-"):rep($small)', 'table.concat($list, ",")', "type($any)",
    'table.concat({ $num, $int }, " ")', 'string.format("%d/%5.2f", $int, $num)', '("%08x"):format($word)',
    '("%s|%g"):format($num, $num)', 'string.format("%q", $str)', "string.char(64 + $small)", "$str:reverse()",
    '($str:gsub("%s+", "_"))', '($str:gsub("%d+", function(digits) return #digits / 2 end))',
    '($str:match("^(%w+)") or "none")', '($str:gsub("%w*", "<%0>"))', '($str:gsub("[^%z]", "%0", 2))',
    when("-integers", {
      '("="):rep($small / 2)', "$str:sub(1, $small * 1.5)", 'string.format("%d", $num)', "string.char(65 + $small / 3)",
      '("%x"):format($small / 2)', "$str:sub(-$small / 2)",
    }),
    when("lua51", { '($str:gsub("o", "%-"))' }),
    when("labels", { 'string.rep("ab", $small, "-")', '("%s %s"):format($bool, nil)', '($str:gsub("%g", "#"))' }),
    when("bit", { "bit.tohex($word)" }),
    when("integers", { "utf8.char(200 + $small)", '(string.pack(">I4", $word):gsub(".", string.byte))' }),
    when("=integers", { "math.type($num)", "math.type($int)" }),
    when("objects", { "tostring($object)", "$object .. $str", "$num .. $object", "$object:format($num)" }),
  },
  bool = {
    "$int < $int", "$num >= $int", "$str == $str", "not $bool", "$bool and $bool", "$bool or $bool", "$int % 2 == 0",
    '$str:find("o", 1, true) ~= nil',
    when("bit32", { "bit32.btest($word, $small)" }),
    when("integers", { "$word & 1 == 1", "math.ult($small, $small)" }),
    when("objects", { "$object < $object", "$object == $object" }),
    when("objects =le_from_lt", { "$object <= $object" }),
  },
  list = {
    "{ $int, $int, $int }", "{ $int, unpack($list) }", '{ ($str .. "!"):byte(1, 4) }', "{ select(2, 0, $int, $int) }",
    when("integers", { "table.move($list, 1, 1, 2, { $int })" }),
  },
  object = {
    "$object + $object", "$object / $small", "$object ^ 2", "$object % $small", "-$object",
    when("=integers", { "$object // $small", "$object & $small", "$object << 1" }),
  },
}

local PRINTABLE = { "int", "int", "num", "num", "str", "str", "str", "word", "bool" }

-- A kind for a variable, a parameter or a result.
function expressions.kind(scope)
  if scope.file:has("objects") and random.chance(15) then return "object" end
  return random.chance(20) and random.pick { "list", "small" } or random.pick(PRINTABLE)
end

function expressions.call(scope, callee, depth)
  scope:charge(callee.cost)
  local arguments = {}
  for index, kind in ipairs(callee.parameters) do
    arguments[index] = expressions.make(scope, kind, depth)
  end
  return ("%s(%s)"):format(callee.text, table.concat(arguments, ", "))
end

function expressions.make(scope, kind, depth)
  if kind == "any" then kind = random.pick(PRINTABLE) end
  if depth > 0 and random.chance(35) then
    local callee = scope:find(function(entry)
      return entry.kind == kind and entry.parameters and scope:can_afford(entry)
    end)
    if callee then return expressions.call(scope, callee, depth - 1) end
  end
  if depth > 0 and random.chance(kind == "small" and 15 or 60) then
    return template.one_of(compounds[kind], scope, depth - 1)
  end
  local variable = random.chance(75) and scope:find(function(entry)
    return entry.kind == kind and not entry.parameters
  end)
  return variable and variable.text or template.one_of(leaves[kind], scope, 0)
end

local BOUNDED = { int = "$int % 1000", num = "$num % 64", str = "$str:sub(1, 24)", list = "{ $int % 50, $small }" }

-- An expression that cannot grow by being fed its own value.
function expressions.bounded(scope, kind)
  return template.fill(BOUNDED[kind] or "$" .. kind, scope)
end

template.makers.expression = expressions.make

return expressions
