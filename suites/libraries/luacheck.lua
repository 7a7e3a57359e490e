-- luacheck as a library: its warnings for faulty snippets, and for some of its own sources.
local luacheck = require("luacheck")

local function show(name, source, options)
  local lines = {}
  for i, event in ipairs(luacheck.check_strings({ source }, options)[1]) do
    lines[i] = ("%s:%04d:%03d: (%s) %s"):format(name, event.line, event.column, event.code, luacheck.get_message(event))
  end
  -- Warnings at one position come in the order of `pairs`.
  table.sort(lines)
  print(#lines, table.concat(lines, "\n"))
end

for i, source in ipairs({
  "local unused, x = 1, 2\nprint(x, undefined)\nleaked = 3\n",
  "local function f(a, b) local a = 1 return a end\nreturn f, string.nope\n",
  "local t = { a = 1, a = 2, [1] = 0, 5 }\nfor i = #t, 1 do end\n",
  "local x\nif x then return end\ndo return end\nx = 1  \n",
  "::top:: goto missing\n",
  "local s = 'unfinished\n",
  "local caf\195\169 = 1\n",
  "-- luacheck: globals allowed\nallowed = 0x1p4 // 3 << 2\nlocal a, b = 1, 2, 3\n",
}) do
  show("snippet " .. i, source, { std = "max" })
end

local folder = debug.getinfo(luacheck.check_strings, "S").source:match("^@(.*)init%.lua$")
for _, name in ipairs({ "parser", "lexer", "filter", "format", "standards", "stages/resolve_locals" }) do
  local file = assert(io.open(folder .. name .. ".lua"))
  show(name, file:read("*a"), { std = "none", max_line_length = 90, max_cyclomatic_complexity = 6 })
  file:close()
end
