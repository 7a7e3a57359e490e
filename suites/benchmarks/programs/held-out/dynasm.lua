-- DynASM, an assembler, translates LuaJIT's interpreter for one processor.
local support = require("support")
local luajit = support.unpacked("debian-source/luajit2")
assert(require("lfs").chdir(luajit))

support.report_rounds(10, function()
  package.loaded.dasm_x64 = nil
  package.loaded.dasm_x86 = nil
  local arguments = { "-D", "JIT", "-D", "FFI", "-D", "P64", "src/vm_x64.dasc" }
  return support.run_command("dynasm/dynasm.lua", arguments, function(output) return output end)
end)
