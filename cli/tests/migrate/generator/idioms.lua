-- Things that real programs do in a few lines, and that some version does differently. All are templates.

local when = require("forms").when

local varargs = {
  [[
  local function @collect(...)
    local values = { n = select("#", ...), ... }
    return values.n, unpack(values, 1, values.n)
  end
  print(@collect($any, nil, $any, nil))]],
  "local function @first(arg) return arg end\nprint(@first($any))",
  when("lua51", {
    "local function @spread(head, ...)\n  return arg.n, head, unpack(arg)\nend\nprint(@spread($any, $any, $any))",
    "local function @later(...)\n  return function() return arg[1], #arg end\nend\nprint(@later($any, $any)())",
    "local function @both(...)\n  return type(arg), ...\nend\nprint(@both($any))",
  }),
  when("env", { "local @packed = table.pack($any, nil, $any)\nprint(@packed.n, unpack(@packed, 1, @packed.n))" }),
  when("lua55", {
    "local function @named(...rest)\n  rest[1] = $int\n  return rest.n, ...\nend\nprint(@named($any, $any))",
  }),
}

local tables = {
  [[
  local @copy = { unpack($list) }
  table.insert(@copy, 1, $int)
  table.sort(@copy, function(a, b) return a > b end)
  print(table.remove(@copy), table.concat(@copy, " "))]],
  'local @grid = { ["2:1"] = "hit" }\nprint(@grid[4 / 2 .. ":" .. 1], @grid[$num .. ":1"])',
  "local @sum = 0\nfor _, v in pairs({ a = $int, b = $int }) do @sum = @sum + v end\nprint(@sum)",
  when("fenv", { "table.foreachi($list, function(i, v) print(i, v / 2) end)" }),
  when("module", { "print(table.maxn({ $int, nil, [7] = $int, [8.5] = 1 }))" }),
  when("-integers", { "local @t = $list\nprint(@t[#@t / 2], unpack(@t, 1, #@t / 2))" }),
  when("lua55", { "local @made = table.create(4)\n@made[1] = $int\nprint(#@made)" }),
  when("daring", {
    "print(#{ $int, nil, $int, nil }, #{ nil, $int }, unpack({ 1, nil, 3 }))",
    "local @holes = { 1, 2, 3, 4 }\n@holes[2] = nil\n@holes[4] = nil\nprint(#@holes)",
    "print((pcall(table.insert, { 1 }, $small + 2, 0)))",
    "for i, v in ipairs(setmetatable({ 1 }, { __index = { 0, $int } })) do print(i, v) end",
    "for k, v in pairs(setmetatable({}, { __pairs = function() return next, { $int } end })) do print(k, v) end",
  }),
}

local numbers = {
  [[
  local @seed = $small
  local function @draw()
    @seed = (@seed * 1103515245 + 12345) % 2147483648
    return @seed
  end
  print(@draw() % 100, @draw() % 100, @draw() % 100)]],
  [[
  local function @round(x, places)
    local scale = 10 ^ places
    return math.floor(x * scale + 0.5) / scale
  end
  print("score " .. @round($num, 1), @round($int, 0))]],
  [[
  local @hash, @text = 5381, $str
  for i = 1, #@text do @hash = (@hash * 33 + @text:byte(i)) % 4294967296 end
  print(@hash, ("%x"):format(@hash))]],
  when("bit32", {
    [[
    local @crc = $word
    for _ = 1, 8 do @crc = bit32.bxor(bit32.rshift(@crc, 1), bit32.band(0xEDB88320, -bit32.band(@crc, 1))) end
    print(@crc)]],
    'local @ops = { bit32.band, bit32.bor }\nprint(@ops[$small % 2 + 1]($word, $word))',
  }),
  when("integers", {
    [[
    local function @rotate(x, n) return (x << n | x >> 32 - n) & 0xffffffff end
    print(@rotate($word, $small * 3))]],
    [[
    local @state = $word
    @state = @state ~ @state << 13 & 0xffffffff
    @state = @state ~ @state >> 17
    @state = (@state ~ @state << 5) & 0xffffffff
    print(@state)]],
    [[
    local @hash = 0x811c9dc5
    for c in $str:gmatch(".") do @hash = (@hash ~ c:byte()) * 0x01000193 & 0xffffffff end
    print(("%08x"):format(@hash))]],
    'print(string.unpack("<I4s1z", string.pack("<I4s1z", $word, $str:sub(1, 9), "end")))',
    'print((">dB"):unpack((">dB"):pack($num, $small)))',
  }),
  when("=integers", { "print(math.maxinteger + $small, $word << 32 | $word, -1 >> $small)" }),
  when("daring", {
    "print(2 ^ 53 + $small, 1e15 * $small, $word * $word * 3)",
    "print($num % math.huge, $small / 0, (pcall(function() return $int % 0 end)))",
    'print(tonumber("0x10"), tonumber("1e1"), tonumber("inf"), tonumber("z", 36))',
    "math.randomseed($small)\nprint(math.random(1000))",
  }),
}

local text = {
  'for field in $str:gmatch("[^,]*") do io.write("[", field, "]") end\nprint()',
  "print(#[==[\n`setfenv(1, t) ]] \"\n]==])",
  when("lua51", {
    'for w in string.gfind($str, "%a+") do print(w) end',
    'for w in $str:gfind("%d") do print(w) end',
    "local goto = $int\nprint(goto + 1)",
  }),
  when("integers", { 'for at, code in utf8.codes("a\\u{e9}" .. $int) do print(at, code) end' }),
  when("daring", { 'print(("%q"):format("a\\0b\\r\\1"))', 'print((pcall(string.format, "%d", $num)))' }),
}

local errors = {
  'print(pcall(error, $str, 0))',
  'print(pcall(function() error("failed at " .. $int) end))',
  'print(select(2, pcall(function() error({ code = $num }) end)).code)',
  'print(xpcall(function() error($str, 0) end, function(problem) return "handled " .. problem end))',
  [[
  local function @check(ok)
    if not ok then error("refused", 2) end
  end
  print(pcall(function()
    @check($bool)
  end))]],
  'print(debug.getinfo(1, "l").currentline)',
  when("labels", { "print(xpcall(function(a, b) return a, b end, tostring, $any, $any))" }),
  when("=yields", { "print(coroutine.wrap(function() pcall(coroutine.yield, $any) end)())" }),
  when("daring", {
    "print(pcall(function() local missing; return missing.field + $int end))",
    "print(pcall(function() return math.floor({}) end))",
    "print(pcall(function() return {} / $small end))",
    "print(pcall(function() return (unpack(nil)) end))",
    'print(pcall(function() assert(false, "stop") end))',
    when("integers", {
      "print(pcall(function() return $int // 0 end))",
      "print(pcall(function() return $num & 1 end))",
    }),
    when("fenv", { "print(pcall(function() return table.getn(nil) + 1 end))" }),
  }),
}

local environments = {
  when("module", {
    'print(loadstring("return " .. $int .. " + 1")())',
    'print(assert(loadstring("return ...", "=chunk"))($any))',
  }),
  when("labels", { 'print(load("return x + 1", "=formula", "t", { x = $int })())' }),
  when("fenv", {
    'local @chunk = loadstring("y = x * 2")\nlocal @env = { x = $int }\nsetfenv(@chunk, @env)()\nprint(@env.y)',
    [[
    local function @read() return answer end
    setfenv(@read, { answer = $any })
    print(@read(), getfenv(@read).answer)]],
    "local function @enter(t)\n  setfenv(1, t)\n  return field\nend\nprint(@enter({ field = $any }))",
    [[
    local function @give(name, value) rawset(getfenv(2), name, value) end
    local function @take()
      @give("gift", $int)
      return gift
    end
    print(@take())]],
    "print(getfenv(0) == _G, getfenv() == getfenv(1))",
    "local @proxy = newproxy(true)\ngetmetatable(@proxy).__len = function() return $int end\nprint(#@proxy)",
  }),
  when("env", {
    "local function @enter(_ENV)\n  return field\nend\nprint(@enter({ field = $any }))",
    "local @env = { x = $int }\ndo\n  local _ENV = @env\n  y = x + 1\nend\nprint(@env.y)",
    "print(type(_ENV))",
  }),
  when("=env", { 'setmetatable({}, { __gc = function() print("gone") end })\ncollectgarbage()' }),
  when("daring module", { 'print(loadstring("return unpack({ 4 / 2 })")())' }),
}

local portable = {
  'local @spread = rawget(table, "unpack") or rawget(_G, "unpack")\nprint(@spread($list))',
  'local @compile = rawget(_G, "loadstring") or load\nprint(@compile("return 1")())',
  when("-strict -sealed -traps -hosted", {
    "local @spread = `table.unpack or `unpack\nprint(@spread($list))",
    'if `_VERSION == "Lua 5.1" then print(`table.getn({ 1, 2 })) else print(2) end',
  }),
  when("daring", { "print(_VERSION)", 'print(rawget(_G, "setfenv") ~= nil, math.type ~= nil)' }),
}

return { varargs, tables, numbers, text, errors, environments, portable }
