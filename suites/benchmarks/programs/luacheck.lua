-- The command luacheck analyses the core and the libraries of the XMPP server Prosody.
local support = require("support")
assert(require("lfs").chdir(support.unpacked("debian-source/prosody")))

local arguments = { "--no-config", "--no-color", "--codes", "--ranges", "--std=min" }
for _, folder in ipairs { "core", "net", "util" } do
  for _, path in ipairs(support.files(folder, "%.lua$")) do arguments[#arguments + 1] = path end
end
support.run_command("/usr/bin/luacheck", arguments, function(output)
  assert(output:find("Total: %d+ warnings / 0 errors"), output)
  support.report(output)
end)
