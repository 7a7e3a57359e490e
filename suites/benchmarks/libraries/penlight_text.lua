-- Penlight's text tools: the Lua lexer, templates, string methods and the pretty printer.
local lexer = require("pl.lexer")
local pretty = require("pl.pretty")
local stringx = require("pl.stringx")
local template = require("pl.template")

local code = ("local total = price * 1.25 + count('items', { 1, 2, 3 }) -- with tax\n"):rep(40)
local page = "<ul>\n# for _, row in ipairs(rows) do\n  <li>$(row.name): $(row.size)</li>\n# end\n</ul>\n"
local csv = (" full moon , 12 , waxing gibbous , 7 \n"):rep(60)

local tokens, length = 0, 0
for _ = 1, 250 do
  for _ in lexer.lua(code) do tokens = tokens + 1 end
  local rows = {}
  for _, line in ipairs(stringx.splitlines(csv)) do
    local fields = stringx.split(line, ",")
    rows[#rows + 1] = { name = stringx.title(stringx.strip(fields[1])), size = tonumber(fields[2]) }
  end
  length = length + #template.substitute(page, { rows = rows, ipairs = ipairs })
  length = length + #pretty.read(pretty.write(rows))
end
print(tokens, length)

--[[ output 5.1-5.4
190000	392750
]]
