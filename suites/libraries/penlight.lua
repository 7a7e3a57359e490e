-- Penlight's modules, one after another.
local function show(...)
  local parts = {}
  for i = 1, select("#", ...) do parts[i] = tostring((select(i, ...))) end
  print(table.concat(parts, " | "))
end

-- 5.5 refuses some of the modules, so each is tried alone.
local function with(name, exercise)
  print("== " .. name)
  local ok, problem = pcall(function() exercise(require("pl." .. name)) end)
  if not ok then print(problem:match("^error loading module[^\n]*") or error(problem, 0)) end
end

local function joined(items) return table.concat(items, ",") end

with("utils", function(utils)
  show(joined(utils.split("a b  c")), utils.escape("1+1=(2)"), utils.quote_arg("it's"), utils.splitv("x=1", "="))
  show(utils.string_lambda("|a, b| a * b")(6, 7), utils.bind1(math.max, 3)(2), utils.unpack(utils.pack(1, nil, 3)))
  show(pcall(utils.assert_string, 1, 2))
end)

with("stringx", function(stringx)
  show(stringx.title("the full moon"), stringx.center("x", 7, "*"), stringx.strip("  pad \t"))
  show(stringx.count("aaaa", "aa"))
  show(stringx.partition("key=value=more", "="))
  show(stringx.expandtabs("a\tbc\td", 4), stringx.shorten("a long sentence", 9), stringx.quote_string("a\n]]b"))
  show(stringx.replace("a.b.c", ".", "%", 1), stringx.rfind("hello", "l"), stringx.isdigit("12"))
end)

with("tablex", function(tablex)
  local squares = tablex.imap(function(x) return x ^ 2 end, tablex.range(1, 9, 2))
  show(joined(squares), tablex.reduce("+", squares), tablex.find(squares, 25), joined(tablex.sub(squares, 2, -2)))
  show(tablex.deepcompare({ a = { 1, 2 } }, tablex.deepcopy({ a = { 1, 2 } })))
  show(tablex.size(tablex.makeset({ 1, 1, 2 })))
  for key, value in tablex.sort({ b = 2, c = 3, a = 1 }) do show(key, value) end
end)

with("List", function(List)
  local list = List({ 5, 3, 8, 1 }):append(9):extend({ 2, 7 })
  show(list:sorted(), list:slice(2, 4), list:clone():reverse(), list:map("*", 0.5), list:index(8), list:minmax())
  show(list:pop(), list:insert(1, 0) .. List({ "x" }), List.split("a,b", ","), list == list:clone())
end)

with("Set", function(Set)
  local a, b = Set({ 1, 2, 3 }), Set({ 3, 4 })
  show(Set.len(a + b), a * b, Set.len(a ^ b), Set({ 1 }) < a, a == b)
end)

with("OrderedMap", function(OrderedMap)
  local map = OrderedMap({ { z = 1 }, { a = 2 } }):set("m", 3):set("z", nil)
  show(map, map:keys(), map:values())
end)

with("class", function(class)
  local Animal = class()
  function Animal:_init(name) self.name = name end
  function Animal:__tostring() return self.name .. " says " .. self:sound() end
  local Owl = class(Animal)
  function Owl:_init() self:super("owl") end
  function Owl:sound() return #self.name .. " hoots" end
  show(Owl(), Owl():is_a(Animal), Animal:class_of({}))
end)

with("pretty", function(pretty)
  show(pretty.write({ 1, 2.5, { "x\n", { key = true } } }), pretty.number(1234567), pretty.number(2 ^ 20, "M"))
  show(pretty.read("{ size = 2 ^ 4 }").size, pretty.read("{ f = function() end }"))
end)

with("template", function(template)
  show(template.substitute("# for i = 1, n do\n$(i): $(i / 2)\n# end\n", { n = 3 }))
  show((template.substitute("$(missing.field)", {})))
end)

with("lexer", function(lexer)
  for kind, value in lexer.lua("local s = 'a\\'b' .. 0x10 + 1e3 --[[ c ]] ~= t[1]") do show(kind, value) end
  for kind, value in lexer.cpp("int n = a->b << 2; // done") do show(kind, value) end
end)

with("seq", function(seq)
  show(seq.sum(seq.range(1, 100)))
  show(joined(seq.copy(seq.filter(seq.list({ 4, 9, 2, 7 }), seq.greater_than(3)))), seq.minmax({ 3, 1, 2 }))
end)

with("comprehension", function(comprehension)
  local comprehend = comprehension.new()
  show(joined(comprehend("x * 2 for x if x % 2 == 1")({ 1, 2, 3 })), comprehend("sum(x ^ 2 for x = 1, 4)")())
end)

with("array2d", function(array2d)
  local grid = { { 1, 2, 3 }, { 4, 5, 6 } }
  show(joined(array2d.flatten(array2d.map("*", grid, 3))), joined(array2d.column(grid, 2)), array2d.size(grid))
end)

with("permute", function(permute)
  for order in permute.order_iter({ "a", "b", "c" }) do show(joined(order)) end
end)

with("stringio", function(stringio)
  show(stringio.open("12 3.5 rest\nnext\n"):read("*n", "*n", "*l", 2))
end)

with("config", function(config)
  local settings = config.read(require("pl.stringio").open("[server]\nport = 80 \nhosts = a, b\n# note\n"))
  show(settings.server.port, joined(settings.server.hosts))
end)

with("data", function(data)
  local rows = data.read(require("pl.stringio").open("name,size\nmoon,1737\nearth,6371\n"))
  for name, size in rows:select("name,size where size > 2000") do show(name, size) end
end)

with("xml", function(xml)
  local document = xml.basic_parse("<sky><body name='moon'>pale &amp; round</body><star/></sky>")
  show(xml.tostring(document, "", "  "), document:child_with_name("body"):get_text())
end)

with("sip", function(sip)
  local fields = {}
  show(sip.match("$v{name} = $d{value}", "size = 42", fields), fields.name, fields.value)
end)

with("url", function(url) show(url.quote("a b/c?d=\233"), url.unquote("a%20b+c")) end)
with("types", function(types) show(types.is_integer(3.0), types.is_callable(print), types.type(io.stdout)) end)

-- These stand on the C module lfs, which is not built for every version.
if not pcall(require, "lfs") then return end

with("path", function(path)
  show(path.isdir("libraries"), path.isfile("libraries"), path.getsize(arg[0]) > 0, path.exists("none"))
  show(path.relpath(path.abspath("libraries/../cases")), path.normpath("a/./b/../c"), path.splitext("a.b.c"))
end)

with("dir", function(dir)
  local path, file = require("pl.path"), require("pl.file")
  local root = path.tmpname()
  os.remove(root)
  show(dir.makepath(root .. "/a/b"), file.write(root .. "/a/one.txt", "one"), file.write(root .. "/a/b/two.lua", "two"))
  show(file.copy(root .. "/a/one.txt", root .. "/a/b/three.txt"), file.read(root .. "/a/b/three.txt"))
  show(dir.getallfiles(root, "*.txt"):map(path.basename):sort(), #dir.getdirectories(root .. "/a"))
  show(dir.rmtree(root), path.exists(root))
end)

with("app", function(app)
  local flags, rest = app.parse_args({ "-v", "--size=3", "moon" })
  show(flags.v, flags.size, joined(rest), app.script_name())
end)
