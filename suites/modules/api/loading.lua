local support = require "support"
local show, version = support.show, support.version

local folder = package.cpath:match("^(.*)/%?%.so$")
local library = folder .. "/probe.so"

-- The folder is another in each run.
local function plain(value)
  if type(value) == "table" then
    for key, item in pairs(value) do value[key] = plain(item) end
  end
  return type(value) == "string" and value:gsub(folder:gsub("%p", "%%%0"), "FOLDER") or value
end
local function report(label, ...) show(label, plain { ... }) end

show("own function", require("probe.loading").fill_gap())
package.path = "?.none"
for _, name in ipairs { "probe", "probe.a.b", "probe.absent", "probe.failing", "absent.a", "probe.a.b-v2", "probe.x-other" } do
  report(name, pcall(require, name))
end

package.cpath = library
for _, name in ipairs { "other", "other-v2", "v2-other", "probe-other", "nothing", "nothing-at-all" } do
  report(name, pcall(require, name))
end
package.cpath = "support.lua"
report("no library", (select(2, pcall(require, "text")):match("^[^\n]*")))

report("loadlib", package.loadlib(library, "luaopen_other")("argument"))
report("same function", package.loadlib(library, "luaopen_other") == package.loadlib(library, "luaopen_other"))
report("no symbol", package.loadlib(library, "absent"))
report("no file", package.loadlib(folder .. "/absent.so", "luaopen_absent"))
if version >= 5.2 then report("global", package.loadlib(library, "*")) end
