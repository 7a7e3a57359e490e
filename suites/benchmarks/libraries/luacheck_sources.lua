-- luacheck analyses some of its own source files.
local luacheck = require("luacheck")

local function source_of(module)
  local file = assert(io.open(debug.getinfo(module, "S").source:sub(2)))
  local source = file:read("*a")
  file:close()
  return source
end

local sources = {
  source_of(require("luacheck.parser").parse),
  source_of(require("luacheck.lexer").next_token),
  source_of(require("luacheck.filter").filter),
  source_of(require("luacheck.stages.linearize").run),
}
local warnings = 0
for _ = 1, 7 do
  local report = luacheck.check_strings(sources, { std = "none", max_line_length = 80, max_cyclomatic_complexity = 5 })
  warnings = warnings + report.warnings + report.errors
end
print(warnings)

--[[ output 5.1-5.4
1764
]]
