-- LuaJIT's disassemblers for ARM and ARM64 list random instructions.
local support = require("support")
local folder = support.unpacked("debian-source/luajit2") .. "/src/jit/"
local disassemblers = { dofile(folder .. "dis_arm.lua"), dofile(folder .. "dis_arm64.lua") }

local random = support.random(19)
local words = {}
for i = 1, 3000 do words[i] = string.char(random(256) - 1, random(256) - 1, random(256) - 1, random(256) - 1) end
local code = table.concat(words)

support.report_rounds(40, function()
  local lines = {}
  for _, disassembler in ipairs(disassemblers) do
    disassembler.disass(code, 0x10000, function(line) lines[#lines + 1] = line end)
  end
  return table.concat(lines)
end)
