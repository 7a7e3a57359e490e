-- The test framework busted runs the specs of argparse, a parser of command lines.
local support = require("support")
local argparse = support.unpacked("debian-source/lua-argparse")
support.search(argparse .. "/src")
assert(require("lfs").chdir(argparse))

-- The specs that are left out start other processes.
local arguments = { "--output=TAP", "--sort-files", "--exclude-pattern=integrity", "--repeat=10" }
support.run_command("/usr/bin/busted", arguments, function(output)
  assert(output:find("\nok 100 ") and not output:find("not ok %d"), output)
  support.report(output)
end)
