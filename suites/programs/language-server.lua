-- language-server.lua FILE...: prints how many nodes of each type the tree of each file has, and a checksum of places.
-- The tokenizer uses nothing of LPegLabel that LPeg lacks.
package.loaded.lpeglabel = require("lpeg")
local compile = require("parser.compile")
local guide = require("parser.guide")

for _, path in ipairs(arg) do
  local file = assert(io.open(path))
  local state = compile(file:read("*a"), "Lua", "Lua 5.4")
  file:close()
  local counts, sum = {}, 0
  guide.eachSource(state.ast, function(node)
    counts[node.type] = (counts[node.type] or 0) + 1
    sum = (sum + node.start + node.finish * 3 + #(node.ref or {})) % 1000003
  end)
  local lines = {}
  for kind, count in pairs(counts) do
    lines[#lines + 1] = kind .. "=" .. count
  end
  table.sort(lines)
  print(path, #state.errs .. " errors", sum, table.concat(lines, " "))
end
